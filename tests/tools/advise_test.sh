#!/usr/bin/env bash
# Usage: advise_test.sh BIN_FOLDER SOLVER FAULTY_CALLS LAUNCHER...
#
# Records a program, and gives the recording to the advisor and the tuner. The launcher starts two
# ranks. Also sums the statistics of some jobs, and finds the trace of one that was aborted.
bin=$1 solver=$2 faulty_calls=$3 launcher=("${@:4}")
# shellcheck source=tests/tools/support.sh
source "$(dirname "$0")/support.sh"

holds() {
  output=$(cat "$2")
  jq -e "$1" "$2" > /dev/null || fail "$2: not $1"
}

name='<b>so&lver'
cp "$solver" "./$name"
run 0 "${launcher[@]}" env HCOLL_STATS=%p.json "$bin/hcoll-run" --advise "./$name"
says "the calls are recorded in"
holds '.all_ranks.allreduce | .handled == 0 and .fallback_reasons.recording == 1002' _b_so_lver.json
holds '.calls[] | select(.collective == "allreduce" and .bytes == 8 and .ranks == 2) | .calls >= 1000' hcoll-recording.json

# So that the calls matter, however fast this machine starts a job.
jq '.seconds = ([.calls[].seconds] | add)' hcoll-recording.json > busy.json
run 0 "${launcher[@]}" "$bin/hcoll-advise" busy.json --time 0.2 --json advice.json
says "$name: "
says "Collectives take 50% of the run"
holds '.speedup_low <= .speedup and .speedup <= .speedup_high and any(.calls[]; .speedup > 0)' advice.json
run 0 cat hcoll-advice.html
says "&#60;b&#62;so&#38;lver"
omits "$name"

run 0 "${launcher[@]}" "$bin/hcoll-tune" --recording busy.json --time 2 -o tuning.toml
says "allreduce"
omits "alltoall"

jq '.ranks = 3' busy.json > other.json
run 2 "${launcher[@]}" "$bin/hcoll-advise" other.json
says "the recording has 3 ranks on 1 node, and this job 2 on 1"
run 2 "${launcher[@]}" "$bin/hcoll-advise" advice.json
says "advice.json is no recording"
run 2 "${launcher[@]}" "$bin/hcoll-advise" busy.json --json ./busy.json
says "would destroy the recording"
run 2 "${launcher[@]}" "$bin/hcoll-tune" -r missing.json
says "cannot read the recording missing.json"

# One rank sleeps for half a second before a barrier, on a communicator that it has made.
run 0 "${launcher[@]}" env HCOLL_RECORD=late.json "$bin/hcoll-run" --advise "$faulty_calls" late
holds '.calls[] | select(.collective == "barrier") | .waiting_seconds > 0.1 and .waiting_seconds <= .seconds' late.json
run 0 "${launcher[@]}" env HCOLL_RECORD=late.json "$bin/hcoll-run" --advise "$faulty_calls" late_requests
holds '[.calls[] | select(.collective == ("ibarrier", "barrier_init")) | .calls == 16 and .seconds > 0.05] == [true, true]' late.json

mkdir jobs
for _ in 1 2; do run 0 "${launcher[@]}" env HCOLL_STATS=jobs/%j-%r.json "$bin/hcoll-run" "./$name"; done
"${launcher[@]}" env HCOLL_STATS=jobs/aborted.json HCOLL_TRACE=trace.json "$bin/hcoll-run" "$faulty_calls" abort &> /dev/null
holds 'any(.traceEvents[]; .name == "barrier")' trace.rank1.json
echo '{"ranks": "many"}' > jobs/stray.json
mkfifo jobs/pipe.json
run 0 "$bin/hcoll-stats" jobs
says "3 jobs"
says "stray.json is left out"
says "pipe.json is left out"
"$bin/hcoll-stats" --json jobs > summary.json 2> /dev/null
holds ".programs[\"$name\"].jobs == 2 and .collectives.allreduce.handled == 2004 and .total.ended_early == 1" summary.json
mkdir empty
run 1 "$bin/hcoll-stats" empty

((failures == 0))
