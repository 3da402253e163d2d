# shellcheck shell=bash
# For the tests that run a command as a user does. Sourcing it moves to an empty folder.
set -u
unset "${!HCOLL_@}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
failures=0

fail() {
  printf 'FAILED: %s\n%s\n\n' "$1" "$output"
  failures=$((failures + 1))
}

# run STATUS COMMAND...: keeps stdout and stderr in $output.
run() {
  command=${*:2}
  output=$("${@:2}" 2>&1)
  local status=$?
  [[ $status == "$1" ]] || fail "$command: status $status instead of $1"
}

says() { [[ $output == *"$1"* ]] || fail "$command: does not say: $1"; }
omits() { [[ $output != *"$1"* ]] || fail "$command: says: $1"; }
