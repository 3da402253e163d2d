"""Takes a distributed three-dimensional FFT forwards and backwards with mpi4py-fft."""

import numpy
from mpi4py import MPI
from mpi4py_fft import PFFT, newDistArray

SIDE = 48
ROUND_TRIPS = 1500

fft = PFFT(MPI.COMM_WORLD, (SIDE,) * 3, dtype=complex, grid=(-1,), planner_effort="FFTW_ESTIMATE")
field = newDistArray(fft, False)
field[:] = numpy.random.default_rng(MPI.COMM_WORLD.rank).random(field.shape)
fft.forward.input_array[:] = field
for _ in range(ROUND_TRIPS):
    fft.forward()
    fft.backward()
total = MPI.COMM_WORLD.reduce(float(abs(fft.backward.output_array).sum()))
if total is not None:
    print(f"result {total:.10e}")
