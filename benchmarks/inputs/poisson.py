"""Solves a small Poisson problem many times with PETSc's conjugate gradients, as in time steps."""

from petsc4py import PETSc

SIDE = 48
SOLVES = 4000

matrix = PETSc.Mat().createAIJ(SIDE * SIDE, nnz=(5, 2))
for row in range(*matrix.getOwnershipRange()):
    matrix[row, row] = 4
    y, x = divmod(row, SIDE)
    for other_y, other_x in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
        if 0 <= other_y < SIDE and 0 <= other_x < SIDE:
            matrix[row, other_y * SIDE + other_x] = -1
matrix.assemble()

solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setType("cg")
solver.getPC().setType("jacobi")
solution, load = matrix.createVecs()
for step in range(SOLVES):
    load.set(1 + step)
    solver.solve(load, solution)
PETSc.Sys.Print(f"result {solution.norm():.10e}")
