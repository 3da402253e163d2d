#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "algos/collective.hpp"
#include "runtime/config/rules/rules.hpp"

namespace openhcoll {

/// HCOLL_VIRTUAL_NODES. With neither field set, a node is a machine.
struct VirtualNodes {
  int count = 0;                  // each machine's ranks are split into this many runs
  std::vector<int> node_of_rank;  // or: the part of its machine that each world rank is in

  bool operator==(const VirtualNodes&) const = default;
};

/// What the HCOLL_* variables say. The option table holds the defaults.
struct Settings {
  std::optional<bool> enable;  // empty unless HCOLL_ENABLE is set and valid
  std::array<std::array<bool, all_forms.size()>, kind_count> takes{};  // by kind, then form
  int smallest_communicator = 0;
  std::size_t gpu_threshold = 0;  // the largest value leaves no call to a GPU-aware host
  VirtualNodes virtual_nodes;
  bool levels_below_node = false;

  std::string program;            // rank 0's
  std::string job_id;             // the scheduler's; may be empty
  bool statistics_table = false;  // on stderr
  std::string statistics_file;    // as JSON
  int verbose = 0;

  double timeout_seconds = 0;  // 0 for none
  bool timeout_aborts = false;
  bool check = false;
  bool profile = false;
  std::string trace_file;
  std::string recording_file;
  bool reproducible = false;

  std::optional<int> slot_count;
  std::size_t slot_bytes = 0;
  std::size_t shared_bytes_per_rank = 0;
  std::optional<std::size_t> single_copy_threshold;  // the largest value switches them off
  bool shared_heap = false;
  std::optional<bool> streaming_stores;
  std::size_t rendezvous_threshold = 0;  // 0 leaves it to the transport
  int spins_before_yield = 0;
  std::optional<int> dead_peer_grace;  // in seconds; empty without a failure detector
  std::string network_devices;         // for our own UCX context; empty for all

  std::string network;  // the only one to try, in lower case; or empty
  bool uses_switches = true;
  std::string topology_file;  // if empty, Slurm tells the switches

  bool multicast = false;
  int least_multicast_nodes = 0;
  std::string multicast_interface;
  int sharp = 0;  // as HCOLL_ENABLE_SHARP
  int least_sharp_nodes = 0;
  std::size_t longest_sharp_call = 0;

  bool progress_thread = false;
  std::vector<int> progress_cpus;    // assigned in turn to a machine's ranks; may be empty
  bool progress_on_any_cpu = false;  // in place of the list

  std::string tuning_file;
  Rules rules;  // from the variables, then from the tuning file

  bool operator==(const Settings&) const = default;
};

/// Names and values, as found in the environment.
using Variables = std::map<std::string, std::string>;

/// Everything that settings are made from, in a form that rank 0 can send to the others.
struct SettingsSource {
  Variables variables;
  std::string tuning_file_text;
  std::string tuning_file_error;  // why the file that the variables name could not be read
  Variables origins;              // "file:line" for those that come from the site file
  std::string program;
  std::string job_id;

  // These are not sent.
  std::string site_file;        // empty if there is none
  std::string site_file_error;  // why it is ignored
  bool is_left_alone = false;   // this program, by that file
  bool has_old_opt_out = false;

  /// The HCOLL_* variables of this process, and the site file's defaults for the others.
  static SettingsSource from_environment();
  void read_site_file();
  void read_tuning_file();

  std::string serialised() const;
  static SettingsSource deserialised(const std::string& bytes);
};

struct JobFacts {
  int world_size = 1;        // 0 outside a job
  std::string machine_type;  // chooses the tuning file's section; empty in a mixed job
};

/// Never fails: each bad value adds one line to `warnings`, and the default is used.
Settings parse_settings(const SettingsSource& source, const JobFacts& job,
                        std::vector<std::string>& warnings);

/// Whether HCOLL_ENABLE is `auto`.
bool is_on_by_site(const Variables& variables);
/// Only HCOLL_ENABLE, which any rank can turn off for the whole job.
std::optional<bool> main_switch(const SettingsSource& source);

/// The options whose values differ in meaning between two ranks. Unknown names are left out.
std::vector<std::string> differing_options(const Variables& mine, const Variables& theirs);

}  // namespace openhcoll
