#include "runtime/buffers/short_packing.hpp"

#include <new>

#include "kernels/pack.hpp"

namespace openhcoll {

std::byte* ShortPacking::bytes_for(const Elements& elements, Use use) {
  packed_bytes_ += elements.bytes();
  if (packed_bytes_ > most_packed_whole || !elements.packs_without_host()) return nullptr;
  const Placement place = elements.placement();
  const Bytes packed = schedule_.scratch(elements.bytes());
  if (use != Use::written) pack(place, 0, packed);
  if (use != Use::read)
    results_ = new (schedule_.scratch(sizeof(Result)).data()) Result{place, packed, results_};
  return packed.data();
}

void ShortPacking::unpack_from(const Result* first) {
  for (const Result* result = first; result != nullptr; result = result->next)
    unpack(result->place, 0, result->packed);
}

}  // namespace openhcoll
