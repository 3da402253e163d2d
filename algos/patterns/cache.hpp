#pragma once

#include <map>
#include <memory>
#include <tuple>

namespace openhcoll {

/// Keeps the trees and peer tables of one context, so that a repeated call builds none.
class PatternCache {
 public:
  /// The `Pattern(size, rank, variant)`, built on first use. It lives as long as the cache.
  template <typename Pattern>
  const Pattern& get(int size, int rank, int variant = 0) {
    static char type_mark;
    std::shared_ptr<const void>& pattern = patterns_[{&type_mark, size, rank, variant}];
    if (!pattern) pattern = std::make_shared<const Pattern>(size, rank, variant);
    return *static_cast<const Pattern*>(pattern.get());
  }

 private:
  std::map<std::tuple<const void*, int, int, int>, std::shared_ptr<const void>> patterns_;
};

}  // namespace openhcoll
