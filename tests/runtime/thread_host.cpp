#include "tests/runtime/thread_host.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <numeric>

namespace openhcoll::testing {
namespace {

constexpr std::chrono::seconds time_limit{30};

void insist(bool condition, const char* complaint) {
  if (condition) return;
  std::printf("%s (last error: %s)\n", complaint, openhcoll_last_error());
  std::fflush(stdout);
  std::abort();
}

/// Shows `mine` to the group, and lets `read` look at everyone's.
template <typename Read>
int share(void* state, void* handle, const void* mine, Read read) {
  auto& group = *static_cast<ThreadGroup*>(handle);
  group.buffers[group.rank_of(static_cast<ThreadRank*>(state)->rank)] = mine;
  group.meeting.arrive_and_wait();
  read(group.buffers);
  group.meeting.arrive_and_wait();
  return 0;
}

int allgather(void* state, void* group, const void* mine, void* all, std::size_t bytes) {
  return share(state, group, mine, [&](const std::vector<const void*>& buffers) {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      std::memcpy(static_cast<char*>(all) + i * bytes, buffers[i], bytes);
    }
  });
}

int bcast(void* state, void* group, void* data, std::size_t bytes) {
  return share(state, group, data, [&](const std::vector<const void*>& buffers) {
    if (data != buffers[0]) std::memcpy(data, buffers[0], bytes);
  });
}

int members(void* /*state*/, void* group, int* world_ranks) {
  std::ranges::copy(static_cast<ThreadGroup*>(group)->members, world_ranks);
  return 0;
}

void run_rank(ThreadRank me, const std::function<void(const ThreadRank&)>& body,
              void (*adjust)(openhcoll_host&)) {
  openhcoll_host host = host_table_for(me);
  if (adjust != nullptr) adjust(host);
  insist(openhcoll_init(&host, &me.runtime) >= 0, "openhcoll_init failed");
  me.world = openhcoll_world(me.runtime);
  body(me);
  if (me.runtime != nullptr) openhcoll_finalize(me.runtime);
}

}  // namespace

int ThreadGroup::rank_of(int world_rank) const {
  const auto found = std::ranges::find(members, world_rank);
  return found == members.end() ? -1 : static_cast<int>(found - members.begin());
}

openhcoll_context* ThreadRank::context_for(ThreadGroup& group,
                                           const openhcoll_identity* identity) const {
  const openhcoll_group description{sizeof description, &group,
                                    static_cast<int>(group.members.size()), group.rank_of(rank),
                                    identity};
  openhcoll_context* context = nullptr;
  insist(openhcoll_context_create(runtime, &description, &context) == OPENHCOLL_OK,
         "openhcoll_context_create failed");
  return context;
}

openhcoll_context* ThreadRank::duplicate_of_world() const {
  openhcoll_context* twin = nullptr;
  insist(openhcoll_context_duplicate(world, everyone, &twin) == OPENHCOLL_OK,
         "openhcoll_context_duplicate failed");
  return twin;
}

openhcoll_host host_table_for(ThreadRank& me) {
  return {.struct_size = sizeof(openhcoll_host),
          .name = "threads",
          .state = &me,
          .world = me.everyone,
          .world_size = me.size,
          .world_rank = me.rank,
          .on_by_default = 1,
          .allgather = allgather,
          .bcast = bcast,
          .members = members};
}

void run_job(int ranks, Environment environment, const std::function<void(const ThreadRank&)>& body,
             void (*adjust)(openhcoll_host&)) {
  environment.insert({{"UCX_NET_DEVICES", "lo"}, {"UCX_TLS", "tcp,self"}});
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);

  std::vector<int> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  ThreadGroup everyone(all);
  std::vector<std::future<void>> threads(ranks);
  for (const int rank : all) {
    threads[rank] =
        std::async(std::launch::async, run_rank, ThreadRank{rank, ranks, &everyone}, body, adjust);
  }
  for (std::future<void>& thread : threads) {
    insist(thread.wait_for(time_limit) == std::future_status::ready, "the job hangs");
    thread.get();
  }
  for (const auto& [name, value] : environment) unsetenv(name.c_str());
}

}  // namespace openhcoll::testing
