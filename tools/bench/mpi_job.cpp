// The part of the tools that is built once for each MPI.
#include "tools/bench/mpi_job.hpp"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#include <array>
#include <cstring>
#include <vector>

#include "tools/common/launch.hpp"
#include "tools/common/running.h"

/// The function of the current implementation: ours, or the host's.
#define EITHER(name) pick(name, OF_HOST(P##name))

/// By name, because the MPI that runs may be newer or older than the one that this is built for.
#define PERSISTENT(Name)                                                  \
  [this] {                                                                \
    static const PersistentFunctions found = persistent_functions(#Name); \
    return pick(found.ours, found.host);                                  \
  }()

/// A collective's blocking, nonblocking and persistent functions, of the current implementation.
#define FORMS(Name, name) EITHER(MPI_##Name), EITHER(MPI_I##name), PERSISTENT(Name)

namespace openhcoll::bench {
namespace {

MPI_Datatype to_mpi(Type type) {
  const std::array<MPI_Datatype, 5> types{MPI_INT32_T, MPI_INT64_T, MPI_FLOAT, MPI_DOUBLE,
                                          MPI_BYTE};
  return types[static_cast<std::size_t>(type)];
}

MPI_Op to_mpi(Op op) {
  const std::array<MPI_Op, 7> ops{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR};
  return ops[static_cast<std::size_t>(op)];
}

struct PersistentFunctions {
  void* ours = nullptr;
  void* host = nullptr;
};

PersistentFunctions persistent_functions(const std::string& collective) {
  for (const std::string& name : {"MPI_" + collective + "_init", "MPIX_" + collective + "_init"}) {
    if (void* host = function_of_host(('P' + name).c_str()))
      return {dlsym(RTLD_DEFAULT, name.c_str()), host};
  }
  return {};
}

/// Such as "Open MPI v4.1.4" or "MPICH Version: 4.0.2".
std::string mpi_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  PMPI_Get_library_version(text.data(), &length);
  std::string name;
  for (const char character : std::string_view(text.data())) {
    if (character == ',' || character == '\n') break;
    const bool blank = character == ' ' || character == '\t';
    if (!blank || !name.ends_with(' ')) name += blank ? ' ' : character;
  }
  return name;
}

/// Whether the ranks of `machine` have fewer cores between them than there are ranks.
bool too_few_cores(MPI_Comm machine, int ranks) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) std::memset(&cores, 0xff, sizeof cores);
  OF_HOST(PMPI_Allreduce)(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, machine);
  return CPU_COUNT(&cores) < ranks;
}

