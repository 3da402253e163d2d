// Random programs, run on OpenHcoll and on the host. Whole buffers must match, gaps included.
//
//   OPENHCOLL_TEST_SEED    of the first program; each later one has the next number
//   OPENHCOLL_TEST_CASES   how many programs
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <deque>

#include "tests/rte/support/call.hpp"
#include "tests/rte/support/communicators.hpp"
#include "tests/rte/support/expect.hpp"

namespace openhcoll::testing {
namespace {

bool uses(const Case& description, Layout layout) {
  return std::ranges::count(description.send.layouts, layout) +
             std::ranges::count(description.receive.layouts, layout) >
         0;
}

/// Cases that Open MPI 4.1.4 or MPICH 4.0.2 gets wrong or crashes on by itself, as a run with
/// OPENHCOLL_TEST_BARE shows. The tests with a serial reference cover them.
bool host_is_wrong(const Case& description, bool has_lone_rank,
                   [[maybe_unused]] bool has_two_groups) {
  const Kind kind = description.kind;
  const std::string_view type = description.type;
  const bool reduction = reduces(family_of(kind));
  const bool compares = description.op == Op::min || description.op == Op::max;
  // Quadruple precision is taken for long double.
  if (reduction && (type == "MPI_REAL16" || type == "MPI_COMPLEX32")) return true;
  // Long messages are cut inside an element of 32 bytes.
  if (!reduction && type_named(type).element->extent == 32 && description.count > 2) return true;
  // Temporary buffers are misplaced.
  if (uses(description, Layout::backwards)) return true;
#ifdef OPEN_MPI
  // A group's rank 0 takes the others' counts to be in its own datatype.
  const auto differ = [](const BufferLayouts& side) { return side.layouts.size() > 1; };
  if (has_two_groups && has_counts(kind) && family_of(kind) != Family::alltoall &&
      (differ(description.send) || differ(description.receive)))
    return true;
  // A lone rank's displacement is scaled by the extent.
  if (kind == OPENHCOLL_ALLTOALLW && has_lone_rank) return true;
  // The ring allreduce overruns its temporary buffers.
  const bool has_lower_bound =
      uses(description, Layout::negative_bound) || uses(description, Layout::shifted);
  if (reduction && has_lower_bound && description.count > 64) return true;
  // These types have the wrong sign.
  if (compares && (type == "MPI_UNSIGNED_LONG" || type == "MPI_OFFSET")) return true;
  if (reduction && type == "f90_integer(2)") return true;
  // Ranks whose datatypes differ in size choose different algorithms or segments.
  return (kind == OPENHCOLL_ALLGATHERV || kind == OPENHCOLL_BCAST) && description.width > 1 &&
         uses(description, Layout::predefined);
#else
  // The plain form mixes up the numbers of sources and destinations.
  if (kind == OPENHCOLL_NEIGHBOR_ALLTOALLW && !description.large_counts) return true;
  // Some blocks never arrive, if the ranks' datatypes differ in size.
  if (kind == OPENHCOLL_SCATTER && description.form != OPENHCOLL_BLOCKING && description.width > 1)
    return true;
  // A lone rank's displacement is ignored.
  if (kind == OPENHCOLL_ALLGATHERV && has_lone_rank) return true;
  // Ranks whose datatypes differ in size cut long messages differently.
  if (kind == OPENHCOLL_ALLGATHERV && description.width > 1 && description.count > 256) return true;
  // A long result that is in place already is copied onto itself, which aborts.
  if (kind == OPENHCOLL_REDUCE_SCATTER && description.in_place && description.count > 256)
    return true;
  // MPI_IN_PLACE is read as an address at a root other than 0.
  if (kind == OPENHCOLL_REDUCE && description.in_place && description.root != 0) return true;
  // Ordered ops are applied as if the type had no gaps.
  if (family_of(kind) == Family::reduce_scatter && description.op == Op::matrix_product &&
      description.receive.layouts[0] > Layout::contiguous)
    return true;
  // Long messages are cut inside a padded pair.
  const bool padded_pair =
      type == "MPI_SHORT_INT" || type == "MPI_LONG_INT" || type.ends_with("DOUBLE_INT");
  if (padded_pair && description.count > 8) return true;
  // Unsigned integers are compared as signed.
  return compares && type.starts_with("MPI_U");
#endif
}

/// One of the communicators that a split made, or one with a topology or with two groups.
struct Part {
  MPI_Comm comm = MPI_COMM_WORLD;
  bool has_lone_rank = false;  // this one or another is of size 1
  std::vector<Kind> kinds{group_kinds.begin(), group_kinds.end()};
};

/// Draws the same numbers on all ranks, whatever the size of their communicators.
class Generator {
 public:
  Generator(std::uint64_t seed, const std::vector<PredefinedType>& types)
      : random_(seed), types_(&types) {}

