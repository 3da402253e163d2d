#include <limits>

#include "base/text.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/notation.hpp"
#include "runtime/config/rules/tuning_file.hpp"
#include "tools/info/reports.hpp"

namespace openhcoll::info {
namespace {

struct Collective {
  Kind kind;
  Form form;
};

Collective collective_of(const std::string& text) {
  std::string name = lower_case(trimmed(text));
  if (name.starts_with("mpi_")) name.erase(0, 4);
  for (const Kind kind : all_kinds) {
    for (const Form form : all_forms) {
      if (name == name_of(kind, form)) return {kind, form};
    }
  }
  return {parse_kind(text), OPENHCOLL_BLOCKING};
}

Shape shape_of(const Question& question) {
  const std::int64_t fewest = std::int64_t{question.nodes} - 1 + question.ranks_per_node;
  const std::int64_t most = std::int64_t{question.nodes} * question.ranks_per_node;
  const std::int64_t ranks = question.ranks != 0 ? question.ranks : most;
  if (most > std::numeric_limits<int>::max()) throw ConfigError("more ranks than MPI can number");
  if (ranks < fewest || ranks > most) {
    throw ConfigError("--ranks: expected " + std::to_string(fewest) + " to " +
                      std::to_string(most) + " for this many --nodes and --ranks-per-node");
  }
  const bool can_interleave = question.nodes > 1 && question.ranks_per_node > 1;
  return {.ranks = static_cast<int>(ranks),
          .nodes = question.nodes,
          .most_per_node = question.ranks_per_node,
          .on_my_node = question.ranks_per_node,
          .consecutive = !(question.round_robin && can_interleave),
          .switches = question.switches && question.nodes >= 3};
}

/// The size that rules see.
std::size_t bytes_of(const Question& question, Kind kind) {
  const auto bytes = parse_size(question.bytes);
  if (!bytes)
    throw ConfigError("--bytes " + in_quotes(question.bytes) + ": expected a size such as 4K");
  return rules_see_size(kind) ? *bytes : 0;
}

void print_call(std::ostream& out, Collective call, std::size_t bytes, const Shape& shape) {
  out << name_of(call.kind, call.form);
  if (block_sizes_of(call.kind) == BlockSizes::pairwise) {
    out << " (rules see 0 bytes, since no rank knows all the sizes)";
  } else if (call.kind != OPENHCOLL_BARRIER) {
    out << " of " << bytes << " B";
  }
  out << "; ranks: " << shape.ranks << ", nodes: " << shape.nodes
      << ", ranks per node: " << (shape.even() ? "" : "up to ") << shape.most_per_node << "\n\n";
}

/// Empty if OpenHcoll takes the call.
std::string why_not_taken(Collective call, const Shape& shape, const Settings& settings) {
  if (settings.enable == false) return "HCOLL_ENABLE is off";
  if (!settings.takes[call.kind][call.form]) return "a variable switches it off (see --options)";
  if (shape.ranks < settings.smallest_communicator)
    return "it has fewer than HCOLL_MIN_RANKS ranks";
  return "";
}

void print_decision(std::ostream& out, const Decision& decision) {
  out << "    by " << decision.rule->origin << "  " << describe(*decision.rule) << '\n';
  for (const auto& [rule, obstacle] : decision.passed_over) {
    out << "    not " << describe(rule->pick) << " (" << rule->origin << "), which " << obstacle
        << '\n';
  }
}

void print_flat(std::ostream& out, const Explanation& explanation, const Shape& shape) {
  out << "composition: flat\n";
  if (explanation.composition.rule != nullptr) {
    print_decision(out, explanation.composition);
  } else {
    out << "    since " << (shape.nodes == 1 ? "there is one node\n" : "each node has one rank\n");
  }
  out << (shape.nodes == 1 ? "intra: " : "inter: ") << describe(explanation.plan.flat) << '\n';
  print_decision(out, explanation.algorithms.front());
}

void print_two_level(std::ostream& out, const Explanation& explanation) {
  const Plan& plan = explanation.plan;
  out << "composition: " << describe_composition(plan) << '\n';
  print_decision(out, explanation.composition);
  for (std::size_t i = 0; i < explanation.algorithms.size(); ++i) {
    out << describe(plan.composition->steps[i], plan.steps[i]) << '\n';
    print_decision(out, explanation.algorithms[i]);
  }
}

}  // namespace

void print_explanation(std::ostream& out, const Question& question, const Settings& settings) {
  const Collective call = collective_of(question.collective);
  const Shape shape = shape_of(question);
  const std::size_t bytes = bytes_of(question, call.kind);
  const Family family = family_of(call.kind);
  const bool fixed_order = settings.reproducible && reduces(family);
  const Traits traits{
      .commutative = !(question.non_commutative && reduces(family)),
      .in_place = question.in_place && family == Family::alltoall,
      .persistent = family == Family::neighbor && call.form == OPENHCOLL_PERSISTENT};

  print_call(out, call, bytes, shape);
  if (fixed_order && settings.enable != false) {
    out << "on floating point, or with a user's op: " << fixed_order_name
        << ", by HCOLL_REPRODUCIBLE\non integers:\n";
  }
  if (const std::string why = why_not_taken(call, shape, settings); !why.empty()) {
    out << "left to the host MPI: " << why << '\n';
    return;
  }
  const Explanation explanation =
      explain_plan(settings.rules, call.kind, shape, traits, question.conditions, bytes);
  if (explanation.plan.is_for_host()) {
    out << "left to the host MPI\n";
    print_decision(out, explanation.algorithms.front());
  } else if (explanation.plan.composition == nullptr) {
    print_flat(out, explanation, shape);
  } else {
    print_two_level(out, explanation);
  }
}

}  // namespace openhcoll::info
