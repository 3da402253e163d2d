#include "tests/big_jobs/every_collective.hpp"

#include "algos/collective.hpp"
#include "tests/runtime/thread_host.hpp"

namespace openhcoll::testing {
namespace {

double input_at(int rank, int index) { return 1000.0 * index + rank; }
double sum_at(int ranks, int index) { return ranks * (1000.0 * index + (ranks - 1) / 2.0); }

double output_at(const ProcessRank& me, Family family, int count, int root, int index) {
  const int in_own_block = me.rank * count + index % count;
  switch (family) {
    case Family::bcast: return input_at(root, index);
    case Family::gather:
    case Family::allgather: return input_at(index / count, index % count);
    case Family::scatter: return input_at(root, in_own_block);
    case Family::alltoall: return input_at(index / count, in_own_block);
    case Family::reduce_scatter: return sum_at(me.size, in_own_block);
    case Family::scan: return sum_at(me.rank + 1, index);
    default: return sum_at(me.size, index);
  }
}

}  // namespace

void run_and_insist(const ProcessRank& me, openhcoll_kind kind, int count, int root) {
  using enum Family;
  const Family family = family_of(kind);
  const bool sends_blocks = family == scatter || family == alltoall || family == reduce_scatter;
  const bool gets_blocks = family == gather || family == allgather || family == alltoall;
  std::vector<double> input(std::size_t(count) * (sends_blocks ? me.size : 1));
  for (int index = 0; double& value : input) value = input_at(me.rank, index++);
  std::vector<double> output(std::size_t(count) * (gets_blocks ? me.size : 1), -1);
  if (family == bcast && me.rank == root) output = input;

  const std::string call = std::string(name_of(kind)) + " of " + std::to_string(count);
  const auto collective = on_doubles(kind, input.data(), output.data(), count, root);
  me.insist(openhcoll_run(openhcoll_world(me.runtime), &collective) == OPENHCOLL_OK,
            call + " was not taken");
  if (family == barrier || ((family == reduce || family == gather) && me.rank != root)) return;
  bool is_right = true;
  for (int index = 0; const double value : output) {
    is_right &= value == output_at(me, family, count, root, index++);
  }
  me.insist(is_right, call + " is wrong");
}

}  // namespace openhcoll::testing
