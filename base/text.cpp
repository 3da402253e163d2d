#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <numeric>

#include "base/bytes.hpp"

namespace openhcoll {
namespace {

constexpr std::string_view size_prefixes = "KMG";

/// By hand: <cctype> follows the program's locale, in which 'i' need not be the lower case of 'I'.
std::string with_letters_moved(std::string_view text, char from_a, char to_a) {
  std::string moved(text);
  for (char& c : moved) {
    if (c >= from_a && c <= from_a + ('z' - 'a')) c = static_cast<char>(c - from_a + to_a);
  }
  return moved;
}

std::optional<std::size_t> bytes_in_unit(std::string_view unit) {
  if (unit.empty() || unit == "B") return 1;
  const std::size_t power = size_prefixes.find(unit.front());
  unit.remove_prefix(1);
  if (power == std::string_view::npos || !(unit.empty() || unit == "B" || unit == "IB")) return {};
  return kib << (10 * power);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::string lower_case(std::string_view text) { return with_letters_moved(text, 'A', 'a'); }
std::string upper_case(std::string_view text) { return with_letters_moved(text, 'a', 'A'); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  bool in_parentheses = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == ')') in_parentheses = text[i] == '(';
    if (text[i] != separator || in_parentheses) continue;
    pieces.push_back(trimmed(text.substr(start, i - start)));
    start = i + 1;
  }
  pieces.push_back(trimmed(text.substr(start)));
  return pieces;
}

std::string joined(std::span<const std::string> words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += separator;
    text += word;
  }
  return text;
}

std::string alternatives(std::span<const std::string> words) {
  if (words.size() < 2) return joined(words);
  return joined(words.first(words.size() - 1)) + " or " + words.back();
}

std::string printable(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
  return line;
}

std::string ascii_only(std::string_view text) {
  std::string ascii(text);
  std::ranges::replace_if(ascii, [](unsigned char c) { return c > '\x7f'; }, '?');
  return ascii;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 120;
  return '"' + printable(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  if (word == "1" || word == "y" || word == "yes" || word == "on" || word == "true") return true;
  if (word == "0" || word == "n" || word == "no" || word == "off" || word == "false") return false;
  return {};
}

std::optional<std::size_t> parse_count(std::string_view text) {
  const std::string_view digits = trimmed(text);
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  if (error != std::errc() || end != digits.end()) return {};
  return count;
}

std::optional<std::size_t> parse_size(std::string_view text) {
  text = trimmed(text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_count(text.substr(0, digits));
  const auto unit = bytes_in_unit(upper_case(trimmed(text.substr(digits))));
  if (!count || !unit || *count > std::numeric_limits<std::size_t>::max() / *unit) return {};
  return *count * *unit;
}

std::string format_size(std::size_t bytes) {
  std::string unit;
  for (const char prefix : size_prefixes) {
    if (bytes == 0 || bytes % kib != 0) break;
    bytes /= kib;
    unit = prefix;
  }
  return std::to_string(bytes) + unit;
}

std::optional<double> parse_decimal(std::string_view text) {
  text = trimmed(text);
  if (text.find_first_not_of("0123456789.") != std::string_view::npos) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string format_decimal(double value, int digits) {
  std::array<char, 400> room{};
  char* first = room.data();
  return {first,
          std::to_chars(first, first + room.size(), value, std::chars_format::fixed, digits).ptr};
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  // Rows of the usual table: entry j is the distance to the first j letters of `to`.
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace openhcoll
