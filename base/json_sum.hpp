#pragma once

#include <nlohmann/json.hpp>

namespace openhcoll {

/// Adds each number of `more` to the one at the same path. Throws if the two differ in structure.
inline void add_up(nlohmann::json& sum, const nlohmann::json& more) {
  if (more.is_object()) {
    for (const auto& [key, value] : more.items()) add_up(sum[key], value);
  } else if (sum.is_null()) {
    sum = more;
  } else if (sum.is_number_unsigned() && more.is_number_unsigned()) {
    sum = sum.get<std::uint64_t>() + more.get<std::uint64_t>();
  } else {
    sum = sum.get<double>() + more.get<double>();
  }
}

/// Bytes that are not UTF-8, as a name may have, become a replacement character.
template <typename Json>
std::string as_file_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace openhcoll
