#pragma once

#include <string>

#include "base/bytes.hpp"
#include "base/pinned.hpp"

namespace openhcoll::shm {

/// Zeroed memory that the processes of one user on one node map by name. Failures throw
/// std::system_error.
class Segment : Pinned {
 public:
  enum class Role { creator, guest };

  Segment(std::string name, std::size_t bytes, Role role);
  ~Segment();

  std::byte* data() const { return data_; }

  /// Backs whole pages with memory now, on `numa_node` unless that is -1. A full file system thus
  /// fails here and not with a bus error at the first touch.
  void claim(std::size_t offset, std::size_t bytes, int numa_node) const;

  /// Call it once everyone has the segment: from then on, nothing outlives the processes.
  void forget_name();

 private:
  void map();

  std::string name_;
  std::size_t bytes_;
  bool owns_name_ = false;
  int file_ = -1;
  std::byte* data_ = nullptr;
};

}  // namespace openhcoll::shm
