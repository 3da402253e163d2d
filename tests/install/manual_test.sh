#!/usr/bin/env bash
# The man pages render cleanly, and agree with --help and the option table.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
skip_without man
install_and_move
export MANPATH=$tree/share/man

for page in "$MANPATH"/*/*; do
  warnings=$(MANWIDTH=80 man --warnings=w --local-file "$page" 2>&1 > /dev/null)
  [[ -z $warnings ]] || fail "${page##*/}:" "$warnings"
done

render() {
  MANWIDTH=1000 man "$1" || fail "Add the page man/$1.1."
}

# The flags that open a line.
flags() {
  sed -nE 's/^ +((-[a-zA-Z], ?)?--[a-z][a-z0-9-]*).*/\1/p' | tr -d ' ' | sort -u
}

for command in "$tree"/bin/*; do
  name=${command##*/}
  page=$(render "$name")
  # Its options belong to the programs that are built for each MPI.
  [[ $name == hcoll-@(advise|bench|check|tune) && ! -d $tree/libexec/openhcoll ]] && continue
  help=$(timeout 60 "$command" --help)
  expect_in "$(flags <<< "$help")" '^-h,--help$'
  diff -U 0 --label "man/$name.1" --label "$name --help" <(flags <<< "$page") <(flags <<< "$help") ||
    fail "Bring man/$name.1 up to date."
done

variables() {
  grep -oE 'HCOLL_[A-Z0-9_<>*]+' | sort -u
}

page=$(render openhcoll)
expect_not_in "$page" '[`|]|##|\]\('
options=$("$tree/bin/hcoll-info" --options | grep -E '^  HCOLL_' | variables)
expect_in "$options" '^HCOLL_ENABLE$'
diff -U 0 --label "man openhcoll" --label "hcoll-info --options" \
  <(grep -E '^ +HCOLL_[^ ]*$' <<< "$page" | variables) - <<< "$options" ||
  fail "Regenerate docs/options.md, from which the page is made."
