// SimGrid's two-level collectives find their nodes in their first call, with an allgather in which
// every rank sends to every other. At 4,096 ranks that takes far longer to simulate than all the
// rest, and it is never part of a measured call. So this program's definition of that allgather
// takes the place of the library's, and hands the set-up to one with log p rounds.
//
// A SimGrid that binds its own symbols ignores this file, and is merely slower.
#include <dlfcn.h>
#include <smpi/smpi.h>

namespace simgrid::smpi {

using Allgather = int(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm);

constexpr const char* mangled_name =
    "_ZN7simgrid4smpi15allgather__ringEPKviPNS0_8DatatypeEPviS4_PNS0_4CommE";

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): SimGrid's names
[[gnu::visibility("default"), gnu::weak]] Allgather allgather__bruck;

[[gnu::visibility("default")]] int allgather__ring(const void* input, int input_count,
                                                   MPI_Datatype input_type, void* output,
                                                   int output_count, MPI_Datatype output_type,
                                                   MPI_Comm ranks) {
  static auto* const original = reinterpret_cast<Allgather*>(dlsym(RTLD_NEXT, mangled_name));
  // No workload has that type.
  const bool is_set_up = input_type == MPI_INT && allgather__bruck != nullptr;
  return (is_set_up ? allgather__bruck : original)(input, input_count, input_type, output,
                                                   output_count, output_type, ranks);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace simgrid::smpi
