#include "progress/transport/shm/handover.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "base/immovable.hpp"

namespace openhcoll::shm {
namespace {

constexpr int never_waits_or_leaks = SOCK_NONBLOCK | SOCK_CLOEXEC;

File new_socket() { return File(socket(AF_UNIX, SOCK_STREAM | never_waits_or_leaks, 0)); }

/// Calls `bind` or `connect`.
bool address(const File& socket, std::uint64_t listener,
             int (*call)(int, const sockaddr*, socklen_t)) {
  const std::string name = "openhcoll-" + std::to_string(listener);
  sockaddr_un socket_address{.sun_family = AF_UNIX};
  name.copy(socket_address.sun_path + 1, name.size());  // abstract, since it begins with a zero
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  return call(socket.descriptor(), reinterpret_cast<const sockaddr*>(&socket_address), length) == 0;
}

/// An abstract name has no permissions: anyone may connect to it, or take it.
bool leads_to_this_user(const File& socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  return getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
         peer.uid == geteuid();
}

/// A message of one byte, with room for one descriptor.
struct DescriptorMessage : Immovable {
  char byte = 0;
  iovec payload{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &payload,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

File receive_file(const File& connection) {
  DescriptorMessage envelope;
  if (recvmsg(connection.descriptor(), &envelope.message, MSG_CMSG_CLOEXEC) != 1) return {};
  const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return {};
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
  return File(descriptor);
}

}  // namespace

/// In another PID namespace the path may lead to any file, which must not even be opened.
File open_through_proc(const DescriptorReference& reference) {
  const std::string path =
      "/proc/" + std::to_string(reference.process) + "/fd/" + std::to_string(reference.descriptor);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  errno = ESRCH;
  if (File::Identity{status.st_dev, status.st_ino} != reference.identity) return {};
  return File(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

DescriptorReference DescriptorReference::of(int descriptor) {
  return {File::Identity::of(descriptor), getpid(), descriptor};
}

DescriptorListener::DescriptorListener(std::uint64_t name) : socket_(new_socket()) {
  constexpr int backlog = 16;
  if (!socket_ || !address(socket_, name, bind) || listen(socket_.descriptor(), backlog) != 0) {
    error_ = errno;
  }
}

File DescriptorListener::collect(const DescriptorReference& reference) const {
  while (const File connection{
      accept4(socket_.descriptor(), nullptr, nullptr, never_waits_or_leaks)}) {
    if (!leads_to_this_user(connection)) continue;
    if (File file = receive_file(connection); file && file.identity() == reference.identity)
      return file;
  }
  if (File file = open_through_proc(reference); file && file.identity() == reference.identity)
    return file;
  const std::string by_proc = std::strerror(errno);
  const std::string by_socket = error_ != 0 ? std::strerror(error_) : "nothing arrived";
  throw std::runtime_error("the node's shared memory comes neither through a Unix socket (" +
                           by_socket + ") nor through /proc (" + by_proc + ")");
}

void hand_over(const File& file, std::uint64_t listener) {
  const File socket = new_socket();
  if (!socket || !address(socket, listener, connect) || !leads_to_this_user(socket)) return;
  DescriptorMessage envelope;
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  header->cmsg_len = CMSG_LEN(sizeof(int));
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  const int descriptor = file.descriptor();
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  sendmsg(socket.descriptor(), &envelope.message, MSG_NOSIGNAL);
}

}  // namespace openhcoll::shm
