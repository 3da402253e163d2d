// What the races and the duels of one search share.
#pragma once

#include <optional>

#include "tools/tune/bands.hpp"
#include "tools/tune/search.hpp"

namespace openhcoll::tune {

struct Contender {
  Plan plan;
  double score;
};

/// How far the search has come in one band.
struct Standing {
  struct Proof {
    double gain;
    bool on_direct_path;
  };

  Band band;
  Plan incumbent;
  std::vector<Plan> tried = {incumbent};
  std::vector<Contender> contenders = {};  // the first is proposed
  std::optional<Proof> proof = {};         // of the first
  bool has_raced = false;
  bool was_cut_short = false;

  void keep_first(std::size_t count) { contenders.resize(std::min(contenders.size(), count)); }
  void withdraw_first() {
    contenders.erase(contenders.begin());
    proof.reset();
  }
  void withdraw_all() {
    contenders.clear();
    proof.reset();
  }
};

struct Standings {
  explicit Standings(const Quest& asked);

  /// Neighbouring bands with one plan make one entry.
  std::vector<Entry> proposals() const;

  /// A tuning file that gives `band` the plans of `first`, or else those in force. It has no rule
  /// that the band can do without: where cores are shared, the turn after a long text is slower.
  std::string text_for(const Band& band, Rules first = {}) const;

  const Quest& quest;
  std::vector<Standing> bands;  // ascending
};

/// Gives each band the plans that seem to beat its own, the most promising first.
void find_contenders(Standings& standings, Lab& lab);

/// Afterwards a band's first contender has a proof, or it has none left.
void prove_contenders(Standings& standings, Lab& lab);

}  // namespace openhcoll::tune
