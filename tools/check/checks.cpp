#include "tools/check/checks.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "tools/bench/workload.hpp"
#include "tools/check/cures.hpp"
#include "tools/common/running.h"

namespace openhcoll::check {
namespace {

using bench::Cell;
using bench::Implementation;

/// In a cell of the ring, in several slots, and beyond every threshold.
constexpr std::array<std::size_t, 3> sizes{8, 40 * kib + 8, 3 * mib};
constexpr std::size_t largest_buffer = 16 * mib;
constexpr const char* report_a_fault =
    "Keep OpenHcoll off with HCOLL_ENABLE=0, and report this output with that of hcoll-info.";

class Checks {
 public:
  Checks(bench::Job& job, Findings& findings,
         const std::function<void(const std::string&)>& announce)
      : job_(job), facts_(job.facts()), findings_(findings), announce_(announce) {}

  void run(const Start& start) {
    findings_.add(Grade::fine, "MPI",
                  facts_.mpi + ", " + counted(facts_.ranks, "rank") + " on " +
                      counted(facts_.machines, "machine"));
    check_messages(start.messages);
    if (!check_hook(start.is_hooked_by_site)) return;
    check_transports();
    check_memory_hooks();
    check_collectives();
  }

 private:
  /// Collective. The text of the lowest rank that has one.
  std::string first_text(const std::string& own) {
    const std::optional<int> rank = job_.first_rank_with(!own.empty());
    if (!rank) return "";
    const std::unique_ptr<bench::Job> pair =
        job_.split(facts_.rank == 0 || facts_.rank == *rank ? 0 : 1 + facts_.rank);
    std::array<char, 4 * kib> text{};
    own.copy(text.data(), text.size() - 1);
    return pair->allgather_of(text).back().data();
  }

  /// Each kind of message comes from one rank, and few ranks have any.
  void check_messages(std::string own) {
    constexpr std::string_view prefix = "openhcoll: ";
    std::set<std::string> seen;
    for (int turn = 0; turn < 8; ++turn) {
      const std::optional<int> rank = job_.first_rank_with(!own.empty());
      if (!rank) return;
      std::istringstream lines(first_text(own));
      if (*rank == facts_.rank) own.clear();
      for (std::string line; std::getline(lines, line);) {
        if (line.size() < prefix.size() || line.starts_with("openhcoll: version ") ||
            !seen.insert(line).second)
          continue;
        findings_.add(Grade::warning, "start", line.substr(prefix.size()),
                      cure_for(line).value_or("See troubleshooting.md."));
      }
    }
  }

  bool check_hook(bool is_hooked_by_site) {
    if (job_.first_rank_with(!facts_.adapter)) {
      findings_.add(Grade::failure, "hook", "OpenHcoll is off in this job",
                    "Follow a cure above. Without one, see that neither HCOLL_ENABLE, "
                    "coll_hcoll_enable nor the site file's leave_alone switches it off.");
      return false;
    }
    findings_.add(
        Grade::fine, "hook",
        "every rank runs on OpenHcoll, through the adapter " + facts_.adapter.value_or(""));
    const std::optional<int> without = job_.first_rank_with(!is_hooked_by_site);
    const std::optional<int> with = job_.first_rank_with(is_hooked_by_site);
    if (!without) {
      findings_.add(Grade::fine, "site",
                    "the site's module hooks every rank, so jobs need no hcoll-run");
    } else if (!with) {
      findings_.add(Grade::note, "site", "only jobs under hcoll-run are hooked",
                    "To hook all, load the module openhcoll-auto (rollout.md).");
    } else {
      findings_.add(Grade::failure, "site",
                    "the site's module hooks rank " + std::to_string(*with) + " but not rank " +
                        std::to_string(*without),
                    "Install OpenHcoll at one path on all nodes, and let the launcher forward "
                    "LD_PRELOAD and HCOLL_ENABLE.");
    }
    return true;
  }

  void check_transports() {
    const nlohmann::json statistics = nlohmann::json::parse(running_statistics());
    const nlohmann::json& transports = statistics.at("transports");
    const int nodes = statistics.at("nodes");
    if (nodes == facts_.ranks) {
      findings_.add(Grade::note, "shared memory", "not tried, since each node has one rank",
                    "Run this with several ranks on each node too.");
    } else if (job_.first_rank_with(transports.at("shared_memory"))) {
      const bool has_single_copies = job_.first_rank_with(transports.at("single_copy")).has_value();
      findings_.add(Grade::fine, "shared memory",
                    has_single_copies ? "with single copies" : "without single copies");
    }
    const std::string network = transports.at("network");
    if (nodes == 1) {
      findings_.add(Grade::note, "network", "not tried, since there is one node",
                    "Run this on two nodes or more too.");
    } else if (network.empty()) {
      findings_.add(Grade::warning, "network",
                    "there is none, so the MPI runs all calls between nodes",
                    "Follow a cure above, or unset HCOLL_NETWORK.");
    } else if (network.find("tcp") != std::string::npos) {
      findings_.add(
          Grade::note, "network", "UCX over " + network,
          "If the nodes have a faster network, see what ucx_info -d lists, and networks.md.");
    } else {
      findings_.add(Grade::fine, "network",
                    network == "host" ? "the MPI's own messages" : "UCX over " + network);
    }
    if (facts_.ranks_share_cores) {
      findings_.add(Grade::note, "cores", "ranks share cores",
                    "Give each rank a core before you tune or measure.");
    }
  }

