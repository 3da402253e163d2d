#!/bin/sh
# on_rank.sh RANK NAME=value PROGRAM...: runs the program as a child, with the variable set on one rank.
set -e
# The pipeline's processes use no MPI, and must run as usual.
rank=$(echo "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" | cat)
if [ "$rank" = "$1" ]; then export "${2?}"; fi
shift 2
"$@"
