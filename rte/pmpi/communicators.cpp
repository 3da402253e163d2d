#include "rte/pmpi/communicators.hpp"

#include <memory>
#include <tuple>

#include "rte/pmpi/requests.hpp"

namespace openhcoll::pmpi::communicators {
namespace {

int key = MPI_KEYVAL_INVALID;
constinit Communicator self;
/// Open MPI 4 copies attributes in MPI_Comm_create_group too, which makes no duplicate.
constinit thread_local bool among_members_only = false;
constinit thread_local bool opening_a_file = false;

void describe(Communicator& communicator, MPI_Comm comm) {
  communicator.handle = comm;
  PMPI_Comm_size(comm, &communicator.size);
  PMPI_Comm_rank(comm, &communicator.rank);
}

void create_context(Communicator& communicator, const openhcoll_identity* identity) {
  const openhcoll_group group{sizeof group, &communicator, communicator.size, communicator.rank,
                              identity};
  openhcoll_context_create(adapter.runtime, &group, &communicator.context);
}

Communicator* attach(MPI_Comm comm, const openhcoll_identity* identity) {
  auto communicator = std::make_unique<Communicator>();
  describe(*communicator, comm);
  int is_inter = 0;
  PMPI_Comm_test_inter(comm, &is_inter);
  if (is_inter == 0) create_context(*communicator, identity);
  PMPI_Comm_set_attr(comm, key, communicator.get());
  return communicator.release();
}

/// Runs within MPI_Comm_dup and MPI_Comm_idup, so at the same point on all ranks.
int on_duplicate(MPI_Comm /*parent*/, int /*key*/, void* /*state*/, void* value, void* copy,
                 int* copied) {
  if (opening_a_file) {
    *copied = 1;
    *static_cast<void**>(copy) = &of_a_file;
    return MPI_SUCCESS;
  }
  const auto& parent = *static_cast<Communicator*>(value);
  *copied = adapter.runtime != nullptr && parent.context != nullptr && !among_members_only ? 1 : 0;
  if (*copied == 0) return MPI_SUCCESS;
  auto* twin = new Communicator{MPI_COMM_NULL, nullptr, parent.size, parent.rank};
  openhcoll_context_duplicate(parent.context, twin, &twin->context);
  *static_cast<void**>(copy) = twin;
  return MPI_SUCCESS;
}

int on_free(MPI_Comm comm, int /*key*/, void* value, void* /*state*/) {
  if (value == &world || value == &self || value == &of_a_file) return MPI_SUCCESS;
  const std::unique_ptr<Communicator> communicator(static_cast<Communicator*>(value));
  if (recent == communicator.get()) recent = &world;
  if (adapter.runtime == nullptr || communicator->context == nullptr) return MPI_SUCCESS;
  requests::forget(comm);
  openhcoll_context_destroy(communicator->context);
  return MPI_SUCCESS;
}

/// With a parent in which all ranks took part, the new communicator's identity follows from the
/// parent's. Otherwise its members agree on one here, while they are together anyway.
void on_created(MPI_Comm whole_parent, MPI_Comm created) {
  const Communicator* parent = find(whole_parent);
  openhcoll_identity identity{};
  const bool derived =
      parent != nullptr && parent->context != nullptr &&
      openhcoll_context_derive_identity(parent->context, &identity) == OPENHCOLL_OK;
  if (created == MPI_COMM_NULL) return;
  const Communicator* child = attach(created, derived ? &identity : nullptr);
  if (child->context != nullptr) openhcoll_context_identify(child->context);
}

enum class Callers { whole_parent, members_only };

/// Wraps a function whose last argument takes the new communicator. `Mark` keeps apart those that
/// have the same signature.
template <Callers callers, typename Mark, typename Function>
struct Constructor;

template <Callers callers, typename Mark, typename First, typename... Rest>
struct Constructor<callers, Mark, int(First, Rest...)> {
  static inline int (*hosts)(First, Rest...);

  static int ours(First first, Rest... rest) {
    among_members_only = callers == Callers::members_only;
    const int error = hosts(first, rest...);
    among_members_only = false;
    if (error != MPI_SUCCESS || adapter.runtime == nullptr) return error;
    const MPI_Comm created = *std::get<sizeof...(Rest) - 1>(std::tuple(rest...));
    if constexpr (callers == Callers::whole_parent) {
      on_created(first, created);
    } else {
      on_created(MPI_COMM_NULL, created);
    }
    return error;
  }
};

template <typename Function, Callers callers = Callers::whole_parent, typename Mark>
void watch(Mark name) {
  using Wrapper = Constructor<callers, Mark, Function>;
  intercept(name(), Wrapper::ours, Wrapper::hosts);
}

void watch_constructors() {
  using enum Callers;
  using CreateFromGroup = int(MPI_Group, const char*, MPI_Info, MPI_Errhandler, MPI_Comm*);
  watch<decltype(MPI_Comm_split)>([] { return "MPI_Comm_split"; });
  watch<decltype(MPI_Comm_split_type)>([] { return "MPI_Comm_split_type"; });
  watch<decltype(MPI_Comm_create)>([] { return "MPI_Comm_create"; });
  watch<decltype(MPI_Cart_create)>([] { return "MPI_Cart_create"; });
  watch<decltype(MPI_Cart_sub)>([] { return "MPI_Cart_sub"; });
  watch<decltype(MPI_Graph_create)>([] { return "MPI_Graph_create"; });
  watch<decltype(MPI_Dist_graph_create)>([] { return "MPI_Dist_graph_create"; });
  watch<decltype(MPI_Dist_graph_create_adjacent)>([] { return "MPI_Dist_graph_create_adjacent"; });
  watch<decltype(MPI_Comm_create_group), members_only>([] { return "MPI_Comm_create_group"; });
  watch<decltype(MPI_Intercomm_merge), members_only>([] { return "MPI_Intercomm_merge"; });
  watch<CreateFromGroup, members_only>([] { return "MPI_Comm_create_from_group"; });
}

decltype(MPI_File_open)* hosts_file_open;

int file_open(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
  if (adapter.runtime != nullptr) find(comm);  // so that it has the attribute to copy
  opening_a_file = true;
  const int error = hosts_file_open(comm, name, mode, info, file);
  opening_a_file = false;
  return error;
}

}  // namespace

void start() {
  PMPI_Comm_create_keyval(on_duplicate, on_free, &key, nullptr);
  describe(world, MPI_COMM_WORLD);
  world.context = openhcoll_world(adapter.runtime);
  PMPI_Comm_set_attr(MPI_COMM_WORLD, key, &world);
  describe(self, MPI_COMM_SELF);
  create_context(self, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, key, &self);
  watch_constructors();
  intercept("MPI_File_open", file_open, hosts_file_open);
}

Communicator* look_up(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return nullptr;
  if (comm == MPI_COMM_SELF) return &self;
  Communicator* communicator = nullptr;
  int found = 0;
  if (PMPI_Comm_get_attr(comm, key, &communicator, &found) != MPI_SUCCESS) return nullptr;
  if (communicator == &of_a_file) return communicator;
  if (found == 0) communicator = attach(comm, nullptr);
  communicator->handle = comm;
  if (!adapter.concurrent) recent = communicator;
  return communicator;
}

}  // namespace openhcoll::pmpi::communicators
