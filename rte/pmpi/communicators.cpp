#include "rte/pmpi/communicators.hpp"

#include <atomic>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "rte/mpi/argument_builder.hpp"

namespace openhcoll::pmpi::communicators {
namespace {

int key = MPI_KEYVAL_INVALID;
constinit Communicator self;

/// Set within MPI_Comm_dup and its variants. The copy callback alone does not prove a duplicate:
/// the hosts also call it for thread, stream and shrunk communicators.
constinit thread_local bool is_duplicating = false;
constinit thread_local bool is_opening_a_file = false;
/// Whether this process has a session that may outlast the runtime, which ends in MPI_Finalize.
std::atomic<bool> has_other_sessions = false;

struct Registry {
  std::mutex mutex;
  std::unordered_map<std::uint64_t, const Communicator*> by_serial_number;
  std::uint64_t made = 0;
};
Registry& registry = *new Registry;  // a program may call MPI from its exit handlers

void add_to_registry(Communicator& communicator) {
  const auto lock = lock_if_concurrent(registry.mutex);
  communicator.serial_number = ++registry.made;
  registry.by_serial_number.emplace(registry.made, &communicator);
}

void describe(Communicator& communicator, MPI_Comm comm) {
  communicator.describe(comm);
  add_to_registry(communicator);
  PMPI_Comm_set_attr(comm, key, &communicator);
}

/// Without an identity, the members agree on one here, since the constructor is collective anyway.
Communicator& attach(MPI_Comm comm, const openhcoll_identity* identity, bool may_outlive_world) {
  Communicator& communicator = *new Communicator{.may_outlive_world = may_outlive_world};
  describe(communicator, comm);
  communicator.create_context(identity);
  core.context_identify(communicator.context);
  return communicator;
}

/// Runs within MPI_Comm_dup and MPI_Comm_idup, so at the same point on all ranks.
int on_copy(MPI_Comm /*parent*/, int /*key*/, void* /*state*/, void* value, void* copy,
            int* copied) {
  *copied = is_duplicating && adapter.runtime != nullptr ? 1 : 0;
  if (*copied == 0) return MPI_SUCCESS;
  Communicator* duplicate = &file_communicator;
  if (!is_opening_a_file && value != &file_communicator) {
    const auto& parent = *static_cast<Communicator*>(value);
    duplicate = new Communicator{MPI_COMM_NULL,      nullptr,
                                 parent.size,        parent.rank,
                                 parent.remote_size, parent.may_outlive_world};
    add_to_registry(*duplicate);
    core.context_duplicate(parent.context, duplicate, &duplicate->context);
  }
  *static_cast<void**>(copy) = duplicate;
  return MPI_SUCCESS;
}

int on_delete(MPI_Comm /*comm*/, int /*key*/, void* value, void* /*state*/) {
  if (value == &world || value == &self || value == &file_communicator) return MPI_SUCCESS;
  const std::unique_ptr<Communicator> communicator(static_cast<Communicator*>(value));
  if (recent == communicator.get()) recent = &world;
  if (adapter.runtime != nullptr) core.context_destroy(communicator->context);
  const auto lock = lock_if_concurrent(registry.mutex);
  registry.by_serial_number.erase(communicator->serial_number);
  return MPI_SUCCESS;
}

// These run after a constructor, with its first argument and the new communicator.

void after_part(MPI_Comm whole, MPI_Comm created, bool by_all_members) {
  const Communicator* parent = find(whole);
  if (parent == nullptr) return;
  if (parent == &file_communicator) {
    if (created != MPI_COMM_NULL) PMPI_Comm_set_attr(created, key, &file_communicator);
    return;
  }
  openhcoll_identity identity{};
  const bool derived =
      by_all_members && core.context_derive_identity(parent->context, &identity) == OPENHCOLL_OK;
  if (created != MPI_COMM_NULL)
    attach(created, derived ? &identity : nullptr, parent->may_outlive_world);
}

void after_split(MPI_Comm whole, MPI_Comm created) { after_part(whole, created, true); }
void after_create_group(MPI_Comm whole, MPI_Comm created) { after_part(whole, created, false); }

/// Collective over all members, of both groups if there are two.
bool holds_on_any_member(const Communicator& communicator, bool holds) {
  int anywhere = holds ? 1 : 0;
  for (int round = 0; round < (communicator.remote_size != 0 ? 2 : 1); ++round) {
    const int own = anywhere;
    HOST_FUNCTION(PMPI_Allreduce)(&own, &anywhere, 1, MPI_INT, MPI_LOR, communicator.handle);
    anywhere |= own;
  }
  return anywhere != 0;
}

/// For a communicator whose members have no parent in common.
template <typename First>
void after_joining(First /*first_argument*/, MPI_Comm created) {
  if (created == MPI_COMM_NULL) return;
  Communicator& joined = attach(created, nullptr, false);
  openhcoll_identity unused{};
  if (core.context_derive_identity(joined.context, &unused) != OPENHCOLL_OK) {
    joined.may_outlive_world = has_other_sessions;
    joined.leave_to_host("unreachable ranks");
    return;
  }
  joined.may_outlive_world = holds_on_any_member(joined, has_other_sessions);
  // A session may have threads although the world has none.
  if (joined.may_outlive_world && holds_on_any_member(joined, !adapter.concurrent))
    PMPI_Comm_delete_attr(created, key);
}

void after_create_from_group(MPI_Group group, MPI_Comm created) {
  if (!adapter.has_only_sessions) has_other_sessions = true;
  after_joining(group, created);
}

/// Sets a thread-local flag for the duration of one call.
int with(bool& flag, bool value, auto call) {
  const bool outer = std::exchange(flag, value);
  const int error = call();
  flag = outer;
  return error;
}

// `Unique` is a lambda's type. It gives wrappers with the same signature separate static variables.

/// For a function whose last argument takes the new communicator.
template <auto after, typename Unique, typename Function>
struct Constructor;
template <auto after, typename Unique, typename First, typename... Rest>
struct Constructor<after, Unique, int(First, Rest...)> {
  static inline int (*host_function)(First, Rest...);

