#include "algos/node/catalogue.hpp"

#include <array>

namespace openhcoll::node {
namespace {

constexpr Parameters in_segments{.segment = 32 * kib};

constexpr std::array catalogue{
    Algorithm{.family = Family::barrier,
              .name = "exchange",
              .run = exchange_barrier,
              .summary = "everyone signals everyone",
              .cost = "1 round; p-1 signals",
              .has_direct_form = true},
    Algorithm{.family = Family::bcast,
              .name = "multicast",
              .run = multicast_bcast,
              .summary = "the root writes once and everyone reads",
              .cost = "1 round; m written, m read by each",
              .has_direct_form = true},
    Algorithm{.family = Family::allgather,
              .name = "multicast",
              .run = multicast_allgather,
              .summary = "everyone writes its block once and reads all others",
              .cost = "1 round; b written, (p-1)b read",
              .needs = {.sizes = BlockSizes::known},
              .has_direct_form = true},
    Algorithm{.family = Family::allreduce,
              .name = "exchange",
              .run = exchange_allreduce,
              .summary = "everyone writes its input once and combines all inputs",
              .cost = "1 round; m written, (p-1)m combined",
              .defaults = in_segments,
              .has_direct_form = true},
    Algorithm{.family = Family::scan,
              .name = "exchange",
              .run = exchange_scan,
              .summary = "everyone writes its input once and combines those below it",
              .cost = "1 round; m written, up to (p-1)m combined",
              .defaults = in_segments,
              .has_direct_form = true},
    Algorithm{.family = Family::reduce_scatter,
              .name = "sliced",
              .run = sliced_reduce_scatter,
              .summary = "each rank combines its own block from everyone's input",
              .cost = "1 round; m(p-1)/p written and combined",
              .needs = {.sizes = BlockSizes::known},
              .defaults = in_segments,
              .has_direct_form = true},
    Algorithm{.family = Family::reduce,
              .name = "sliced",
              .run = sliced_reduce,
              .summary = "each rank combines one slice and sends it to the root",
              .cost = "2 rounds; m written, m(p-1)/p combined",
              .defaults = in_segments},
    Algorithm{.family = Family::allreduce,
              .name = "sliced",
              .run = sliced_allreduce,
              .summary = "each rank combines one slice and multicasts it",
              .cost = "2 rounds; m written, m(p-1)/p combined and read",
              .defaults = in_segments},
};

}  // namespace

std::span<const Algorithm> algorithms() { return catalogue; }

}  // namespace openhcoll::node
