#include "hierarchy/job_map.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <sstream>
#include <unordered_map>

#include "base/text.hpp"

namespace openhcoll {
namespace {

struct Machine {
  std::int64_t processes = 0;
  std::int64_t processes_placed = 0;
  int first_cpu = 0;
  int last_cpu = 0;
  std::set<std::array<int, 3>> bindings;

  /// An upper bound, and exact if any two bindings are the same or disjoint.
  int cpus() const {
    int sum = 0;
    for (const auto& [first, last, count] : bindings) sum += count;
    return std::min(sum, last_cpu - first_cpu + 1);
  }
};

std::unordered_map<std::uint64_t, Machine> survey(std::span<const Place> places) {
  std::unordered_map<std::uint64_t, Machine> machines;
  for (const Place& place : places) {
    Machine& machine = machines[place.machine];
    const bool is_first = machine.processes++ == 0;
    machine.first_cpu = is_first ? place.first_cpu : std::min(machine.first_cpu, place.first_cpu);
    machine.bindings.insert({place.first_cpu, place.last_cpu, place.cpu_count});
    machine.last_cpu = std::max(machine.last_cpu, place.last_cpu);
  }
  return machines;
}

std::string describe(const Place& place) {
  std::ostringstream text;
  if (place.cpu_count == 1) {
    text << "CPU " << place.first_cpu;
  } else {
    text << place.cpu_count << " CPUs in " << place.first_cpu << "-" << place.last_cpu;
  }
  if (place.numa_node != Place::unknown) text << ", NUMA node " << place.numa_node;
  if (place.package != Place::unknown) text << ", package " << place.package;
  return text.str();
}

}  // namespace

std::vector<int> assign_nodes(std::span<const Place> places, int parts_per_machine,
                              std::span<const int> part_of_process) {
  std::unordered_map<std::uint64_t, Machine> machines = survey(places);
  std::map<std::pair<std::uint64_t, std::int64_t>, int> numbers;
  std::vector<int> node_of_process(places.size());
  for (std::size_t process = 0; process < places.size(); ++process) {
    Machine& machine = machines[places[process].machine];
    const std::int64_t part =
        part_of_process.empty()
            ? machine.processes_placed++ * std::max(parts_per_machine, 1) / machine.processes
            : part_of_process[process];
    const int next_number = static_cast<int>(numbers.size());
    node_of_process[process] =
        numbers.try_emplace({places[process].machine, part}, next_number).first->second;
  }
  return node_of_process;
}

bool cores_are_shared(std::span<const Place> places) {
  return std::ranges::any_of(survey(places), [](const auto& entry) {
    return entry.second.processes > entry.second.cpus();
  });
}

std::string describe_hierarchy(const Layout& world, std::span<const Place> places) {
  std::ostringstream text;
  text << counted(world.size(), "rank") << " on " << counted(world.node_count(), "node") << "\n";
  for (int node = 0; node < world.node_count(); ++node) {
    const std::span<const int> ranks = world.ranks_on(node);
    const bool last_node = node + 1 == world.node_count();
    text << (last_node ? "`-- " : "|-- ") << "node " << node << " ("
         << places[ranks.front()].host_name.data() << "): " << counted(world.size_of(node), "rank")
         << "\n";
    for (const int rank : ranks) {
      text << (last_node ? "    " : "|   ") << (rank == ranks.back() ? "`-- " : "|-- ") << "rank "
           << rank << (rank == ranks.front() ? " (leader)" : "") << ": " << describe(places[rank])
           << "\n";
    }
  }
  return text.str();
}

}  // namespace openhcoll
