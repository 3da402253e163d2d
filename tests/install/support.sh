# shellcheck shell=bash
# What the tests of the installed tree share. Each takes the build folder as its first argument.
set -euo pipefail
export LC_ALL=C.UTF-8 UCX_NET_DEVICES=lo
unset "${!HCOLL_@}"

build=$(realpath "${1:?the build folder}")
# shellcheck disable=SC2034
source_tree=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

skip_without() {
  command -v "$1" > /dev/null && return
  echo "Skipped: there is no $1 here"
  exit 77
}

# expect_in TEXT REGEX
expect_in() {
  grep -Eq -- "$2" <<< "$1" || fail "Nothing matches '$2' in:" "$1"
}

# expect_not_in TEXT REGEX
expect_not_in() {
  [[ $(grep -Ec -- "$2" <<< "$1") == 0 ]] || fail "Something matches '$2' in:" "$1"
}

# Installs the build, moves it, and sets `tree` to where it is now.
install_and_move() {
  cmake --install "$build" --prefix "$scratch/first" > /dev/null
  tree="$scratch/moved tree"
  mv "$scratch/first" "$tree"
}
