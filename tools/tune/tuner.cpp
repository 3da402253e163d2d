#include "tools/tune/tuner.hpp"

#include <cmath>
#include <filesystem>
#include <iomanip>
#include <numeric>
#include <ostream>

#include "base/text.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/notation.hpp"
#include "runtime/config/rules/tuning_file.hpp"
#include "tools/common/launch.hpp"
#include "tools/tune/bands.hpp"
#include "tools/tune/merge.hpp"
#include "tools/tune/search.hpp"
#include "tools/tune/store.hpp"

namespace openhcoll::tune {
namespace {

std::string as_factor(double gain) { return format_decimal(gain, 2) + 'x'; }

std::string as_clock(double seconds) {
  const auto whole = static_cast<long>(std::min(seconds, 1e9));
  return std::to_string(whole / 60) + (whole % 60 < 10 ? ":0" : ":") + std::to_string(whole % 60);
}

std::string describe(const Target& target) {
  const Shape& shape = target.shape;
  return counted(shape.nodes, "node") + (shape.even() ? " of " : " of up to ") +
         counted(shape.most_per_node, "rank") +
         (target.conditions.shared_cores ? " that share cores" : "") + ", on " +
         (target.machine_type.empty() ? "mixed machines, in the generic section"
                                      : toml_string(target.machine_type));
}

class Tuner {
 public:
  Tuner(const Options& options, const std::string& loaded_file, const Target& target, Timer& timer,
        std::ostream& out, std::ostream& errors)
      : options_(options),
        loaded_file_(loaded_file),
        file_(options.output.empty() ? loaded_file : options.output),
        target_(target),
        timer_(timer),
        out_(out),
        errors_(errors) {
    if (file_.empty()) file_ = "hcoll-tuning.toml";
  }

  int run() {
    try {
      open_file();
    } catch (const ConfigError& error) {
      print_error(error.what() + std::string("; nothing was tuned or changed"));
      return exit_bad_usage;
    }
    out_ << "Tuning " << describe(target_) << ",\nfor up to " << as_clock(options_.seconds)
         << ". Each collective is saved to " << file_ << " when it is done.\n"
         << std::flush;

    bool all_right = true;
    try {
      for (std::size_t i = 0; i < options_.kinds.size(); ++i) tune(i);
    } catch (const WrongResult& wrong) {
      print_error("stopped by a wrong result of the plan " + std::string(wrong.what()));
      all_right = false;
    }
    print_gains();
    return finish() && all_right ? EXIT_SUCCESS : EXIT_FAILURE;
  }

 private:
  struct Row {
    Kind kind;
    std::optional<SearchSummary> summary;  // none if it is left to the host
  };

  void print_error(const std::string& message) { errors_ << "hcoll-tune: " + message + "\n"; }

  /// Tries a merge first, so that a problem with the file shows before any time is spent.
  void open_file() {
    const Kind kind = options_.kinds.front();
    const Algorithm* any = target_.plan({{.kind = kind}}, kind, 0).flat.algorithm;
    const TuningEntry sample{kind, {0, 0}, {.flat = {any, any->defaults}}};
    update_file(file_, [&](std::string text) {
      text = merged(trimmed(text).empty() ? first_text() : text, file_, target_, {});
      merged(text, file_, target_, {&sample, 1});
      rules_ = TuningFile::parse(text, file_).rules_for(target_.machine_type);
      return text;
    });
    if (!loaded_file_.empty() && !is_copy_ && !is_loaded_file()) {
      print_error("HCOLL_TUNING_FILE is ignored: the rules to beat are those of " + file_);
    }
  }

  /// Compares canonical paths, and works if the file does not exist yet.
  bool is_loaded_file() const {
    const auto canonical_path = [](const std::string& path) {
      std::error_code unknown;
      const auto place =
          std::filesystem::weakly_canonical(std::filesystem::absolute(path), unknown);
      return unknown ? std::filesystem::path(path) : place;
    };
    return canonical_path(file_) == canonical_path(loaded_file_);
  }

  /// A new file begins as a copy of the one that jobs load so far.
  std::string first_text() {
    if (loaded_file_.empty() || is_loaded_file()) return "";
    is_copy_ = true;
    return merged(read_tuning_text(loaded_file_), loaded_file_, target_, {});
  }

