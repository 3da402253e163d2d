#pragma once

#include <atomic>
#include <cstdint>

#include "base/immovable.hpp"
#include "progress/engine/engine.hpp"

struct link_map;  // NOLINT(readability-identifier-naming): the loader's

namespace openhcoll {

/// Notices when the process loads a GPU's driver, which it may do between any two calls.
///
/// Asking the loader takes a lock, and a good part of a short collective's time. But the loader
/// appends each new library to a list. So this keeps an empty library of ours, the marker, at the
/// end of that list: while nothing follows the marker, nothing has been loaded.
class DriverWatch : Immovable {
 public:
  /// The marker cannot be moved while other threads read it. So with `concurrent` it is read only
  /// under the engine's lock.
  explicit DriverWatch(bool concurrent) : concurrent_(concurrent) {}
  ~DriverWatch();

  // Never true without a marker.
  bool is_surely_absent() const { return is_null(behind_marker_without_lock_); }
  bool is_surely_absent(const Engine::Lock& /*held*/) const { return is_null(behind_marker_); }

  /// Brings the list of MemoryKind up to date. The caller does not hold the lock.
  void look(Engine& engine) {
    if (!is_surely_absent() && !is_surely_absent(engine.lock())) ask_the_loader(engine);
  }

 private:
  static link_map* const non_null_link;

  static bool is_null(link_map* const* link) {
    return __atomic_load_n(link, __ATOMIC_RELAXED) == nullptr;
  }
  void ask_the_loader(Engine& engine);
  link_map* const* move_marker(Engine& engine);
  void watch(link_map* const* link, Engine& engine);

  link_map* const* behind_marker_ = &non_null_link;
  link_map* const* behind_marker_without_lock_ = &non_null_link;
  std::atomic_flag is_marker_moving_;
  void* marker_ = nullptr;
  bool concurrent_;
  std::atomic<std::uint64_t> loads_seen_{0};
};

}  // namespace openhcoll
