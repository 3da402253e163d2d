// To add an option: a field in Settings, a row here, then
//   hcoll-info --markdown > docs/options.md
#include <algorithm>
#include <limits>
#include <regex>

#include "base/text.hpp"
#include "hierarchy/machine.hpp"
#include "runtime/config/options.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/notation.hpp"

namespace openhcoll {
namespace {

using Value = std::string_view;

constexpr std::size_t largest_int = std::numeric_limits<int>::max();

[[noreturn]] void reject(const Variable& variable) {
  throw ConfigError("expected " + std::string(variable.option->type));
}

bool boolean(const Variable& variable, Value value) {
  const auto parsed = parse_boolean(value);
  if (!parsed) reject(variable);
  return *parsed;
}

int count(const Variable& variable, Value value, Range allowed) {
  const auto parsed = parse_count(value);
  if (!parsed || !allowed.contains(*parsed)) reject(variable);
  return static_cast<int>(*parsed);
}

std::size_t size(const Variable& variable, Value value, Range allowed = {}) {
  const auto parsed = parse_size(value);
  if (!parsed || !allowed.contains(*parsed)) reject(variable);
  return *parsed;
}

void set_virtual_nodes(const Variable& variable, Value value, Settings& settings) {
  VirtualNodes nodes;
  const std::vector<Value> items = split(value, ',');
  if (items.size() > 1) {
    for (const Value item : items) {
      nodes.node_of_rank.push_back(count(variable, item, {0, largest_int}));
    }
  } else if (parse_boolean(value) != false) {
    nodes.count = count(variable, value, {0, largest_int});
  }
  settings.virtual_nodes = std::move(nodes);
}

// The adapters have acted on it before any settings are read.
void check_adapter(const Variable& variable, Value value, Settings& /*settings*/) {
  const std::string name = lower_case(value);
  if (name != "auto" && std::ranges::count(adapter_names, name) == 0) reject(variable);
}

void set_statistics(const Variable& variable, Value value, Settings& settings) {
  const bool is_file = lower_case(value).ends_with(".json");
  settings.statistics_table = !is_file && boolean(variable, value);
  settings.statistics_file = is_file ? value : "";
}

void set_verbose(const Variable& variable, Value value, Settings& settings) {
  const auto on = parse_boolean(value);
  settings.verbose = on ? static_cast<int>(*on) : count(variable, value, {0, 2});
}

void set_timeout(const Variable& variable, Value value, Settings& settings) {
  const auto seconds = parse_boolean(value) == false ? 0.0 : parse_decimal(value);
  if (!seconds || (*seconds != 0 && *seconds < 0.001) || *seconds > 1e9) reject(variable);
  settings.timeout_seconds = *seconds;
}

void set_timeout_action(const Variable& variable, Value value, Settings& settings) {
  const std::string action = lower_case(value);
  if (action != "abort" && action != "wait") reject(variable);
  settings.timeout_aborts = action == "abort";
}

Value file_or_off(const Variable& variable, Value value) {
  const bool is_file = lower_case(value).ends_with(".json");
  if (!is_file && boolean(variable, value)) reject(variable);
  return is_file ? value : "";
}

std::size_t size_or_off(const Variable& variable, Value value) {
  const bool off = !parse_size(value) && parse_boolean(value) == false;
  return off ? Range::no_limit : size(variable, value);
}

void set_gpu_threshold(const Variable& variable, Value value, Settings& settings) {
  settings.gpu_threshold = size_or_off(variable, value);
}

void set_single_copy_threshold(const Variable& variable, Value value, Settings& settings) {
  settings.single_copy_threshold.reset();
  if (lower_case(value) == "auto") return;
  settings.single_copy_threshold = size_or_off(variable, value);
}

void set_dead_peer_grace(const Variable& variable, Value value, Settings& settings) {
  const bool off = !parse_count(value) && parse_boolean(value) == false;
  settings.dead_peer_grace =
      off ? std::nullopt : std::optional(count(variable, value, {0, largest_int}));
}

void set_network_devices(const Variable& /*variable*/, Value value, Settings& settings) {
  const std::vector<Value> devices = split(value, ',');
  settings.network_devices = joined(std::vector<std::string>(devices.begin(), devices.end()), ",");
}

/// Ranks take the CPUs in the list's order, repeats included, so hwloc gets one item at a time. It
/// would skip stray letters, and read a leading zero as octal.
void set_progress_cpus(const Variable& variable, Value value, Settings& settings) {
  const std::regex cpu_or_range(R"(0*(\d{1,4})(?: *(-) *0*(\d{1,4}))?)");
  const bool any = lower_case(value) == "any";
  std::vector<int> cpus;
  for (const Value item : any ? std::vector<Value>() : split(value, ',')) {
    std::match_results<Value::const_iterator> parts;
    if (!std::regex_match(item.begin(), item.end(), parts, cpu_or_range)) reject(variable);
    const std::vector<int> more = cpus_in(parts.format("$1$2$3"));
    if (more.empty()) reject(variable);
    cpus.insert(cpus.end(), more.begin(), more.end());
  }
  settings.progress_cpus = std::move(cpus);
  settings.progress_on_any_cpu = any;
}

// Collectives are enabled by default and no variable enables one again, so "off" always wins.
void switch_off_unless(bool wanted, Kind kind, Form form, Settings& settings) {
  if (!wanted) settings.takes[kind][form] = false;
}

void switch_nonblocking(const Variable& variable, Value value, Settings& settings) {
  const bool wanted = boolean(variable, value);
  for (const Kind kind : all_kinds)
    switch_off_unless(wanted, kind, OPENHCOLL_NONBLOCKING, settings);
}

template <Topic About>
void add_rules(const Variable& variable, Value value, Settings& settings) {
  parse_picks(value, {.kind = variable.kind, .topic = About, .origin = variable.name},
              settings.rules);
}

void set_subgroups(const Variable& variable, Value value, Settings& settings) {
  bool flat = true;
  bool below_node = false;
  for (const Value item : split(value, ',')) {
    const std::string level = lower_case(item);
    const bool is_network = level == "p2p" || level == "ibnet";
    if (!is_network && !level.starts_with("basesm")) reject(variable);
    flat = flat && is_network;
    below_node = below_node || (!is_network && level != "basesmuma");
  }
  settings.levels_below_node = below_node;
  if (!flat) return;
  for (const Kind kind : all_kinds) {
    parse_picks("flat", {.kind = kind, .topic = Topic::alg, .origin = variable.name},
                settings.rules);
  }
}

using enum Option::Group;

constexpr std::string_view yes_or_no = "1/0, y/n, yes/no, on/off or true/false";
constexpr std::string_view algorithms = "an algorithm, or several with byte ranges";

constexpr Option ignored(std::string_view name, std::string_view help) {
  return {.group = no_effect, .name = name, .help = help};
}

constexpr std::array table{
    Option{general, main_switch_name, "1/0, y/n, yes/no, on/off, true/false or auto", "",
           "The main switch, which `hcoll-run` turns on unless it is off. 0 on any rank leaves the "
           "whole job to the host MPI. `auto` is for a whole site: it is on, except for the "
           "programs that the site "
           "file leaves alone, and for jobs with `--mca coll_hcoll_enable 0`.",
           [](auto& v, Value value, Settings& s) {
             s.enable = lower_case(value) == "auto" || boolean(v, value);
           }},
    Option{general, site_file_name, "a path, or off", "",
           "The site file, with defaults and programs to leave alone. If unset, it is "
           "`etc/openhcoll.toml` in the "
           "installed tree, or `/etc/openhcoll.toml` for a tree in `/usr`.",
           [](auto& /*v*/, Value /*value*/, Settings& /*s*/) {}},
    Option{general, "HCOLL_ENABLE_<OP>", yes_or_no, "1",
           "0 leaves one form of one collective to the host MPI: `BCAST`, `IBCAST` and "
           "`BCAST_INIT` are three switches.",
           [](auto& v, Value value, Settings& s) {
             switch_off_unless(boolean(v, value), v.kind, v.form, s);
           },
           true},
    Option{general, adapter_switch_name, "auto, ompi, pmpi or hcoll", "auto",
           "The only way to hook in that may be used: the Open MPI component, the preload layer or "
           "libhcoll. `auto` takes the first of these that is there.",
           check_adapter},
    Option{general, "HCOLL_MIN_RANKS", "a count", "1",
           "Communicators with fewer ranks are left to the host MPI.",
           [](auto& v, Value value, Settings& s) {
             s.smallest_communicator = count(v, value, {0, largest_int});
           }},
    Option{general, virtual_nodes_name, "a count, or a node for each rank such as 0,1,1,0", "0",
           "Splits each machine into nodes that talk through UCX, for tests and demos. 0 splits "
           "nothing.",
           set_virtual_nodes},
    Option{general, "HCOLL_STATS", "1/0, y/n, yes/no, on/off, true/false or FILE.json", "0",
           "At exit, reports which calls were taken and which algorithms ran: as a table on "
           "stderr, or in the file. In a file's name, `%j` is the job's id, `%p` the program and "
           "`%r` a random word.",
           set_statistics},
    Option{general, "HCOLL_VERBOSE", "0, 1, 2 or a boolean such as on", "0",
           "1 prints the hierarchy, the transports and any unknown `HCOLL_*` names at start. 2 "
           "also prints each plan when it is first used.",
           set_verbose},

    Option{diagnosis, "HCOLL_TIMEOUT", "seconds from 0.001 up, such as 300 or 0.5, or off", "off",
           "A collective in which nothing has moved for this long reports the call, the "
           "communicator, and the ranks and hosts that it waits for.",
           set_timeout},
    Option{diagnosis, "HCOLL_TIMEOUT_ACTION", "abort or wait", "abort", "What follows that report.",
           set_timeout_action},
    Option{diagnosis, "HCOLL_CHECK", yes_or_no, "0",
           "Ranks that disagree on the collective, root, op or size get an error that names them "
           "and both values.",
           [](auto& v, Value value, Settings& s) { s.check = boolean(v, value); }},
    Option{diagnosis, "HCOLL_PROFILE", yes_or_no, "0",
           "The report at exit adds the time per collective and size, the time spent waiting for "
           "late ranks, and which ranks those were.",
           [](auto& v, Value value, Settings& s) { s.profile = boolean(v, value); }},
    Option{diagnosis, "HCOLL_TRACE", "FILE.json, or off", "off",
           "As `HCOLL_PROFILE=1`, and writes each rank's calls to a file that Perfetto opens.",
           [](auto& v, Value value, Settings& s) { s.trace_file = file_or_off(v, value); }},
    Option{diagnosis, "HCOLL_RECORD", "FILE.json, or off", "off",
           "Leaves all calls to the host MPI, and records them for `hcoll-advise` and "
           "`hcoll-tune`. `hcoll-run --advise` sets it.",
           [](auto& v, Value value, Settings& s) { s.recording_file = file_or_off(v, value); }},
    Option{diagnosis, "HCOLL_REPRODUCIBLE", yes_or_no, "0",
           "For a given number of ranks, floating-point reductions have the same bits whatever the "
           "placement, the other options or the vector's length.",
           [](auto& v, Value value, Settings& s) { s.reproducible = boolean(v, value); }},

    Option{transport, "HCOLL_SHM_SLOTS", "a count from 2 to 4096, or auto", "auto",
           "Slots of shared memory through which each rank sends to the others on its node. `auto` "
           "is from 24 to 32, by the node's ranks.",
           [](auto& v, Value value, Settings& s) {
             s.slot_count = lower_case(value) == "auto" ? std::nullopt
                                                        : std::optional(count(v, value, {2, 4096}));
           }},
    Option{transport, "HCOLL_SHM_SLOT_SIZE", "a size from 4K to 4M", "64K",
           "Bytes in one slot. A longer message takes several.",
           [](auto& v, Value value, Settings& s) {
             s.slot_bytes = size(v, value, {4 * kib, 4 * mib});
           }},
    Option{transport, "HCOLL_SHM_PER_RANK", "a size of at least 64K", "8M",
           "The most shared memory that a node takes for each of its ranks. Slots get fewer and "
           "shorter until they fit.",
           [](auto& v, Value value, Settings& s) {
             s.shared_bytes_per_rank = size(v, value, {64 * kib, Range::no_limit});
           }},
    Option{transport, "HCOLL_SINGLE_COPY_THRESHOLD", "a size such as 64K, auto or off", "auto",
           "From this size up, a rank may read a message straight from its sender's memory, where "
           "the kernel allows it. `auto` goes by the processor's caches and the node's ranks.",
           set_single_copy_threshold},
    Option{
        transport, "HCOLL_SHARED_HEAP", yes_or_no, "0",
        "1 takes the program's large allocations from memory that the node's other ranks can "
        "map, so that long messages are copied once and without the kernel. It needs `hcoll-run`.",
        [](auto& v, Value value, Settings& s) { s.shared_heap = boolean(v, value); }},
    Option{transport, "HCOLL_STREAMING_STORES", "auto, 0 or 1", "auto",
           "1 writes slots past the caches, which is faster between cores that share none. `auto` "
           "keeps timing both ways. Only x86-64 can.",
           [](auto& v, Value value, Settings& s) {
             s.streaming_stores.reset();
             if (lower_case(value) != "auto") s.streaming_stores = boolean(v, value);
           }},
    Option{transport, "HCOLL_NETWORK", "auto, ucx or host", "auto",
           "What carries the messages between nodes: UCX, or the host MPI's own point-to-point. "
           "`auto` takes the host's where UCX fails or cannot drive the fabric.",
           [](auto& v, Value value, Settings& s) {
             const std::string name = lower_case(value);
             if (name != "auto" && name != "ucx" && name != "host") reject(v);
             s.network = name == "auto" ? "" : name;
           }},
    Option{
        transport, "HCOLL_TOPOLOGY_FILE", "a path, or off", "",
        "A file with the switches above each node. If unset, Slurm's `SLURM_TOPOLOGY_ADDR` gives "
        "them. Only rank 0 needs to be able to read it.",
        [](auto& /*v*/, Value value, Settings& s) {
          s.uses_switches = parse_boolean(value) != false;
          s.topology_file = s.uses_switches ? value : "";
        }},
    Option{transport, "HCOLL_ENABLE_MCAST_ALL", yes_or_no, "0",
           "1 sends bcasts and short scatters between nodes as IP multicast.",
           [](auto& v, Value value, Settings& s) { s.multicast = boolean(v, value); }},
    Option{transport, "HCOLL_MCAST_NP", "a count", "2", "The fewest nodes for which it does so.",
           [](auto& v, Value value, Settings& s) {
             s.least_multicast_nodes = count(v, value, {0, largest_int});
           }},
    Option{transport, "HCOLL_MCAST_INTERFACE", "an IP interface such as ib0", "",
           "The interface for multicast. If unset, it is one that `UCX_NET_DEVICES` names, or else "
           "the first over InfiniBand, or else the first.",
           [](auto& /*v*/, Value value, Settings& s) { s.multicast_interface = value; }},
    Option{
        transport, "HCOLL_ENABLE_SHARP", "0 to 4, or a boolean such as on", "0",
        "From 1 up, UCC is loaded, and gets short barriers and allreduces between nodes if it has "
        "SHARP. From 2 up, a line says so if it has none. 4 adds bcast and reduce.",
        [](auto& v, Value value, Settings& s) {
          const auto on = parse_boolean(value);
          s.sharp = on ? static_cast<int>(*on) : count(v, value, {0, 4});
        }},
    Option{transport, "HCOLL_SHARP_NP", "a count", "4", "The fewest nodes of such a call.",
           [](auto& v, Value value, Settings& s) {
             s.least_sharp_nodes = count(v, value, {0, largest_int});
           }},
    Option{transport, "HCOLL_ALLREDUCE_SHARP_MAX", "a size", "256",
           "The most bytes of such a call.",
           [](auto& v, Value value, Settings& s) { s.longest_sharp_call = size(v, value); }},
    Option{transport, "HCOLL_RENDEZVOUS_THRESHOLD", "a size such as 256K, or auto", "auto",
           "From this size up, a message between nodes waits for its receiver instead of being "
           "sent eagerly. `auto` and 0 leave it to the transport.",
           [](auto& v, Value value, Settings& s) {
             s.rendezvous_threshold = lower_case(value) == "auto" ? 0 : size(v, value);
           }},
    Option{transport, "HCOLL_SPINS", "a count", "200",
           "How long a waiting rank polls before each yield of its core, in units of 100 ns. "
           "Ranks yield at once if they share cores, or if their MPI yields when it is idle.",
           [](auto& v, Value value, Settings& s) {
             s.spins_before_yield = count(v, value, {0, largest_int});
           }},
    Option{transport, "HCOLL_PROGRESS_THREAD", yes_or_no, "0",
           "1 runs nonblocking and persistent collectives on a thread, so that they finish while "
           "the program makes no MPI call.",
           [](auto& v, Value value, Settings& s) { s.progress_thread = boolean(v, value); }},
    Option{transport, "HCOLL_PROGRESS_CPUS", "a list of CPUs such as 3,7 or 60-63, or any", "",
           "Where that thread runs. The ranks of a machine take one CPU each from the list, in "
           "turn. If unset, the thread shares its rank's binding.",
           set_progress_cpus},
    Option{transport, "HCOLL_GPU_THRESHOLD", "a size, or off", "128K",
           "From this size on, calls on GPU buffers are left to an MPI that is GPU-aware.",
           set_gpu_threshold},
    Option{transport, "HCOLL_DEAD_PEER_GRACE", "a count of seconds, or off", "5",
           "When a rank dies, the launcher has this long to end the job before the other ranks end "
           "themselves. `off` leaves it to the launcher.",
           set_dead_peer_grace},

    Option{
        selection, "HCOLL_<OP>_ALG",
        "two_level, two_level_ALGORITHM, flat, host or an algorithm; or several with byte ranges",
        "",
        "The composition. An algorithm's name forces it on the whole communicator, and `host` "
        "leaves the call to the host MPI.",
        add_rules<Topic::alg>},
    Option{selection, "HCOLL_<OP>_INTER", algorithms, "", "The algorithm between nodes.",
           add_rules<Topic::inter>},
    Option{selection, "HCOLL_<OP>_INTRA", algorithms, "", "The algorithm inside a node.",
           add_rules<Topic::intra>},
    Option{selection, tuning_file_name, "a path", "",
           "A file of rules. Only rank 0 needs to be able to read it.",
           [](auto& /*v*/, Value value, Settings& s) { s.tuning_file = value; }},

    Option{legacy, "HCOLL_ML_DISABLE_<OP>", yes_or_no, "0", "1 means `HCOLL_ENABLE_<OP>=0`.",
           [](auto& v, Value value, Settings& s) {
             switch_off_unless(!boolean(v, value), v.kind, v.form, s);
           },
           true},
    Option{legacy, "HCOLL_ENABLE_NBC", yes_or_no, "1",
           "0 leaves all nonblocking collectives to the host MPI.", switch_nonblocking},
    Option{legacy, network_devices_name, "devices as UCX names them, such as mlx5_0:1", "",
           "The network devices that OpenHcoll uses. Each rank may name its own. If unset, "
           "`UCX_NET_DEVICES` decides, or else each rank takes a card that is near it.",
           set_network_devices},
    Option{
        legacy, "HCOLL_SBGP", "a list of basesmsocket, basesmuma, p2p and ibnet",
        "basesmsocket,basesmuma,p2p",
        "The levels of the hierarchy. Without `basesmsocket`, packages, NUMA nodes and L3 caches "
        "are not told apart. `p2p` alone also means `HCOLL_<OP>_ALG=flat` for every collective "
        "that has no such variable. `ibnet` means the same as `p2p`.",
        set_subgroups},

    ignored("HCOLL_*MCAST*", "Any other than the three above, such as `HCOLL_ENABLE_MCAST`."),
    ignored("HCOLL_*SHARP*", "Any other than the three above. UCC has its own `UCC_TL_SHARP_*`."),
    ignored("HCOLL_BCOL", "The transports are shared memory inside a node and UCX between nodes."),
    ignored("HCOLL_BCOL_UCX_P2P_PRECONNECT_NP", "Connections are made on first use."),
    ignored("HCOLL_RCACHE", "UCX registers memory."),
    ignored("HCOLL_CONTEXT_CACHE_ENABLE", "Contexts are cheap to make, and are not cached."),
    ignored("HCOLL_GPU_ENABLE", "Buffers on a GPU are always recognised."),
    ignored("HCOLL_ALLREDUCE_ZCOPY_TUNE", "Nothing retunes itself while a job runs."),
    ignored("HCOLL_ML_BUFFER_SIZE", "See `HCOLL_SHM_SLOT_SIZE`."),
};

}  // namespace

std::span<const Option> all_options() { return table; }

}  // namespace openhcoll
