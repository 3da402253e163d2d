#include "tools/plot/page.hpp"

#include "base/text.hpp"
#include "tools/plot/plot.hpp"

namespace openhcoll::plot {
namespace {

constexpr std::string_view page_style =
#include "page.css.inc"
    ;

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"';
    safe += is_markup ? "&#" + std::to_string(int{c}) + ';' : std::string(1, c);
  }
  return safe;
}

std::string element(const std::string& name, const std::string& content,
                    const std::string& attributes) {
  return '<' + name + (attributes.empty() ? "" : " ") + attributes + '>' + content + "</" + name +
         '>';
}

std::string note(const std::string& text) { return element("p", text, "class=\"note\"") + '\n'; }

std::string table(const std::string& head, const std::string& rows, const std::string& style) {
  return element("div",
                 element("table",
                         element("thead", element("tr", head)) + '\n' + element("tbody", rows)),
                 "class=\"scrolls " + style + '"') +
         '\n';
}

std::string as_factor(double speedup) { return rounded(speedup) + "&times;"; }

std::string with_unit(std::size_t bytes) {
  std::string text = format_size(bytes);
  if (text.back() <= '9') return text + " B";
  return text.insert(text.size() - 1, " ") + "iB";
}

std::string page(const std::string& title, const std::string& body) {
  return "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n" +
         element("title", escaped(title)) + '\n' +
         element("style", std::string(style_sheet()).append(page_style)) + '\n' +
         element("body", body) + "\n</html>\n";
}

}  // namespace openhcoll::plot
