#pragma once

#include <openhcoll/openhcoll.h>

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/bytes.hpp"

namespace openhcoll {

/// Prints one line on stderr, in one write, so that ranks cannot interleave within it.
void log_line(const std::string& line);
/// Gives the launcher up to a second to read our stderr. MPICH's drops unread output on an abort.
void wait_for_stderr_to_drain();

/// The host MPI's table of callbacks. Where one fails, these throw std::runtime_error.
class Host {
 public:
  /// Throws InvalidArgument if something that is needed is missing.
  explicit Host(const openhcoll_host* table);

  const openhcoll_host& table() const { return table_; }
  const std::string& name() const { return name_; }
  int size() const { return table_.world_size; }
  int rank() const { return table_.world_rank; }

  /// Over the world.
  void allgather(ConstBytes mine, std::byte* all) const;
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  std::vector<T> allgather(const T& mine) const {
    std::vector<T> all(size());
    allgather(std::as_bytes(std::span(&mine, 1)), reinterpret_cast<std::byte*>(all.data()));
    return all;
  }
  void barrier() const { allgather('\0'); }

  void bcast(void* group, Bytes data) const;
  std::vector<int> members(void* group, int count) const;
  /// Leaves a string in `name`, which may be empty.
  void name_group(void* group, std::span<char> name) const;

  void progress() const {
    if (table_.progress != nullptr) table_.progress(table_.state);
  }
  bool handles_memory(const char* driver) const {
    return table_.handles_memory != nullptr && table_.handles_memory(table_.state, driver) != 0;
  }
  void pack(const std::byte* address, std::int64_t count, void* type, std::byte* packed) const;
  void unpack(const std::byte* packed, std::byte* address, std::int64_t count, void* type) const;
  void reduce(const std::byte* left, std::byte* right, std::int64_t count, void* type,
              void* op) const;

  /// A collective that has begun cannot be handed back, so a failure within one ends the job.
  enum class Thread { hosts, ours };
  [[noreturn]] void fatal(const std::string& why, Thread thread = Thread::hosts,
                          const char* end = "error") const;
  /// `fatal` calls it with `end`, on any thread and perhaps under the engine's lock.
  void before_fatal(std::function<void(const char* end)> action) {
    before_fatal_ = std::move(action);
  }

 private:
  void require_packing() const;

  openhcoll_host table_;
  std::string name_;
  std::function<void(const char*)> before_fatal_;
};

}  // namespace openhcoll