  bool one_in(int times) { return random_.below(times) == 0; }
  int below(int end) { return random_.below(end); }

  template <typename Choices>
  const Choices::value_type& one_of(const Choices& choices) {
    return choices[random_.below(choices.size())];
  }

  Case next_case(const Part& part) {
    Case description = any_case(part);
    while (host_is_wrong(description, part.has_lone_rank, is_inter(part.comm)))
      description = any_case(part);
    description.root %= member_count(part.comm);
    return description;
  }

 private:
  Case any_case(const Part& part) {
    Case description{.kind = one_of(part.kinds),
                     .form = one_of(all_forms),
                     .root = below(2) * below(840),  // still to be taken modulo the ranks
                     .in_place = one_in(3),
                     .width = 1 + below(4),
                     .spread = one_in(2) ? Spread::ragged : static_cast<Spread>(below(4)),
                     .large_counts = one_in(2),
                     .seed = random_.next()};
    const int bits = one_in(100) ? 16 : below(one_in(8) ? 13 : 7);
    description.count = below((1 << bits) + 1);
    if (!reduces(family_of(description.kind))) {
      description.type = one_of(*types_).name;
      description.send = any_side();
      description.receive = any_side();
    } else if (one_in(3)) {
      description.op = one_in(2) ? Op::matrix_product : Op::sum_plus_one;
      description.receive = {{one_of(all_layouts)}};
      if (left_to_host(description.form, description.op)) description.form = OPENHCOLL_BLOCKING;
    } else {
      const PredefinedType* type = &one_of(*types_);
      while (type->ops.empty()) type = &one_of(*types_);
      description.type = type->name;
      description.op = one_of(type->ops);
    }
    return description;
  }

  BufferLayouts any_side() {
    if (one_in(2)) return {};
    return {{one_of(all_layouts), one_of(all_layouts), one_of(all_layouts)}, one_in(8)};
  }

  Random random_;
  const std::vector<PredefinedType>* types_;
};

/// Up to four collectives, all started before any is waited for.
std::string run_program(Generator generator, const std::vector<Part>& parts) {
  std::string mismatches;
  std::deque<Call> calls;
  std::vector<Problem> hosts_results;
  for (int left = generator.one_in(2) ? 1 : 2 + generator.below(3); left > 0; --left) {
    const Part& part = generator.one_of(parts);
    Call& call = calls.emplace_back(generator.next_case(part), part.comm);
    const std::string host_mismatches = call.run_on_host();
    if (!host_mismatches.empty()) mismatches += "The host is wrong: " + host_mismatches + '\n';
    hosts_results.push_back(call.problem());
    call.restore_input();
  }
  if (on_bare_host()) return mismatches;
  for (Call& call : calls) call.start();
  for (std::size_t turn = 0; turn < calls.size(); ++turn) {
    const std::size_t index = (turn + world_rank()) % calls.size();
    calls[index].wait();
    mismatches += calls[index].mismatches_against(hosts_results[index]);
  }
  return mismatches;
}

TEST(Differential, RandomProgramsMatchTheHost) {
  const std::uint64_t first = number_from("OPENHCOLL_TEST_SEED", 1);
  const std::uint64_t cases = number_from("OPENHCOLL_TEST_CASES", 500);
  const std::vector<PredefinedType> types = predefined_types();

  const int me = world_rank();
  std::vector<Part> parts(6);
  const auto split = [&](int colour, int key, bool has_lone_rank) {
    Part& part = parts.emplace_back(Part{.has_lone_rank = has_lone_rank});
    MPI_Comm_split(MPI_COMM_WORLD, colour, key, &part.comm);
  };
  split(0, -me, false);
  split(0, me % 2, false);
  split(me % 2, 0, world_size() < 4);
  split(me == 0 ? 0 : 1, 0, true);
  for (const bool is_in_second : {me % 2 == 0, me != 0}) {
    parts.push_back({make_intercommunicator(is_in_second), true, kinds_between_groups()});
  }
  for (Topology& topology : make_topologies()) {
    if (topology.repeats_neighbors) {
      MPI_Comm_free(&topology.comm);
    } else {
      parts.push_back({topology.comm, false, {neighbor_kinds.begin(), neighbor_kinds.end()}});
    }
  }

  for (std::uint64_t seed = first; seed < first + cases; ++seed) {
    const std::string mismatches = run_program(Generator(seed, types), parts);
    if (mismatches.empty()) continue;
    ADD_FAILURE() << mismatches
                  << "\nTo replay it, repeat this run with OPENHCOLL_TEST_SEED=" << seed
                  << " OPENHCOLL_TEST_CASES=1";
  }
  for (Part& part : parts) {
    if (part.comm != MPI_COMM_WORLD) MPI_Comm_free(&part.comm);
  }
}

}  // namespace
}  // namespace openhcoll::testing
