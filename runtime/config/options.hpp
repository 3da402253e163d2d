// The option table, which feeds parsing, hcoll-info and docs/options.md.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "runtime/config/settings.hpp"

namespace openhcoll {

struct Variable;

/// One row of the table. A name with <OP> stands for a variable per collective, and one with * for
/// any that it matches.
struct Option {
  enum class Group { general, diagnosis, transport, selection, legacy, no_effect };

  Group group;
  std::string_view name;
  std::string_view type;           // completes "expected ..."
  std::string_view default_value;  // empty for none
  std::string_view help;

  /// Given a trimmed value. Throws ConfigError, and then leaves the settings alone.
  void (*apply)(const Variable& variable, std::string_view value, Settings& settings) = nullptr;
  bool per_form = false;  // <OP> is also IBCAST and BCAST_INIT
};

/// An option that has an effect, with its <OP> filled in.
struct Variable {
  std::string name;
  const Option* option;
  Kind kind = OPENHCOLL_BARRIER;
  Form form = OPENHCOLL_BLOCKING;
};

inline constexpr std::string_view variable_prefix = "HCOLL_";
inline constexpr std::string_view main_switch_name = "HCOLL_ENABLE";
inline constexpr std::string_view adapter_switch_name = "HCOLL_ADAPTER";
inline constexpr std::array<std::string_view, 3> adapter_names{"ompi", "pmpi", "hcoll"};
inline constexpr std::string_view virtual_nodes_name = "HCOLL_VIRTUAL_NODES";
inline constexpr std::string_view network_devices_name = "HCOLL_MAIN_IB";
inline constexpr std::string_view site_file_name = "HCOLL_SITE_FILE";
inline constexpr std::string_view tuning_file_name = "HCOLL_TUNING_FILE";

/// In the order in which they are applied, which is also the priority of their rules.
std::span<const Option> all_options();
std::span<const Variable> all_variables();

/// Null for an unknown name.
const Option* find_option(const std::string& name);

/// The variable that an unknown name is probably a misspelling of; empty if none is close.
std::string nearest_variable(std::string_view name);

/// Trimmed; empty if unset.
std::string_view value_of(const Variables& variables, std::string_view name);

}  // namespace openhcoll