  /// Time that one collective leaves unused goes to those that follow.
  double deadline_for(std::size_t index) {
    std::vector<double> weights;
    for (const Kind kind : std::span(options_.kinds).subspan(index)) {
      double cells = 0;
      for (const Band& band :
           bands_of(kind, options_.sizes, rules_, target_, options_.called_sizes_of(kind))) {
        cells += static_cast<double>(band.for_proof.size());
      }
      // A root, so that a collective with a small share still gets enough time for a proof.
      const double importance =
          options_.spent.contains(kind) ? std::sqrt(options_.spent.at(kind)) : 1;
      weights.push_back((cells + 1) * importance);
    }
    const double share = weights.front() / std::reduce(weights.begin(), weights.end());
    return std::lerp(timer_.now(), options_.seconds, share);
  }

  void tune(std::size_t index) {
    const Kind kind = options_.kinds[index];
    const auto report = [&](const std::string& message) {
      out_ << '[' << as_clock(timer_.now()) << ' ' << index + 1 << '/' << options_.kinds.size()
           << "] " << name_of(kind) << ": " << message << '\n'
           << std::flush;
    };
    try {
      const SearchSummary found =
          search({kind, target_, rules_, options_.sizes, options_.least_gain, deadline_for(index),
                  report, options_.called_sizes_of(kind)},
                 timer_);
      rows_.push_back({kind, found});
      for (const TuningEntry& entry : found.entries) {
        const std::string sizes = entry.bytes == Range() ? "" : " at " + describe(entry.bytes);
        report(as_factor(entry.gain) + sizes + " with " + describe(entry.plan));
        unsaved_.push_back(entry);
      }
      if (found.entries.empty()) return report("no change");
      if (save()) report("saved");
    } catch (const LeftToHost&) {
      rows_.push_back({kind});
      report("left to the host, so there is nothing to tune");
    }
  }

  /// After a failure the entries wait for the next try.
  bool save() {
    try {
      update_file(file_,
                  [&](const std::string& text) { return merged(text, file_, target_, unsaved_); });
    } catch (const ConfigError& error) {
      print_error(error.what());
      return false;
    }
    saved_ += std::ssize(unsaved_);
    unsaved_.clear();
    return true;
  }

  void print_row(std::string_view name, const std::string& changed, const std::string& gain,
                 const std::string& best, const std::string& note = "") {
    out_ << std::left << std::setw(22) << name << std::right << std::setw(14) << changed
         << std::setw(11) << gain << std::setw(11) << best << note << '\n';
  }

  void print_gains() {
    out_ << '\n';
    print_row("Collective", "Bands changed", "Mean gain", "Best gain");
    bool lacked_time = false;
    for (const auto& [kind, found] : rows_) {
      if (!found) {
        print_row(name_of(kind), "-", "-", "-", "  left to the host");
        continue;
      }
      const int unfinished = found->unfinished_bands;
      lacked_time = lacked_time || unfinished != 0;
      print_row(name_of(kind),
                std::to_string(found->changed_bands) + " of " + std::to_string(found->bands),
                as_factor(found->mean_gain), as_factor(found->best_gain),
                unfinished == 0 ? "" : "  no time for " + counted(unfinished, "band"));
    }
    out_ << '\n';
    if (lacked_time) out_ << "To reach every band, give it more --time or fewer --collectives.\n";
  }

  bool finish() {
    if (!unsaved_.empty() && !save()) {
      print_error("the rules below are not in the file: put them at the head of its section");
      out_ << merged("", file_, target_, unsaved_) << std::flush;
      return false;
    }
    std::error_code no_folder;
    out_ << counted(saved_, "new rule") << " in " << as_clock(timer_.now())
         << ". To use the file, set HCOLL_TUNING_FILE="
         << std::filesystem::absolute(file_, no_folder).string() << '\n'
         << std::flush;
    return true;
  }

  const Options& options_;
  const std::string& loaded_file_;
  std::string file_;
  bool is_copy_ = false;
  const Target& target_;
  Timer& timer_;
  std::ostream& out_;
  std::ostream& errors_;
  Rules rules_;
  std::vector<Row> rows_;
  std::vector<TuningEntry> unsaved_;
  std::ptrdiff_t saved_ = 0;
};

}  // namespace

int run_tuner(const Options& options, const std::string& loaded_file, const Target& target,
              Timer& timer, std::ostream& out, std::ostream& errors) {
  return Tuner(options, loaded_file, target, timer, out, errors).run();
}

}  // namespace openhcoll::tune
