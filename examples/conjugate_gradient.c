// Solves -u'' = 1 on (0, 1), with u = 0 at both ends, by conjugate gradients.
// A plain MPI program: it knows nothing of OpenHcoll.
//
//   mpicc -O2 conjugate_gradient.c -o conjugate_gradient -lm
//   mpirun -n 4 hcoll-run ./conjugate_gradient
#include <math.h>
#include <mpi.h>
#include <stdio.h>

// Each rank has points 1 to POINTS of a vector. Points 0 and POINTS + 1 are its neighbours'.
enum { POINTS = 250 };
typedef double Vector[POINTS + 2];

static int rank;
static int ranks;

static double dot(const Vector a, const Vector b) {
  double sum = 0;
  for (int i = 1; i <= POINTS; ++i) sum += a[i] * b[i];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

static void exchange_borders(Vector v) {
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(&v[1], 1, MPI_DOUBLE, left, 0, &v[POINTS + 1], 1, MPI_DOUBLE, right, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&v[POINTS], 1, MPI_DOUBLE, right, 0, &v[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

// Improves `u`, which starts at zero, and returns the number of steps taken.
static int solve(Vector u, double spacing, double tolerance) {
  Vector residual = {0};
  Vector direction = {0};
  Vector laplacian = {0};
  for (int i = 1; i <= POINTS; ++i) residual[i] = direction[i] = spacing * spacing;
  double norm = dot(residual, residual);
  const double goal = tolerance * tolerance * norm;

  int steps = 0;
  for (; norm > goal && steps < POINTS * ranks; ++steps) {
    exchange_borders(direction);
    for (int i = 1; i <= POINTS; ++i) {
      laplacian[i] = 2 * direction[i] - direction[i - 1] - direction[i + 1];
    }
    const double length = norm / dot(direction, laplacian);
    for (int i = 1; i <= POINTS; ++i) {
      u[i] += length * direction[i];
      residual[i] -= length * laplacian[i];
    }
    const double old_norm = norm;
    norm = dot(residual, residual);
    for (int i = 1; i <= POINTS; ++i) direction[i] = residual[i] + norm / old_norm * direction[i];
  }
  return steps;
}

// On rank 0: the largest distance from the exact solution, x (1 - x) / 2.
static double largest_error(const Vector u, double spacing) {
  double mine = 0;
  for (int i = 1; i <= POINTS; ++i) {
    const double x = (rank * POINTS + i) * spacing;
    const double error = fabs(u[i] - x * (1 - x) / 2);
    mine = fmax(mine, isnan(error) ? INFINITY : error);
  }
  double largest = 0;
  MPI_Reduce(&mine, &largest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  return largest;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  double tolerance = rank == 0 ? 1e-8 : 0;  // as if from an input file
  MPI_Bcast(&tolerance, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);

  Vector u = {0};
  const double spacing = 1.0 / (POINTS * ranks + 1);
  const int steps = solve(u, spacing, tolerance);
  const double error = largest_error(u, spacing);
  const int failed = error > tolerance;
  if (rank == 0) {
    printf("%s %d unknowns on %d ranks in %d steps; the largest error is %.1e\n",
           failed ? "Failed to solve for" : "Solved for", POINTS * ranks, ranks, steps, error);
    fflush(stdout);
  }

  MPI_Finalize();
  return failed;
}
