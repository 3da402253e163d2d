#!/usr/bin/env bash
# The example without MPI builds against a moved tree, by CMake and by pkg-config, and runs.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
skip_without pkg-config
install_and_move
example=$tree/share/doc/openhcoll/examples/embedding

# expect_pi NODES PROGRAM PROCESSES
expect_pi() {
  local output statistics
  output=$(HCOLL_VIRTUAL_NODES=$1 HCOLL_STATS=statistics.json timeout 60 "$2" "$3")
  expect_in "$output" '^100000 strips: 3.1415926536$'
  statistics=$(tr -d ' \n' < statistics.json)
  rm statistics.json
  expect_in "$statistics" '"adapter":"team"'
  expect_in "$statistics" "\"nodes\":$1[,}]"
  expect_in "$statistics" '"handled":5[,}]'
}

cmake -S "$example" -B with_cmake -DCMAKE_PREFIX_PATH="$tree" > /dev/null
cmake --build with_cmake > /dev/null
expect_in "$(ldd with_cmake/pi)" "$tree/lib/libopenhcoll"
expect_not_in "$(ldd with_cmake/pi)" 'libmpi'
expect_pi 1 with_cmake/pi 3
expect_in "$(HCOLL_ENABLE=0 timeout 60 with_cmake/pi 3)" '3.1415926536$'

export PKG_CONFIG_PATH=$tree/lib/pkgconfig LD_LIBRARY_PATH=$tree/lib
pkg-config --cflags --libs openhcoll | xargs cc -o pi "$example"/*.c
expect_pi 2 ./pi 5
expect_in "$("$tree/bin/hcoll-info" --version)" " $(pkg-config --modversion openhcoll)\$"

# libtool wants a full path in its file, and copes with a move.
if grep -rIF --exclude=libhcoll.la -e "$scratch/first" -e "$build" "$tree"/lib "$tree"/share/modules; then
  fail "These installed files name a folder that is gone on another machine."
fi
