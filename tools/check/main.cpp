// hcoll-check, after its launcher.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <iostream>
#include <sstream>

#include "base/text.hpp"
#include "tools/bench/mpi_job.hpp"
#include "tools/check/checks.hpp"
#include "tools/common/launch.hpp"
#include "tools/common/option_parser.hpp"
#include "tools/common/preload.hpp"

namespace openhcoll::check {
namespace {

constexpr std::string_view command = "hcoll-check";

std::array<char, 512> report_of_hang;

void on_alarm(int /*signal*/) {
  [[maybe_unused]] const ssize_t written =
      write(STDOUT_FILENO, report_of_hang.data(), std::strlen(report_of_hang.data()));
  _exit(1);
}

/// The other ranks wait longer, so that one report is enough.
void expect_to_finish(const std::string& step, unsigned seconds) {
  alarm(0);
  std::ostringstream text;
  Findings findings(&text);
  findings.add(
      Grade::failure, "hang", step + " has not ended after " + std::to_string(seconds) + " s",
      "Run this again with HCOLL_TIMEOUT=10 to see who is awaited, and with HCOLL_NETWORK=host.");
  findings.conclude();
  report_of_hang = {};
  text.str().copy(report_of_hang.data(), report_of_hang.size() - 1);
  std::signal(SIGALRM, on_alarm);
  alarm(launcher_rank().value_or(0) == 0 ? seconds : seconds + 10);
}

/// Holds back what the process writes on stderr. A child passes it on if the process ends first, as
/// it may in MPI_Init.
class HeldStderr {
 public:
  HeldStderr() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
    child_ = fork();
    if (child_ == 0) {
      close(ends[1]);
      char never = 0;
      if (read(ends[0], &never, 1) == 0) std::cerr << text();
      _exit(0);
    }
    close(ends[0]);
    is_alive_ = ends[1];
    dup2(file_, STDERR_FILENO);
  }

  /// Returns OpenHcoll's lines, and passes on the others.
  std::string release() const {
    dup2(original_, STDERR_FILENO);
    if (write(is_alive_, "", 1) == 1) waitpid(child_, nullptr, 0);
    std::string ours;
    std::istringstream lines(text());
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("openhcoll: ")) {
        ours += line + '\n';
      } else {
        std::cerr << line + '\n';
      }
    }
    return ours;
  }

 private:
  std::string text() const {
    std::string all(std::max<off_t>(lseek(file_, 0, SEEK_END), 0), '\0');
    all.resize(std::max<ssize_t>(pread(file_, all.data(), all.size(), 0), 0));
    return all;
  }

  int original_ = dup(STDERR_FILENO);
  int file_ = memfd_create("stderr", MFD_CLOEXEC);
  int is_alive_ = -1;  // a pipe, whose end the child waits for
  pid_t child_ = -1;
};

int run(int argc, char** argv) {
  unsigned seconds = 120;
  OptionParser parser(std::string(command),
                      "Tries the hook, the transports, the memory hooks and every collective.",
                      "mpirun -n 8 hcoll-check");
  parser.add("-t,--timeout", "SECONDS", "A step that takes longer counts as a hang [120]",
             [&](auto& text) {
               const std::size_t given = parse_count(trimmed(text)).value_or(0);
               if (given == 0 || given > 1'000'000)
                 throw BadValue(text, "a whole number of seconds above 0");
               seconds = given;
             });
  if (const std::optional<Reply> reply = parser.parse({argv + 1, argv + argc}))
    return launcher_rank().value_or(0) == 0 ? reply->print(std::cout, std::cerr) : 0;

  const auto announce = [&](const std::string& step) { expect_to_finish(step, seconds); };
  const bool is_sites = is_hooked_by_site();
  const HeldStderr held;
  announce("MPI_Init");
  return bench::run_in_job(command, argc, argv, [&](bench::Job& job) {
    Findings findings(job.facts().rank == 0 ? &std::cout : nullptr);
    run_checks(job, {is_sites, held.release()}, findings, announce);
    alarm(0);
    return findings.conclude();
  });
}

}  // namespace
}  // namespace openhcoll::check

int main(int argc, char** argv) try {
  return openhcoll::check::run(argc, argv);
} catch (const std::exception& error) {
  openhcoll::fail(openhcoll::check::command, error.what(), EXIT_FAILURE);
}
