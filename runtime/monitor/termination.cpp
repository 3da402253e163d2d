#include "runtime/monitor/termination.hpp"

#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/threads.hpp"

namespace openhcoll {
namespace {

/// The waiting thread may hold a lock that the action needs.
constexpr int most_milliseconds_waited = 3000;

constinit std::atomic<pid_t> watching_process = 0;  // a child of a fork has no such thread
constinit std::atomic<bool> is_signalled = false;
constinit std::atomic<bool> is_done = false;
sem_t wake_up;

bool is_handler(sighandler_t handler) {
  struct sigaction current{};
  return sigaction(SIGTERM, nullptr, &current) == 0 && current.sa_handler == handler;
}

/// A later handler of the program's may call this one, and then decides itself what follows.
void on_termination(int number) {
  if (watching_process == getpid()) {
    is_signalled = true;
    sem_post(&wake_up);
    for (int waited = 0; waited < most_milliseconds_waited && !is_done; ++waited)
      poll(nullptr, 0, 1);
  }
  if (!is_handler(on_termination)) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

TerminationWatch::TerminationWatch(std::function<void()> action) {
  pid_t none = 0;
  if (!is_handler(SIG_DFL) || !watching_process.compare_exchange_strong(none, getpid())) return;
  sem_init(&wake_up, 0, 0);
  try {
    thread_ = start_thread("openhcoll-term", [action = std::move(action)] {
      while (sem_wait(&wake_up) != 0) continue;
      if (!is_signalled) return;
      action();
      is_done = true;
    });
    std::signal(SIGTERM, on_termination);
  } catch (const std::system_error&) {
    watching_process = 0;  // the job goes on, and only loses its report if it is ended
  }
}

TerminationWatch::~TerminationWatch() {
  if (!thread_.joinable()) return;
  if (is_handler(on_termination)) std::signal(SIGTERM, SIG_DFL);
  sem_post(&wake_up);
  thread_.join();
  watching_process = 0;
}

}  // namespace openhcoll
