#include "tests/hcoll/host/job.hpp"

#include <regex.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <set>

namespace openhcoll::testing {
namespace {

constexpr unsigned time_limit_seconds = 90;

int own_rank = 0;
std::vector<std::array<int, 2>> inboxes;  // each rank's reading and writing end

void set_environment(const std::vector<std::string>& assignments) {
  std::vector<std::string> inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) inherited.emplace_back(*entry);
  for (const std::string& entry : inherited) {
    if (entry.starts_with("HCOLL_")) unsetenv(entry.substr(0, entry.find('=')).c_str());
  }
  setenv("UCX_NET_DEVICES", "lo", 1);
  setenv("HCOLL_SINGLE_COPY_THRESHOLD", "off", 1);  // it warns where the kernel forbids it
  for (const std::string& entry : assignments) {
    const std::size_t equals = entry.find('=');
    setenv(entry.substr(0, equals).c_str(), entry.substr(equals + 1).c_str(), 1);
  }
}

[[noreturn]] void be_rank(const Job& job, const std::function<void()>& body, int output) {
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  alarm(time_limit_seconds);
  set_environment(job.environment);
  const auto& result = *::testing::UnitTest::GetInstance()->current_test_info()->result();
  const int earlier_failures = result.total_part_count();
  body();
  std::fflush(stdout);
  _exit(result.total_part_count() > earlier_failures ? 1 : 0);
}

/// The first bad status, or 0. After one the other ranks might wait for ever, so they are ended.
int wait_for(std::set<pid_t> ranks) {
  int outcome = 0;
  while (!ranks.empty()) {
    int status = 0;
    ranks.erase(wait(&status));
    if (outcome != 0 || status == 0) continue;
    outcome = status;
    for (const pid_t rank : ranks) kill(rank, SIGKILL);
  }
  return outcome;
}

}  // namespace

std::string Job::run(const std::function<void()>& body) const {
  inboxes.resize(ranks);
  for (auto& ends : inboxes) EXPECT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), 0);
  FILE* output = std::tmpfile();
  if (output == nullptr) throw std::runtime_error("cannot make a temporary file");
  std::fflush(stdout);
  std::set<pid_t> children;
  for (own_rank = 0; own_rank < ranks; ++own_rank) {
    const pid_t child = fork();
    if (child == 0) be_rank(*this, body, fileno(output));
    if (child > 0) children.insert(child);
  }
  const int status = wait_for(children);
  for (const auto& ends : inboxes) {
    for (const int end : ends) close(end);
  }

  std::string text(lseek(fileno(output), 0, SEEK_END), '\0');
  EXPECT_EQ(pread(fileno(output), text.data(), text.size(), 0), std::ssize(text));
  std::fclose(output);
  const bool aborted = WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
  EXPECT_TRUE(fails ? aborted : status == 0) << "wait status " << status << ", output:\n" << text;
  return text;
}

int world_rank() { return own_rank; }
int world_size() { return static_cast<int>(inboxes.size()); }

void send_packet(int to, const std::string& packet) {
  ASSERT_EQ(send(inboxes[to][1], packet.data(), packet.size(), 0), std::ssize(packet));
}

std::string take_packet() {
  const int inbox = inboxes[own_rank][0];
  const ssize_t bytes = recv(inbox, nullptr, 0, MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC);
  if (bytes <= 0) return "";
  std::string packet(bytes, '\0');
  EXPECT_EQ(recv(inbox, packet.data(), packet.size(), 0), bytes);
  return packet;
}

::testing::AssertionResult mentions(const std::string& output, const char* pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) != 0) {
    throw std::invalid_argument(pattern);
  }
  const bool found = regexec(&compiled, output.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return ::testing::AssertionResult(found) << "in:\n" << output;
}

}  // namespace openhcoll::testing
