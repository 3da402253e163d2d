#include "kernels/stream.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <cstdint>

#include "kernels/copy.hpp"

namespace openhcoll {
namespace {

const InstructionSet best_set = best_instruction_set();

#ifdef __x86_64__
// These take whole lines of the target.

void stream_sse2(std::byte* to, ConstBytes from) {
  for (std::size_t at = 0; at < from.size(); at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[at])));
  }
}

[[gnu::target("avx2")]] void stream_avx2(std::byte* to, ConstBytes from) {
  for (std::size_t at = 0; at < from.size(); at += sizeof(__m256i)) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + at),
                        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&from[at])));
  }
}

[[gnu::target("avx512f")]] void stream_avx512(std::byte* to, ConstBytes from) {
  for (std::size_t at = 0; at < from.size(); at += sizeof(__m512i)) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to + at), _mm512_loadu_si512(&from[at]));
  }
}

void stream_lines(std::byte* to, ConstBytes from, InstructionSet set) {
  switch (set) {
    case InstructionSet::portable: stream_sse2(to, from); break;
    case InstructionSet::avx2: stream_avx2(to, from); break;
    case InstructionSet::avx512: stream_avx512(to, from); break;
  }
  _mm_sfence();
}
#else
void stream_lines(std::byte* to, ConstBytes from, InstructionSet /*set*/) { copy_bytes(to, from); }
#endif

}  // namespace

void stream_bytes(std::byte* to, ConstBytes from, InstructionSet set) {
  const std::size_t head =
      std::min(-reinterpret_cast<std::uintptr_t>(to) % cache_line, from.size());
  const std::size_t lines = (from.size() - head) / cache_line * cache_line;
  copy_bytes(to, from.first(head));
  copy_bytes(to + head + lines, from.subspan(head + lines));
  stream_lines(to + head, from.subspan(head, lines), set);
}

void stream_bytes(std::byte* to, ConstBytes from) { stream_bytes(to, from, best_set); }

}  // namespace openhcoll
