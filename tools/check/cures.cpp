#include "tools/check/cures.hpp"

#include <regex>
#include <sstream>

#include "base/text.hpp"

namespace openhcoll::check {
namespace {

constexpr const char* page =
#include "troubleshooting.md.inc"
    ;

/// How many letters of a quotation are in the message; 0 unless all of its fixed parts are.
std::size_t letters_matched(const std::string& quotation, std::string_view message) {
  static const std::regex varying(R"(\.\.\.|\b(N|M|NAME)\b)");
  std::size_t letters = 0;
  for (std::sregex_token_iterator part(quotation.begin(), quotation.end(), varying, -1), end;
       part != end; ++part) {
    const std::size_t at = message.find(part->str());
    if (at == std::string_view::npos) return 0;
    message.remove_prefix(at + part->length());
    letters += part->length();
  }
  return letters;
}

std::string without_markup(const std::string& text) {
  static const std::regex link(R"(\[([^\]]*)\]\(([^)#]*)[^)]*\))");
  std::string plain = std::regex_replace(text, link, "$1 ($2)");
  std::erase(plain, '`');
  return std::regex_replace(plain, std::regex(R"( \(\))"), "");
}

}  // namespace

std::optional<std::string> cure_for(std::string_view message) {
  std::optional<std::string> cure;
  std::size_t most_letters = 0;
  std::istringstream lines(
      std::string(std::string_view(page).substr(std::string_view(page).find("\n## Messages"))));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t border = line.rfind(" | ");
    if (!line.starts_with("| `") || border == std::string::npos) continue;
    std::istringstream quotations(line.substr(0, border));
    for (std::string between, quotation;
         std::getline(quotations, between, '`') && std::getline(quotations, quotation, '`');) {
      // A message has a consequence and a cause, and then the cause's row has the cure.
      const bool defers = line.find("See the cause below", border) != std::string::npos;
      const std::size_t letters =
          std::min(letters_matched(quotation, message), defers ? 1 : message.size());
      if (letters <= most_letters) continue;
      most_letters = letters;
      cure = without_markup(line.substr(border + 3, line.size() - border - 5));
    }
  }
  return cure;
}

}  // namespace openhcoll::check