JobFacts find_facts(MPI_Comm world) {
  JobFacts facts{.mpi = mpi_name()};
  PMPI_Comm_rank(world, &facts.rank);
  PMPI_Comm_size(world, &facts.ranks);

  MPI_Comm machine = MPI_COMM_NULL;
  int rank_in_machine = 0;
  OF_HOST(PMPI_Comm_split_type)(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  PMPI_Comm_rank(machine, &rank_in_machine);
  PMPI_Comm_size(machine, &facts.ranks_on_my_machine);
  facts.first_rank_of_my_machine = facts.rank;
  OF_HOST(PMPI_Bcast)(&facts.first_rank_of_my_machine, 1, MPI_INT, 0, machine);
  std::array<int, 2> sums{rank_in_machine == 0, too_few_cores(machine, facts.ranks_on_my_machine)};
  PMPI_Comm_free(&machine);
  OF_HOST(PMPI_Allreduce)(MPI_IN_PLACE, sums.data(), sums.size(), MPI_INT, MPI_SUM, world);
  facts.machines = sums[0];
  facts.ranks_share_cores = sums[1] != 0;

  if (const char* adapter = running_adapter()) facts.adapter = adapter;
  facts.has_persistent_collectives = persistent_functions("Barrier").host != nullptr;
  return facts;
}

/// Return values go unchecked, because MPI's default error handler ends the job.
class MpiJob final : public Job {
 public:
  explicit MpiJob(MPI_Comm world) : world_(world) {}

  std::unique_ptr<Job> split(int colour) override {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(world_, colour, 0, &part);
    return std::make_unique<MpiJob>(part);
  }

  const JobFacts& facts() const override { return facts_; }

  std::uint64_t handled_calls() const override { return running_handled_calls(); }

  double largest(double value) override {
    MPI_Request request = MPI_REQUEST_NULL;
    OF_HOST(PMPI_Iallreduce)(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, world_, &request);
    wait_for_host(request);
    return value;
  }

  void broadcast(Bytes bytes) override {
    MPI_Request request = MPI_REQUEST_NULL;
    OF_HOST(PMPI_Ibcast)(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, world_,
                         &request);
    wait_for_host(request);
  }

  void allgather(ConstBytes mine, Bytes all) override {
    const auto each = static_cast<int>(mine.size());
    OF_HOST(PMPI_Allgather)(mine.data(), each, MPI_BYTE, all.data(), each, MPI_BYTE, world_);
  }

  void prepare(const Cell& cell, Implementation implementation,
               std::span<const CallArguments> calls) override {
    collective_ = cell.collective;
    implementation_ = implementation;
    calls_ = calls;
    count_ = static_cast<int>(cell.count());
    type_ = to_mpi(cell.type);
    op_ = to_mpi(cell.op);
    const bool has_neighbors = collective_.family() == Family::neighbor;
    comm_ = has_neighbors ? ring() : world_;
    const int blocks = has_neighbors ? ring_neighbors : facts_.ranks;
    counts_.assign(blocks, count_);
    types_.assign(blocks, type_);
    offsets_.resize(blocks);
    for (int block = 0; block < blocks; ++block)
      offsets_[block] = static_cast<int>(block * cell.count());
    addresses_.assign(offsets_.begin(), offsets_.end());
    if (collective_.form != OPENHCOLL_PERSISTENT) return;
    for (const CallArguments& call : calls_) issue_one(call.send, call.receive, call.root);
  }

  void run(const CallHooks& hooks) override {
    before_wait_ = hooks.before_wait;
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if (hooks.before_call) hooks.before_call();
      if (collective_.form == OPENHCOLL_PERSISTENT) {
        EITHER(MPI_Start)(&persistent_[i]);
        wait(persistent_[i]);
      } else {
        issue_one(calls_[i].send, calls_[i].receive, calls_[i].root);
      }
      if (hooks.after_call) hooks.after_call(calls_[i]);
    }
  }

  void release() override {
    for (MPI_Request& request : persistent_) EITHER(MPI_Request_free)(&request);
    persistent_.clear();
  }

 private:
  template <typename Function>
  Function pick(Function ours, Function host) const {
    return implementation_ == Implementation::ours ? ours : host;
  }

  /// Block 0 travels up the ring and block 1 down. It is a graph, because some MPIs get a Cartesian
  /// ring of two ranks wrong.
  MPI_Comm ring() {
    if (ring_ != MPI_COMM_NULL) return ring_;
    const int below = (facts_.rank + facts_.ranks - 1) % facts_.ranks;
    const int above = (facts_.rank + 1) % facts_.ranks;
    const std::array sources{below, above};
    const std::array destinations{above, below};
    const std::array weights{1, 1};
    MPI_Dist_graph_create_adjacent(world_, ring_neighbors, sources.data(), weights.data(),
                                   ring_neighbors, destinations.data(), weights.data(),
                                   MPI_INFO_NULL, 0, &ring_);
    return ring_;
  }

  void wait_for_host(MPI_Request& request) const {
    // Some MPIs spin as they wait, which would take the core from a rank that is being timed.
    int spins_left = facts_.ranks_share_cores ? 0 : 1000;
    for (int done = 0; done == 0;) {
      PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
      if (spins_left > 0) {
        --spins_left;
      } else if (done == 0) {
        sched_yield();
      }
    }
  }

  void wait(MPI_Request& request) const {
    if (before_wait_) before_wait_();
    EITHER(MPI_Wait)(&request, MPI_STATUS_IGNORE);
  }

  /// Runs a call to completion or, in the persistent form, creates its request.
  template <typename... Arguments>
  void issue(auto blocking, auto nonblocking, void* persistent, Arguments... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (collective_.form == OPENHCOLL_BLOCKING) {
      blocking(arguments..., comm_);
    } else if (collective_.form == OPENHCOLL_NONBLOCKING) {
      nonblocking(arguments..., comm_, &request);
      wait(request);
    } else {
      using Function = int(Arguments..., MPI_Comm, MPI_Info, MPI_Request*);
      reinterpret_cast<Function*>(persistent)(arguments..., comm_, MPI_INFO_NULL, &request);
      persistent_.push_back(request);
    }
  }

  void issue_one(const void* in, void* out, int root) {
    const int* counts = counts_.data();
    const int* offsets = offsets_.data();  // in elements, which are bytes where alltoallw uses them
    switch (collective_.kind) {
      case OPENHCOLL_BARRIER: return issue(FORMS(Barrier, barrier));
      case OPENHCOLL_BCAST: return issue(FORMS(Bcast, bcast), out, count_, type_, root);
      case OPENHCOLL_REDUCE: return issue(FORMS(Reduce, reduce), in, out, count_, type_, op_, root);
      case OPENHCOLL_ALLREDUCE:
        return issue(FORMS(Allreduce, allreduce), in, out, count_, type_, op_);
      case OPENHCOLL_GATHER:
        return issue(FORMS(Gather, gather), in, count_, type_, out, count_, type_, root);
      case OPENHCOLL_GATHERV:
        return issue(FORMS(Gatherv, gatherv), in, count_, type_, out, counts, offsets, type_, root);
      case OPENHCOLL_SCATTER:
        return issue(FORMS(Scatter, scatter), in, count_, type_, out, count_, type_, root);
      case OPENHCOLL_SCATTERV:
        return issue(FORMS(Scatterv, scatterv), in, counts, offsets, type_, out, count_, type_,
                     root);
      case OPENHCOLL_ALLGATHER:
        return issue(FORMS(Allgather, allgather), in, count_, type_, out, count_, type_);
      case OPENHCOLL_ALLGATHERV:
        return issue(FORMS(Allgatherv, allgatherv), in, count_, type_, out, counts, offsets, type_);
      case OPENHCOLL_ALLTOALL:
        return issue(FORMS(Alltoall, alltoall), in, count_, type_, out, count_, type_);
      case OPENHCOLL_ALLTOALLV:
        return issue(FORMS(Alltoallv, alltoallv), in, counts, offsets, type_, out, counts, offsets,
                     type_);
      case OPENHCOLL_ALLTOALLW:
        return issue(FORMS(Alltoallw, alltoallw), in, counts, offsets, types_.data(), out, counts,
                     offsets, types_.data());
      case OPENHCOLL_REDUCE_SCATTER:
        return issue(FORMS(Reduce_scatter, reduce_scatter), in, out, counts, type_, op_);
      case OPENHCOLL_REDUCE_SCATTER_BLOCK:
        return issue(FORMS(Reduce_scatter_block, reduce_scatter_block), in, out, count_, type_,
                     op_);
      case OPENHCOLL_SCAN: return issue(FORMS(Scan, scan), in, out, count_, type_, op_);
      case OPENHCOLL_EXSCAN: return issue(FORMS(Exscan, exscan), in, out, count_, type_, op_);
      case OPENHCOLL_NEIGHBOR_ALLGATHER:
        return issue(FORMS(Neighbor_allgather, neighbor_allgather), in, count_, type_, out, count_,
                     type_);
      case OPENHCOLL_NEIGHBOR_ALLGATHERV:
        return issue(FORMS(Neighbor_allgatherv, neighbor_allgatherv), in, count_, type_, out,
                     counts, offsets, type_);
      case OPENHCOLL_NEIGHBOR_ALLTOALL:
        return issue(FORMS(Neighbor_alltoall, neighbor_alltoall), in, count_, type_, out, count_,
                     type_);
      case OPENHCOLL_NEIGHBOR_ALLTOALLV:
        return issue(FORMS(Neighbor_alltoallv, neighbor_alltoallv), in, counts, offsets, type_, out,
                     counts, offsets, type_);
      case OPENHCOLL_NEIGHBOR_ALLTOALLW:
        return issue(FORMS(Neighbor_alltoallw, neighbor_alltoallw), in, counts, addresses_.data(),
                     types_.data(), out, counts, addresses_.data(), types_.data());
    }
  }

  MPI_Comm world_;
  JobFacts facts_ = find_facts(world_);

  Collective collective_;
  Implementation implementation_ = Implementation::ours;
  std::span<const CallArguments> calls_;
  std::function<void()> before_wait_;
  MPI_Comm comm_ = world_;
  MPI_Comm ring_ = MPI_COMM_NULL;
  int count_ = 0;
  MPI_Datatype type_ = MPI_BYTE;
  MPI_Op op_ = MPI_SUM;
  std::vector<int> counts_;
  std::vector<int> offsets_;
  std::vector<MPI_Aint> addresses_;
  std::vector<MPI_Datatype> types_;
  std::vector<MPI_Request> persistent_;
};

}  // namespace

int run_in_job(std::string_view command, int argc, char** argv,
               const std::function<int(Job&)>& program) {
  MPI_Init(&argc, &argv);
  MpiJob job(MPI_COMM_WORLD);
  if (job.facts().ranks == 1 && launcher_rank().value_or(0) != 0) {
    fail(command, job.facts().mpi + " does not work with this launcher: every rank is alone",
         exit_bad_usage);
  }
  const int status = program(job);
  MPI_Finalize();
  return status;
}

}  // namespace openhcoll::bench
