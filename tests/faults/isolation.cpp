#include "tests/faults/isolation.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace openhcoll::testing {
namespace {

bool is_isolated = false;

/// Without privileges, other namespaces can be had only inside a user namespace.
bool try_unshare(int kinds) {
  if ((kinds & CLONE_NEWUSER) == 0 && unshare(kinds) == 0) return true;
  const std::string user = std::to_string(geteuid());
  const std::string group = std::to_string(getegid());
  if (unshare(kinds | CLONE_NEWUSER) != 0) return false;
  const auto write = [](const char* path, const std::string& text) {
    return static_cast<bool>(std::ofstream(path) << text << std::flush);
  };
  return write("/proc/self/setgroups", "deny") && write("/proc/self/uid_map", "0 " + user + " 1") &&
         write("/proc/self/gid_map", "0 " + group + " 1");
}

bool try_isolating(const std::string& size) {
  return try_unshare(CLONE_NEWNS | CLONE_NEWIPC) &&
         mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
         mount("tmpfs", "/dev/shm", "tmpfs", 0, ("size=" + size).c_str()) == 0;
}

int exit_status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

/// OPENHCOLL_TEST_UNPRIVILEGED tries the tests' other way on a machine that allows this one.
bool works_in_a_child(auto action) {
  if (std::getenv("OPENHCOLL_TEST_UNPRIVILEGED") != nullptr) return false;
  const pid_t child = fork();
  if (child == 0) std::_Exit(action() ? EXIT_SUCCESS : EXIT_FAILURE);
  return exit_status_of(child) == EXIT_SUCCESS;
}

}  // namespace

bool can_unshare(int kinds) {
  return works_in_a_child([&] { return try_unshare(kinds); });
}

void enter_namespaces(int kinds) {
  if (!try_unshare(kinds)) std::abort();
  if ((kinds & CLONE_NEWPID) == 0) return;
  if (const pid_t child = fork(); child != 0) std::_Exit(exit_status_of(child));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool can_isolate_dev_shm() {
  return works_in_a_child([] { return try_isolating("4k"); });
}

void isolate_dev_shm(const std::string& size) {
  if (!try_isolating(size)) std::abort();
  is_isolated = true;
}

std::vector<std::string> leftovers() {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm")) {
    const std::string name = entry.path().filename();
    if (is_isolated || name.starts_with("openhcoll") || name.starts_with("ucx_shm")) {
      found.push_back(name);
    }
  }
  if (!is_isolated) return found;
  struct statvfs room{};
  if (statvfs("/dev/shm", &room) == 0 && room.f_bfree != room.f_blocks) {
    found.emplace_back("pages of /dev/shm");
  }
  std::ifstream system_v("/proc/sysvipc/shm");
  std::string line;
  std::getline(system_v, line);  // the heading
  while (std::getline(system_v, line)) found.push_back(line);
  return found;
}

}  // namespace openhcoll::testing
