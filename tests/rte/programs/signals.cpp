// Prints who handles each signal: before MPI_Init, after a collective and after MPI_Finalize.
#include <dlfcn.h>
#include <mpi.h>

#include <csignal>
#include <cstdio>
#include <string>

namespace {

void own_handler(int /*signal*/) {}

std::string handlers() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  std::string text;
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    Dl_info owner{.dli_fname = action.sa_handler == SIG_IGN ? "ignored" : "default"};
    if (action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL) {
      dladdr(reinterpret_cast<void*>(action.sa_handler), &owner);
    }
    text += ' ' + std::to_string(signal) + '=' + owner.dli_fname;
    if (sigismember(&blocked, signal) == 1) text += ",blocked";
  }
  return text;
}

}  // namespace

int main() {
  std::signal(SIGFPE, own_handler);
  const std::string before = handlers();
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  const std::string during = handlers();
  MPI_Finalize();
  if (rank == 0) {
    std::printf("handlers%s\nhandlers%s\nhandlers%s\n", before.c_str(), during.c_str(),
                handlers().c_str());
  }
}
