#include "algos/patterns/cache.hpp"

#include <algorithm>

namespace openhcoll {

const PatternCache::Entry& PatternCache::insert(const Key& key,
                                                std::shared_ptr<const void> pattern) {
  if (!sets_) sets_ = std::make_unique<Sets>();
  Set& set = (*sets_)[set_of(key)];
  std::shift_right(set.begin(), set.end(), 1);
  return set.front() = {key, std::move(pattern)};
}

}  // namespace openhcoll
