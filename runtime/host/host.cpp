#include "runtime/host/host.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "base/text.hpp"
#include "runtime/host/invalid_argument.hpp"

namespace openhcoll {
namespace {

void check(int code, const char* callback) {
  if (code == 0) return;
  throw std::runtime_error("the host's " + std::string(callback) + " failed with code " +
                           std::to_string(code));
}

}  // namespace

void log_line(const std::string& line) {
  std::fputs(("openhcoll: " + line + "\n").c_str(), stderr);
}

void wait_for_stderr_to_drain() {
  struct stat status{};
  if (fstat(STDERR_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode)) return;
  for (int looks = 0, unread = 0; looks < 1000; ++looks) {
    if (ioctl(STDERR_FILENO, FIONREAD, &unread) != 0 || unread == 0) return;
    usleep(1000);
  }
}

Host::Host(const openhcoll_host* table) : table_(completed(checked(table, "host"))) {
  require(table_.world_size > 0, "host.world_size is not positive");
  require(rank() >= 0 && rank() < size(), "host.world_rank is outside the world");
  require(table_.allgather != nullptr && table_.bcast != nullptr && table_.members != nullptr,
          "host.allgather, host.bcast or host.members is null");
  if (const openhcoll_messages* messages = table_.messages) {
    require(messages->struct_size >= sizeof *messages && messages->open != nullptr &&
                messages->close != nullptr && messages->send != nullptr &&
                messages->receive != nullptr && messages->test != nullptr &&
                messages->cancel != nullptr,
            "host.messages is incomplete");
  }
  name_ = table_.name != nullptr ? table_.name : "unnamed";
}

void Host::allgather(ConstBytes mine, std::byte* all) const {
  check(table_.allgather(table_.state, table_.world, mine.data(), all, mine.size()), "allgather");
}

void Host::bcast(void* group, Bytes data) const {
  check(table_.bcast(table_.state, group, data.data(), data.size()), "bcast");
}

std::vector<int> Host::members(void* group, int count) const {
  std::vector<int> world_ranks(count);
  check(table_.members(table_.state, group, world_ranks.data()), "members");
  return world_ranks;
}

void Host::name_group(void* group, std::span<char> name) const {
  name.front() = '\0';
  if (table_.name_group != nullptr)
    table_.name_group(table_.state, group, name.data(), name.size());
  name.back() = '\0';
}

/// A type with a map has passed the checks without it, but may lie on a GPU.
void Host::require_packing() const {
  if (table_.pack == nullptr || table_.unpack == nullptr)
    throw std::runtime_error("a datatype with gaps lies on a GPU, and the host cannot pack");
}

void Host::pack(const std::byte* address, std::int64_t count, void* type, std::byte* packed) const {
  require_packing();
  check(table_.pack(table_.state, address, count, type, packed), "pack");
}

void Host::unpack(const std::byte* packed, std::byte* address, std::int64_t count,
                  void* type) const {
  require_packing();
  check(table_.unpack(table_.state, packed, address, count, type), "unpack");
}

void Host::reduce(const std::byte* left, std::byte* right, std::int64_t count, void* type,
                  void* op) const {
  int code = 0;
  // The other ranks are in the middle of the collective, so the program cannot catch this and go
  // on.
  try {
    code = table_.reduce(table_.state, left, right, count, type, op);
  } catch (const std::exception& error) {
    fatal("the program's op threw an exception: " + printable(error.what()));
  } catch (...) {
    fatal("the program's op threw an exception");
  }
  check(code, "reduce");
}

void Host::fatal(const std::string& why, Thread thread, const char* end) const {
  log_line("rank " + std::to_string(rank()) + " ends the job: " + why);
  if (before_fatal_) before_fatal_(end);
  wait_for_stderr_to_drain();
  if (thread == Thread::hosts && table_.abort != nullptr) table_.abort(table_.state);
  std::abort();
}

}  // namespace openhcoll
