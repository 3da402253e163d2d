#!/bin/sh
# Usage: local_shell.sh HOST COMMAND...
#
# Stands in for ssh on this machine, so that Open MPI takes each of its daemons for a node.
shift
OMPI_MCA_orte_tmpdir_base=$(mktemp -d)
export OMPI_MCA_orte_tmpdir_base
trap 'rm -rf "$OMPI_MCA_orte_tmpdir_base"' EXIT
sh -c "$*"
