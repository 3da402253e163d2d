#include "hierarchy/levels.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace openhcoll {
namespace {

/// Whether no `inner` object has seats in two `outer` ones.
bool lies_within(int Seat::* inner, int Seat::* outer, std::span<const Seat> seats) {
  std::map<int, int> outer_of;
  return std::ranges::all_of(seats, [&](const Seat& seat) {
    return seat.*inner == Seat::unknown || seat.*outer == Seat::unknown ||
           outer_of.try_emplace(seat.*inner, seat.*outer).first->second == seat.*outer;
  });
}

std::vector<Seat> seats_of(const Places* places, std::span<const int> processes) {
  std::vector<Seat> seats;
  if (places == nullptr) return seats;
  for (const int process : processes) seats.push_back(places->seat_of(process));
  return seats;
}

}  // namespace

Levels::Levels(std::vector<Seat> seats) : seats_(std::move(seats)) {
  // In the usual order, which settles a tie.
  constexpr std::array candidates{Level{"package", &Seat::package},
                                  Level{"NUMA node", &Seat::numa_node},
                                  Level{"L3 cache", &Seat::l3_cache}};
  std::multimap<std::ptrdiff_t, Level> by_depth;
  for (const Level& level : candidates) {
    const auto encloses_it = [&](const Level& other) {
      return lies_within(level.object, other.object, seats_);
    };
    by_depth.emplace(std::ranges::count_if(candidates, encloses_it), level);
  }

  std::vector<int> group_of(seats_.size(), 0);
  for (const auto& [depth, level] : by_depth) {
    std::map<std::pair<int, int>, int> numbers;
    std::vector<int> finer = group_of;
    for (std::size_t rank = 0; rank < seats_.size(); ++rank) {
      const std::pair group{group_of[rank], seats_[rank].*level.object};
      finer[rank] = numbers.try_emplace(group, static_cast<int>(numbers.size())).first->second;
    }
    if (finer == group_of || numbers.size() == seats_.size()) continue;
    group_of = std::move(finer);
    levels_.push_back(level);
  }
}

Levels::Levels(const Places* places, std::span<const int> processes)
    : Levels(seats_of(places, processes)) {}

std::vector<Levels::Ranks> Levels::split(int level, std::span<const int> ranks,
                                         bool in_runs) const {
  std::vector<Ranks> groups;
  for (const int rank : ranks) {
    const auto first = in_runs && !groups.empty() ? groups.end() - 1 : groups.begin();
    const auto group = std::find_if(first, groups.end(), [&](const Ranks& members) {
      return object_of(level, members.front()) == object_of(level, rank);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(rank);
  }
  return groups;
}

std::string Levels::summary() const {
  std::vector<std::string> parts;
  parts.reserve(levels_.size());
  for (const Level& level : levels_) {
    std::set<int> objects;
    for (const Seat& seat : seats_) objects.insert(seat.*level.object);
    objects.erase(Seat::unknown);
    parts.push_back(counted(std::ssize(objects), std::string(level.name)));
  }
  return parts.empty() ? "none" : joined(parts);
}

}  // namespace openhcoll
