#!/usr/bin/env bash
# Each installed shared object exports what its list in symbols/ says, and nothing else.
# With --update after the build folder, the lists are rewritten from the build.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
lists=$source_tree/tests/install/symbols

exports_of() {
  nm --dynamic --defined-only --with-symbol-versions "$1" | awk '$2 != "A" {print $3}' | sort
}

# The adapters for all MPIs have one list.
list_of() {
  local name=${1##*/}
  name=${name%%.so*}
  echo "$lists/${name/-pmpi-*/-pmpi}.txt"
}

shared_objects_in() {
  find "$1/lib" -type f -name '*.so*' | sort
}

if [[ ${2-} == --update ]]; then
  while read -r object; do
    exports_of "$object" > "$(list_of "$object")"
  done < <(shared_objects_in "$build")
  exit
fi

install_and_move
[[ -n $(shared_objects_in "$tree") ]] || fail "No shared object was installed."
differences=0
while read -r object; do
  list=$(list_of "$object")
  diff --new-file -U 0 --label "$list" --label "${object##*/}" "$list" <(exports_of "$object") ||
    differences=1
done < <(shared_objects_in "$tree")
((differences == 0)) || fail "" \
  "The exports have changed. If that is meant, run this and commit the lists:" \
  "    tests/install/symbols_test.sh $build --update" \
  "Programs are linked with the libraries in lib/, so a released symbol of theirs never goes away" \
  "or changes its version."

# The modules below lib/openhcoll/ stand in for MPI's own names or are searched by name.
for library in "$tree"/lib/*.so; do
  unversioned=$(exports_of "$library" | grep -v @ || true)
  [[ -z $unversioned ]] || fail "${library##*/} exports these without a version:" "$unversioned"
done

# An empty entry would load libraries from the working directory.
for file in "$tree"/bin/* "$build"/bin/* "$tree"/lib/{,*/}*.so "$build"/lib/{,*/}*.so; do
  expect_not_in "$(readelf --dynamic "$file" | grep PATH || true)" '\[:|::|:\]'
done
