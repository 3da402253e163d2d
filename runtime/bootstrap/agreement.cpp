#include "runtime/bootstrap/agreement.hpp"

#include <algorithm>
#include <random>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "hierarchy/job_map.hpp"
#include "hierarchy/machine.hpp"
#include "runtime/config/options.hpp"

namespace openhcoll {
namespace {

/// So that no table of the wire-up exceeds 2 GiB, which is all that an MPI's int can count.
constexpr int most_ranks = 1 << 24;

/// Keeps its size in every release, so that ranks of different releases can detect the mismatch.
struct Handshake {
  std::uint64_t release;
  std::uint64_t job;
  std::uint64_t settings_bytes;
  std::uint64_t adapter;
  bool sets_switch;
  bool says_off;
  bool declines;
};

struct ProcessInfo {
  Locality locality;
  std::uint64_t machine_type;
  bool has_other_settings;
  bool lacks_topology;
};

static_assert(sizeof(ProcessInfo) * most_ranks < std::size_t{2} << 30);

/// The lowest rank whose record has the property, or -1.
int first_with(const auto& records, auto property) {
  const auto found = std::ranges::find_if(records, property);
  return found == records.end() ? -1 : static_cast<int>(found - records.begin());
}

/// Whether the job goes on without OpenHcoll. If that may surprise the user, one rank says why.
bool is_declined(const Host& host, const std::vector<Handshake>& handshakes, const char* veto) {
  const auto declined_by = [&](int declining_rank, const std::string& why) {
    if (host.rank() == declining_rank) log_line(why + "; the whole job runs without OpenHcoll");
    return declining_rank >= 0;
  };
  const bool nobody_asks =
      host.table().on_by_default == 0 && std::ranges::none_of(handshakes, &Handshake::sets_switch);
  if (nobody_asks || std::ranges::all_of(handshakes, &Handshake::says_off)) return true;

  const std::string me = "rank " + std::to_string(host.rank());
  const auto unlike_rank_0 = [&](std::uint64_t Handshake::* field) {
    return [&, field](const Handshake& one) { return one.*field != handshakes[0].*field; };
  };
  return declined_by(first_with(handshakes, &Handshake::says_off),
                     "HCOLL_ENABLE is off on " + me + " but not on all") ||
         declined_by(first_with(handshakes, &Handshake::declines),
                     me + ": " + (veto != nullptr ? veto : "")) ||
         declined_by(first_with(handshakes, unlike_rank_0(&Handshake::release)),
                     me + " has version " OPENHCOLL_VERSION " and rank 0 another") ||
         // Each adapter names communicators in its own way.
         declined_by(first_with(handshakes, unlike_rank_0(&Handshake::adapter)),
                     me + ": hooked through the adapter " + host.name() + ", unlike rank 0");
}

/// Rank 0's settings, but for the network devices: they differ from node to node, and a script may
/// give each rank the card that is nearest to it.
SettingsSource settings_for_me(const std::string& rank_0s, const Variables& mine) {
  SettingsSource agreed = SettingsSource::deserialised(rank_0s);
  const std::string_view devices = value_of(mine, network_devices_name);
  if (!devices.empty()) agreed.variables[std::string(network_devices_name)] = devices;
  return agreed;
}

}  // namespace

std::uint64_t random_word() {
  std::random_device source;
  return std::uint64_t{source()} << 32 | source();
}

std::optional<Agreement> agree(const Host& host) {
  SettingsSource mine = SettingsSource::from_environment();
  const bool says_off = main_switch(mine) == false;
  if (host.size() > most_ranks) {
    if (host.rank() == 0 && main_switch(mine).value_or(host.table().on_by_default != 0)) {
      log_line(std::to_string(host.size()) + " ranks are more than the limit of " +
               std::to_string(most_ranks) + "; the whole job runs without OpenHcoll");
    }
    return std::nullopt;
  }
  if (host.rank() == 0 && !says_off) mine.read_tuning_file();
  // A site file that cannot be read may be one that leaves this program alone.
  const bool depends_on_site_file = is_on_by_site(mine.variables);
  const char* veto = depends_on_site_file && !mine.site_file_error.empty()
                         ? mine.site_file_error.c_str()
                         : host.table().veto;
  std::string text = host.rank() == 0 ? mine.serialised() : "";

  const std::vector handshakes =
      host.allgather(Handshake{.release = hash_of(OPENHCOLL_VERSION),
                               .job = random_word(),
                               .settings_bytes = text.size(),
                               .adapter = hash_of(host.name()),
                               .sets_switch = !value_of(mine.variables, main_switch_name).empty(),
                               .says_off = says_off,
                               .declines = veto != nullptr});
  if (is_declined(host, handshakes, veto)) return std::nullopt;

  text.resize(handshakes[0].settings_bytes);
  host.bcast(host.table().world, std::as_writable_bytes(std::span(text)));
  const SettingsSource agreed = settings_for_me(text, mine.variables);
  const std::vector<std::string> differences = differing_options(mine.variables, agreed.variables);

  const Discovery found = discover();
  const std::vector process_infos = host.allgather(ProcessInfo{
      found.locality, hash_of(found.machine_type), !differences.empty(), !found.has_topology});
  if (host.rank() == first_with(process_infos, &ProcessInfo::has_other_settings)) {
    log_line("rank " + std::to_string(host.rank()) + " differs from rank 0 in " +
             joined(differences) + "; the whole job uses rank 0's settings");
  }

  Agreement agreement{.job = handshakes[0].job, .cpu = found.cpu};
  agreement.localities =
      Localities(host.size(), [&](int rank) { return process_infos[rank].locality; });
  agreement.conditions = {.shared_cores = cores_are_shared(agreement.localities)};
  JobFacts facts{host.size(), found.machine_type};
  for (const ProcessInfo& one : process_infos) {
    if (one.machine_type != process_infos[0].machine_type) facts.machine_type.clear();
  }
  std::vector<std::string> warnings;
  if (!mine.site_file_error.empty())
    warnings.push_back("the site file is ignored: " + mine.site_file_error);
  agreement.settings = parse_settings(agreed, facts, warnings);
  if (host.rank() == 0) std::ranges::for_each(warnings, log_line);
  built_in_rules();  // parsed now, not within the first collective

  if (!agreement.settings.enable.value_or(host.table().on_by_default != 0)) return std::nullopt;
  if (host.rank() == first_with(process_infos, &ProcessInfo::lacks_topology)) {
    log_line(
        "rank " + std::to_string(host.rank()) +
        ": hwloc cannot read the machine's topology; shared memory is placed without regard to "
        "NUMA nodes");
  }
  return agreement;
}

}  // namespace openhcoll
