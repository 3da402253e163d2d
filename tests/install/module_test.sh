#!/usr/bin/env bash
# The modulefile finds a moved tree, switches nothing on, and unloads without a trace.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
skip_without modulecmd
install_and_move
unset MANPATH LOADEDMODULES

module() {
  eval "$(modulecmd bash "$@")"
}

settings() {
  env | grep -Ev '^(_|MODULE|LOADEDMODULES)' | sort
}

# Sites link modulefiles into a folder of their own.
mkdir -p site/openhcoll
ln -s "$tree"/share/modules/modulefiles/openhcoll/* site/openhcoll/

for folder in "$tree/share/modules/modulefiles" "$scratch/site"; do
  export MODULEPATH=$folder
  before=$(settings)
  module load openhcoll
  expect_in "$(command -v hcoll-run)" "^$tree/bin/"
  expect_in "$(man --where hcoll-run)" "^$tree/share/man/"
  expect_in "$(manpath 2> /dev/null)" ':/usr/'
  pkg-config --exists openhcoll
  expect_not_in "$(settings | comm -13 <(echo "$before") -)" \
    '^(HCOLL_|OMPI_|MPIR_|LD_PRELOAD|CPATH|LIBRARY_PATH)'
  module unload openhcoll
  diff <(echo "$before") <(settings) || fail "Unloading did not restore the environment."
done
