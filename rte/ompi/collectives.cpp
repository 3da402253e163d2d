// The module's functions: every form of each collective is made from its signature.
#include <unwind.h>

#include <array>
#include <atomic>
#include <utility>

#include "rte/mpi/declined_requests.hpp"
#include "rte/mpi/idle_reduce.hpp"
#include "rte/mpi/signatures.hpp"
#include "rte/ompi/bypass.hpp"
#include "rte/ompi/constructors.hpp"
#include "rte/ompi/requests.hpp"

namespace openhcoll::ompi {
namespace {

/// Open MPI itself starts these nonblocking collectives too; see constructors.hpp. A call is the
/// program's if its return address is in the C binding, such as MPI_Iallreduce.
class Binding {
 public:
  static constexpr bool matters_for(openhcoll_kind kind) {
    return kind == OPENHCOLL_ALLREDUCE || kind == OPENHCOLL_REDUCE || kind == OPENHCOLL_BCAST;
  }

  void find(const char* name) { function_ = adapter.find(name); }

  bool contains(void* return_address) {
    if (return_address == known_call_.load(std::memory_order_relaxed)) return true;
    std::atomic<void*>& other =
        other_calls_[reinterpret_cast<std::uintptr_t>(return_address) % other_calls_.size()];
    if (return_address == other.load(std::memory_order_relaxed)) return false;
    const bool is_inside = _Unwind_FindEnclosingFunction(return_address) == function_;
    (is_inside ? known_call_ : other).store(return_address, std::memory_order_relaxed);
    return is_inside;
  }

 private:
  void* function_ = nullptr;
  std::atomic<void*> known_call_ = nullptr;
  std::array<std::atomic<void*>, 7> other_calls_{};  // a cache, since each search is slow
};

constinit std::array<Binding, OPENHCOLL_KIND_COUNT> bindings;

template <openhcoll_kind kind, auto signature>
struct Collective;

template <openhcoll_kind kind, typename Builder, typename... Arguments,
          void (*fill_in)(Builder&, Arguments...)>
struct Collective<kind, fill_in> {
  template <typename... Rest>
  static int call(TableEntry entry, Arguments... arguments, Rest... rest) {
    using Function = int(Arguments..., Rest..., void*);
    return reinterpret_cast<Function*>(entry.function)(arguments..., rest..., entry.module);
  }

  /// coll/han rewrites the communicator's table and then calls through it, which must not lead back
  /// to us. So for this call the table is as it would be without us.
  [[gnu::noinline]] static int block_below(ModuleState& state, Arguments... arguments) {
    swap_blocking_entries(&state);
    const int error = call(blocking_entry(state.comm, kind), arguments..., state.comm);
    swap_blocking_entries(&state);
    return error;
  }

  [[gnu::flatten]] static int blocking(Arguments... arguments, MPI_Comm /*comm*/, void* module) {
    ModuleState& state = state_of(module);
    const Communicator* ours = served(state);
    if (ours != nullptr && !ours->is_in_declined_call) {
      RetainedHandles retained;
      Builder builder(kind, *ours, adapter.concurrent ? &retained : nullptr);
      fill_in(builder, arguments...);
      if (builder.template is_empty<kind>()) return MPI_SUCCESS;
      const openhcoll_status status = submit(
          builder, OPENHCOLL_BLOCKING, [&] { return core.run(ours->context, &builder.call); });
      if (status != OPENHCOLL_DECLINED) {
        bypass::note_taken(state, kind, OPENHCOLL_BLOCKING);
        return error_class_of(status);
      }
      const DeclinedCall declined(*ours);
      return block_below(state, arguments...);
    }
    return block_below(state, arguments...);
  }

  static int make_request(openhcoll_form form, ModuleState& state, Arguments... arguments,
                          MPI_Request* handle, auto on_host) {
    const Communicator* ours = served(state);
    if (ours == nullptr || ours->is_in_declined_call) return on_host();
    const bool persistent = form == OPENHCOLL_PERSISTENT;
    RetainedHandles retained;
    Builder builder(kind, *ours, &retained);
    fill_in(builder, arguments...);
    if (builder.template is_empty<kind>()) return request_make_empty(handle, persistent);
    openhcoll_request* request = submit_request(builder, *ours, form);
    if (request == nullptr) return declined_requests::make(*ours, form, handle, on_host);
    if constexpr (kind == OPENHCOLL_REDUCE) {
      const auto host_call = [&](MPI_Request* idle, Arguments... as_idle) {
        const TableEntry below = entry_below(&state, kind, form);
        return persistent ? call(below, as_idle..., state.comm, MPI_INFO_NULL, idle)
                          : call(below, as_idle..., state.comm, idle);
      };
      if (builder.is_inter()) reduce_as_idle_rank(form, host_call, arguments...);
    }
    bypass::note_taken(state, kind, form);
    *handle = requests::add(request, ours->handle, kind, form, std::move(retained));
    return MPI_SUCCESS;
  }

  static int nonblocking(Arguments... arguments, MPI_Comm comm, MPI_Request* request,
                         void* module) {
    ModuleState& state = state_of(module);
    const bool is_from_program =
        !Binding::matters_for(kind) || bindings[kind].contains(__builtin_return_address(0));
    const auto on_host = [&] {
      return call(entry_below(&state, kind, OPENHCOLL_NONBLOCKING), arguments..., comm, request);
    };
    if (is_from_program)
      return make_request(OPENHCOLL_NONBLOCKING, state, arguments..., request, on_host);
    if constexpr (kind == OPENHCOLL_ALLREDUCE) {
      if (constructors::take_allreduce(state, arguments..., request)) return MPI_SUCCESS;
    }
    return on_host();
  }

  static int persistent(Arguments... arguments, MPI_Comm comm, MPI_Info info, MPI_Request* request,
                        void* module) {
    ModuleState& state = state_of(module);
    return make_request(OPENHCOLL_PERSISTENT, state, arguments..., request, [&] {
      return call(entry_below(&state, kind, OPENHCOLL_PERSISTENT), arguments..., comm, info,
                  request);
    });
  }
};

using FunctionTable = std::array<CollFunction, std::size_t{OPENHCOLL_KIND_COUNT} * form_count>;

FunctionTable make_function_table() {
  FunctionTable functions{};
  for_each_signature<int, int>([&]<openhcoll_kind kind, auto signature>(const char* /*name*/) {
    using Entry = Collective<kind, signature>;
    CollFunction* forms = &functions[std::size_t{kind} * form_count];
    forms[OPENHCOLL_BLOCKING] = reinterpret_cast<CollFunction>(Entry::blocking);
    forms[OPENHCOLL_NONBLOCKING] = reinterpret_cast<CollFunction>(Entry::nonblocking);
    forms[OPENHCOLL_PERSISTENT] = reinterpret_cast<CollFunction>(Entry::persistent);
  });
  return functions;
}

}  // namespace

void find_bindings() {
  bindings[OPENHCOLL_ALLREDUCE].find("PMPI_Iallreduce");
  bindings[OPENHCOLL_REDUCE].find("PMPI_Ireduce");
  bindings[OPENHCOLL_BCAST].find("PMPI_Ibcast");
}

}  // namespace openhcoll::ompi

const CollFunction* our_functions() {
  static const openhcoll::ompi::FunctionTable functions = openhcoll::ompi::make_function_table();
  return functions.data();
}
