// A ring of cache lines from one process to another. All of the shared-memory transport's memory
// ordering is here: each word has one writer, and nothing is ever read, changed and written back.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>

#include "base/bytes.hpp"
#include "progress/tag.hpp"

namespace openhcoll::shm {

enum class CellKind : std::uint8_t {
  piece,            // part of a message; more follows
  last_piece,       // the end of a message, or all of it
  rts_single_copy,  // "read this message from my memory"
  rts,              // "tell me when you have posted the receive"
  cts,              // answers either RTS: "send it in pieces"
  fin,              // answers a single-copy RTS: "I have it all"
  put,              // comes before that: "write this part into my memory yourself"
  put_done,         // answers it
  put_failed,
};

/// What a cell says, in one word.
struct CellHeader {
  static constexpr std::size_t most_bytes = (1U << 24) - 1;

  CellHeader() = default;
  CellHeader(CellKind kind, std::size_t bytes)
      : word(static_cast<std::uint32_t>(bytes << 8) | static_cast<std::uint32_t>(kind)) {}

  CellKind kind() const { return static_cast<CellKind>(word & 0xff); }
  std::size_t bytes() const { return word >> 8; }
  bool operator==(const CellHeader&) const = default;

  std::uint32_t word = 0;
};

/// A short message travels in the same line as the flag that announces it.
struct alignas(cache_line) Cell {
  static constexpr std::size_t inline_bytes = 40;

  /// Where a longer payload lies.
  struct Place {
    std::ptrdiff_t offset;  // from the start of the writer's region
    bool migrates = false;  // its slot is the reader's from now on
  };

  std::array<std::byte, inline_bytes> payload;  // or its Place
  Tag tag;
  CellHeader header;
  std::atomic<std::uint32_t> sequence;  // how many cells had been published, with this one

  bool is_inline() const { return header.bytes() <= inline_bytes; }
  Place place() const {
    Place place{};
    std::memcpy(&place, payload.data(), sizeof place);
    return place;
  }

  const std::byte* contents(const std::byte* writers_region) const {
    return is_inline() ? payload.data() : writers_region + place().offset;
  }
};
static_assert(sizeof(Cell) == cache_line);

/// The counters wrap around safely, because each cell gets a new sequence number on every lap.
/// Both ends start from the initial value of the consumer index.
inline constexpr std::uint32_t ring_cells = 64;
using Cells = std::array<Cell, ring_cells>;

/// Written by the reader. Two lines wide, because processors fetch lines in pairs.
struct alignas(2 * cache_line) ConsumerIndex {
  std::atomic<std::uint32_t> consumed;
  std::atomic<bool> congested;  // the reader holds too many unexpected messages
};

class RingWriter {
 public:
  RingWriter() = default;
  RingWriter(Cells& cells, const ConsumerIndex& consumer_index)
      : cells_(cells.data()), consumer_index_(&consumer_index), published_(consumed()) {}

  /// `fill(cell)` writes the payload. The caller makes sure that the reader has consumed this
  /// cell's last lap.
  void publish(Tag tag, CellHeader header, auto fill) {
    Cell& cell = cells_[published_ % ring_cells];
    const std::uint32_t sequence = ++published_;
    fill(cell);
    cell.tag = tag;
    cell.header = header;
    cell.sequence.store(sequence, std::memory_order_release);
  }

  void publish_place(Tag tag, CellHeader header, Cell::Place place) {
    publish(tag, header,
            [&](Cell& cell) { std::memcpy(cell.payload.data(), &place, sizeof place); });
  }

  std::uint32_t published() const { return published_; }
  std::uint32_t consumed() const {
    return consumer_index_->consumed.load(std::memory_order_acquire);
  }
  bool reader_is_congested() const {
    return consumer_index_->congested.load(std::memory_order_relaxed);
  }

 private:
  Cell* cells_ = nullptr;
  const ConsumerIndex* consumer_index_ = nullptr;
  std::uint32_t published_ = 0;
};

class RingReader {
 public:
  RingReader() = default;
  RingReader(const Cells& cells, ConsumerIndex& consumer_index)
      : cells_(cells.data()),
        consumer_index_(&consumer_index),
        consumed_(consumer_index.consumed.load(std::memory_order_relaxed)) {}

  std::uint32_t consumed() const { return consumed_; }

  /// The next cell, or null if it has not been published.
  const Cell* peek() const {
    const Cell& cell = cells_[consumed_ % ring_cells];
    return cell.sequence.load(std::memory_order_acquire) == consumed_ + 1 ? &cell : nullptr;
  }

  /// For a wait as short as a cache line takes to cross between cores, of which a pause instruction
  /// in this loop would be a good part.
  const Cell* peek_spinning(int looks) const {
    const Cell& cell = cells_[consumed_ % ring_cells];
    const std::uint32_t awaited = consumed_ + 1;
    while (cell.sequence.load(std::memory_order_acquire) != awaited) {
      if (--looks == 0) return nullptr;
    }
    return &cell;
  }

  /// Hands the cell back to the writer, with its slot unless that migrates.
  void consume() { consumer_index_->consumed.store(++consumed_, std::memory_order_release); }

  void set_congested(bool congested) {
    consumer_index_->congested.store(congested, std::memory_order_relaxed);
  }

 private:
  const Cell* cells_ = nullptr;
  ConsumerIndex* consumer_index_ = nullptr;
  std::uint32_t consumed_ = 0;
};

}  // namespace openhcoll::shm
