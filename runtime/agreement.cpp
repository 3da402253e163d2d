#include "runtime/agreement.hpp"

#include <algorithm>
#include <random>

#include "base/hash.hpp"
#include "hierarchy/machine.hpp"

namespace openhcoll {
namespace {

struct Greeting {
  std::uint64_t job;
  std::uint64_t settings_bytes;
  std::uint64_t adapter;
  bool says_off;
  bool vetoes;
};

struct Introduction {
  Place place;
  std::uint64_t machine_type;
  bool has_other_settings;
};

/// The lowest rank whose record has `flag` set, or -1.
template <typename Record>
int first_with(const std::vector<Record>& records, bool Record::* flag) {
  const auto found = std::ranges::find(records, true, flag);
  return found == records.end() ? -1 : static_cast<int>(found - records.begin());
}

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

}  // namespace

std::uint64_t random_word() {
  std::random_device source;
  return std::uint64_t{source()} << 32 | source();
}

std::optional<Agreement> agree(const Host& host) {
  SettingsSource mine = SettingsSource::from_environment();
  const bool says_off = main_switch(mine.variables) == false;
  if (host.rank() == 0 && !says_off) mine.read_tuning_file();
  std::string text = host.rank() == 0 ? mine.serialised() : "";

  const char* veto = host.table().veto;
  const std::vector greetings = host.allgather(
      Greeting{random_word(), text.size(), hash_of(host.name()), says_off, veto != nullptr});
  if (const int objector = first_with(greetings, &Greeting::says_off); objector >= 0) {
    if (host.rank() == objector && !std::ranges::all_of(greetings, &Greeting::says_off)) {
      say("HCOLL_ENABLE is off on rank " + std::to_string(objector) +
          " but not on all; the whole job runs without OpenHcoll");
    }
    return std::nullopt;
  }

  if (const int objector = first_with(greetings, &Greeting::vetoes); objector >= 0) {
    if (host.rank() == objector) {
      say("rank " + std::to_string(objector) + ": " + veto +
          "; the whole job runs without OpenHcoll");
    }
    return std::nullopt;
  }

  // Each adapter names communicators in its own way.
  const auto stranger = std::ranges::find_if(
      greetings, [&](const Greeting& one) { return one.adapter != greetings[0].adapter; });
  if (stranger != greetings.end()) {
    if (host.rank() == stranger - greetings.begin()) {
      say("rank " + std::to_string(host.rank()) + ": hooked through the adapter " + host.name() +
          ", unlike rank 0; the whole job runs without OpenHcoll");
    }
    return std::nullopt;
  }

  text.resize(greetings[0].settings_bytes);
  host.bcast(host.table().world, std::as_writable_bytes(std::span(text)));
  const SettingsSource agreed = SettingsSource::deserialised(text);
  const std::vector<std::string> differences = differing_options(mine.variables, agreed.variables);

  const Discovery found = discover();
  const std::vector introductions =
      host.allgather(Introduction{found.place, hash_of(found.machine_type), !differences.empty()});
  if (host.rank() == first_with(introductions, &Introduction::has_other_settings)) {
    say("rank " + std::to_string(host.rank()) + " differs from rank 0 in " + listed(differences) +
        "; the whole job uses rank 0's settings");
  }

  Agreement agreement{.job = greetings[0].job};
  JobFacts facts{host.size(), found.machine_type};
  for (const Introduction& one : introductions) {
    agreement.places.push_back(one.place);
    if (one.machine_type != introductions[0].machine_type) facts.machine_type.clear();
  }
  std::vector<std::string> warnings;
  agreement.settings = parse_settings(agreed, facts, warnings);
  if (host.rank() == 0) std::ranges::for_each(warnings, say);
  built_in_rules();  // parsed now, not within the first collective

  if (!agreement.settings.enable.value_or(host.table().on_by_default != 0)) return std::nullopt;
  return agreement;
}

}  // namespace openhcoll