  static int ours(First first, Rest... rest) {
    const int error = with(is_duplicating, false, [&] { return host_function(first, rest...); });
    if (error == MPI_SUCCESS && adapter.runtime != nullptr) {
      after(first, *std::get<sizeof...(Rest) - 1>(std::tuple(rest...)));
    }
    return error;
  }
};

template <typename Function, auto after = after_split, typename Unique>
void watch_constructor(Unique name) {
  using Wrapper = Constructor<after, Unique, Function>;
  intercept(name(), Wrapper::ours, Wrapper::host_function);
}

template <typename... Arguments, typename Unique>
void watch_duplicator(Unique name) {
  static int (*host_function)(Arguments...);
  intercept(
      name(),
      +[](Arguments... arguments) {
        return with(is_duplicating, true, [&] { return host_function(arguments...); });
      },
      host_function);
}

/// The program's own delete callbacks may call collectives. They run before or after ours, which
/// can differ between ranks. So we delete our attribute first, and all ranks leave those calls to
/// the host.
template <typename Unique>
void watch_destructor(Unique name) {
  static int (*host_function)(MPI_Comm*);
  intercept(
      name(),
      +[](MPI_Comm* comm) {
        const Communicator* ours =
            comm != nullptr && adapter.runtime != nullptr ? find(*comm) : nullptr;
        if (ours != nullptr && ours != &world && ours != &self) PMPI_Comm_delete_attr(*comm, key);
        return host_function(comm);
      },
      host_function);
}

/// Open MPI 5 accepts a revoke even with fault tolerance off. It then affects only this rank's
/// later calls, which the host must fail. The context stays, since another thread may be using it.
template <typename Unique>
void watch_revoke(Unique name) {
  static int (*host_function)(MPI_Comm);
  intercept(
      name(),
      +[](MPI_Comm comm) {
        const int error = host_function(comm);
        if (error != MPI_SUCCESS || adapter.runtime == nullptr) return error;
        if (Communicator* ours = find(comm)) ours->leave_to_host("revoked communicator");
        return error;
      },
      host_function);
}

void watch_lifetimes() {
  using FromGroup = int(MPI_Group, const char*, MPI_Info, MPI_Errhandler, MPI_Comm*);
  using FromGroups =
      int(MPI_Group, int, MPI_Group, int, const char*, MPI_Info, MPI_Errhandler, MPI_Comm*);
  watch_constructor<decltype(MPI_Comm_split)>([] { return "MPI_Comm_split"; });
  watch_constructor<decltype(MPI_Comm_split_type)>([] { return "MPI_Comm_split_type"; });
  watch_constructor<decltype(MPI_Comm_create)>([] { return "MPI_Comm_create"; });
  watch_constructor<decltype(MPI_Cart_create)>([] { return "MPI_Cart_create"; });
  watch_constructor<decltype(MPI_Cart_sub)>([] { return "MPI_Cart_sub"; });
  watch_constructor<decltype(MPI_Graph_create)>([] { return "MPI_Graph_create"; });
  watch_constructor<decltype(MPI_Dist_graph_create)>([] { return "MPI_Dist_graph_create"; });
  watch_constructor<decltype(MPI_Dist_graph_create_adjacent)>(
      [] { return "MPI_Dist_graph_create_adjacent"; });
  watch_constructor<decltype(MPI_Comm_create_group), after_create_group>(
      [] { return "MPI_Comm_create_group"; });
  watch_constructor<decltype(MPI_Intercomm_create), after_joining<MPI_Comm>>(
      [] { return "MPI_Intercomm_create"; });
  watch_constructor<decltype(MPI_Intercomm_merge), after_joining<MPI_Comm>>(
      [] { return "MPI_Intercomm_merge"; });
  watch_constructor<FromGroup, after_create_from_group>(
      [] { return "MPI_Comm_create_from_group"; });
  watch_constructor<FromGroups, after_create_from_group>(
      [] { return "MPI_Intercomm_create_from_groups"; });

  watch_duplicator<MPI_Comm, MPI_Comm*>([] { return "MPI_Comm_dup"; });
  watch_duplicator<MPI_Comm, MPI_Info, MPI_Comm*>([] { return "MPI_Comm_dup_with_info"; });
  watch_duplicator<MPI_Comm, MPI_Comm*, MPI_Request*>([] { return "MPI_Comm_idup"; });
  watch_duplicator<MPI_Comm, MPI_Info, MPI_Comm*, MPI_Request*>(
      [] { return "MPI_Comm_idup_with_info"; });

  watch_destructor([] { return "MPI_Comm_free"; });
  watch_destructor([] { return "MPI_Comm_disconnect"; });

  watch_revoke([] { return "MPI_Comm_revoke"; });
  watch_revoke([] { return "MPIX_Comm_revoke"; });
}

decltype(MPI_File_open)* host_file_open;

int file_open(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
  return with(is_opening_a_file, true, [&] {
    return with(is_duplicating, true, [&] { return host_file_open(comm, name, mode, info, file); });
  });
}

}  // namespace

void start() {
  PMPI_Comm_create_keyval(on_copy, on_delete, &key, nullptr);
  describe(world, adapter.world);
  world.context = core.world(adapter.runtime);
  if (!adapter.has_only_sessions) {
    describe(self, MPI_COMM_SELF);
    self.create_context(nullptr);
  }
  watch_lifetimes();
  intercept("MPI_File_open", file_open, host_file_open);
}

void adopt(MPI_Comm first) { attach(first, nullptr, false); }

Communicator* look_up(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return nullptr;
  if (comm == MPI_COMM_SELF) return adapter.has_only_sessions ? nullptr : &self;
  Communicator* communicator = nullptr;
  int found = 0;
  if (PMPI_Comm_get_attr(comm, key, &communicator, &found) != MPI_SUCCESS || found == 0)
    return nullptr;
  if (communicator == &file_communicator) return communicator;
  const auto lock = lock_if_concurrent(registry.mutex);  // `handle_or_world` reads the handle
  if (communicator->handle != comm) communicator->handle = comm;
  if (!adapter.concurrent) recent = communicator;
  return communicator;
}

const char* fallback_reason_for(MPI_Comm comm) {
  int is_inter = 0;
  if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS)
    return ArgumentBuilder::invalid;
  return is_inter != 0 ? "intercommunicator" : "special communicator";
}

MPI_Comm handle_or_world(std::uint64_t serial_number) {
  const auto lock = lock_if_concurrent(registry.mutex);
  const auto found = registry.by_serial_number.find(serial_number);
  return found != registry.by_serial_number.end() ? found->second->handle : adapter.world;
}

}  // namespace openhcoll::pmpi::communicators
