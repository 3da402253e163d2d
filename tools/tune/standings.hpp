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

  const Quest& quest;
  Rules rules;  // those of the quest that have a say, since each turn sends and reads them
  std::string rules_text;
  std::vector<Standing> bands;  // ascending
};

/// As a tuning file.
std::string text_of(Rules rules);

/// Gives each band the plans that seem to beat its own, the most promising first.
void find_contenders(Standings& standings, Lab& lab);

/// Afterwards a band's first contender has a proof, or it has none left.
void prove_contenders(Standings& standings, Lab& lab);

}  // namespace openhcoll::tune
