// What the tools need from MPI. Everything else is compiled once, for all MPIs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "tools/bench/cell.hpp"

namespace openhcoll::bench {

/// Ours is MPI_X, which the preloaded runtime takes. The host's is the MPI library's own.
enum class Implementation { ours, host };

/// Why a run cannot go on.
using Problem = std::optional<std::string>;

struct CallArguments {
  std::byte* send;
  std::byte* receive;
  int root;
};

/// What a program does around each call of a batch. Any of them may be empty.
struct CallHooks {
  std::function<void()> before_call;
  std::function<void()> before_wait;  // between a start and its wait
  std::function<void(const CallArguments&)> after_call;
};

struct JobFacts {
  int rank = 0;
  int ranks = 1;
  int machines = 1;
  int ranks_on_my_machine = 1;
  int first_rank_of_my_machine = 0;
  bool ranks_share_cores = false;  // on any machine
  bool has_persistent_collectives = true;
  std::string mpi;                     // its name and version
  std::optional<std::string> adapter;  // empty while the runtime is off
};

class Job {
 public:
  virtual ~Job() = default;

  virtual const JobFacts& facts() const = 0;
  /// How many calls the runtime has taken on this rank so far.
  virtual std::uint64_t handled_calls() const = 0;
  /// Collective, and always the host's: the largest value that any rank gives.
  virtual double largest(double value) = 0;
  /// Also through the host's own functions. A broadcast is from rank 0.
  virtual void broadcast(Bytes bytes) = 0;
  virtual void allgather(ConstBytes mine, Bytes all) = 0;

  /// Sets up a batch of calls, with their persistent requests if the form has them.
  virtual void prepare(const Cell& cell, Implementation implementation,
                       std::span<const CallArguments> calls) = 0;
  /// Makes the prepared calls, finishing each before the next.
  virtual void run(const CallHooks& hooks) = 0;
  virtual void release() = 0;

  /// Collective. The ranks that give the same colour, as a job of their own.
  virtual std::unique_ptr<Job> split(int colour) = 0;

  /// Rank 0's.
  std::string broadcast_text(std::string text) {
    std::size_t bytes = text.size();
    broadcast(std::as_writable_bytes(std::span(&bytes, 1)));
    text.resize(bytes);
    broadcast(std::as_writable_bytes(std::span(text)));
    return text;
  }
  template <typename T>
  std::vector<T> allgather_of(const T& mine) {
    std::vector<T> all(facts().ranks);
    allgather(std::as_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  void synchronise() { largest(0); }

  /// Collective. The lowest rank on which `condition` holds.
  std::optional<int> first_rank_with(bool condition) {
    const auto from_end = static_cast<int>(largest(condition ? facts().ranks - facts().rank : 0));
    if (from_end == 0) return std::nullopt;
    return facts().ranks - from_end;
  }

  /// Collective. The lowest rank that has a problem prints it.
  bool anyone_has(const Problem& problem,
                  const std::function<void(const std::string&)>& print_error) {
    const std::optional<int> rank = first_rank_with(problem.has_value());
    if (problem && rank == facts().rank) print_error(*problem);
    return rank.has_value();
  }
};

}  // namespace openhcoll::bench