  /// Collective. Runs one call in memory that is mapped for it. What is wrong, or nothing.
  std::string try_call(const Cell& cell, Implementation implementation) {
    announce_(cell.description());
    const std::size_t bytes = bench::Workload::bytes_per_call(cell, facts_.ranks);
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    bench::Workload workload(cell, facts_.rank, facts_.ranks,
                             {static_cast<std::byte*>(memory), bytes}, {.seed = ++calls_});
    job_.prepare(cell, implementation, workload.arrange(1, calls_));
    workload.refill();
    job_.run({});
    job_.release();
    const std::optional<std::string> wrong = workload.find_wrong_element();
    munmap(memory, bytes);
    return first_text(wrong ? "wrong result from " + cell.description() + " on rank " +
                                  std::to_string(facts_.rank) + ": " + *wrong
                            : "");
  }

  /// A registration cache that has missed an munmap sends the pages that were at that address.
  void check_memory_hooks() {
    bool is_right = true;
    for (int round = 0; round < 6 && is_right; ++round) {
      const Implementation side = round % 2 == 0 ? Implementation::ours : Implementation::host;
      const std::string wrong = try_call(Cell::usual({OPENHCOLL_BCAST}, mib), side);
      is_right = !job_.first_rank_with(!wrong.empty());
      if (!is_right)
        findings_.add(Grade::failure, "memory hooks", wrong,
                      "Set UCX_RCACHE_ENABLE=n, and run this again.");
    }
    if (is_right)
      findings_.add(
          Grade::fine, "memory hooks",
          "buffers that are mapped anew arrive right, through OpenHcoll and through the MPI");
  }

  /// Collective. False after a wrong result.
  bool try_sizes(bench::Collective collective) {
    const std::size_t blocks =
        std::max(block_counts(collective.family(), facts_.ranks).larger(), 1);
    return std::ranges::all_of(sizes, [&](std::size_t bytes) {
      const std::size_t fitting =
          std::max<std::size_t>(std::min(bytes, largest_buffer / blocks), 1);
      const std::string wrong = try_call(Cell::usual(collective, fitting), Implementation::ours);
      if (!job_.first_rank_with(!wrong.empty())) return true;
      findings_.add(Grade::failure, "collectives", wrong, report_a_fault);
      return false;
    });
  }

  void check_collectives() {
    int right = 0;
    for (const Kind kind : all_kinds) {
      for (const Form form : all_forms) {
        if (form != OPENHCOLL_PERSISTENT || facts_.has_persistent_collectives)
          right += try_sizes({kind, form}) ? 1 : 0;
      }
    }
    findings_.add(Grade::fine, "collectives",
                  std::to_string(right) + " forms of the " + std::to_string(kind_count) +
                      " collectives gave right results, at up to " + std::to_string(sizes.size()) +
                      " sizes");

    std::map<std::string, std::vector<std::string>> left_by_reason;
    const nlohmann::json statistics = nlohmann::json::parse(running_statistics());
    for (const auto& [name, calls] : statistics.at("collectives").items()) {
      for (const auto& [reason, count] : calls.at("fallback_reasons").items())
        left_by_reason[reason].push_back(name);
    }
    for (const auto& [reason, names] : left_by_reason) {
      findings_.add(Grade::note, "collectives",
                    "the MPI ran " +
                        (names.size() > 4 ? counted(std::ssize(names), "form") : joined(names)) +
                        " (" + reason + ')',
                    "If that is not meant, see the reason in running.md.");
    }
  }

  bench::Job& job_;
  const bench::JobFacts& facts_;
  Findings& findings_;
  const std::function<void(const std::string&)>& announce_;
  unsigned short calls_ = 0;
};

}  // namespace

void run_checks(bench::Job& job, const Start& start, Findings& findings,
                const std::function<void(const std::string&)>& announce) {
  Checks(job, findings, announce).run(start);
}

}  // namespace openhcoll::check
