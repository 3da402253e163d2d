// The parts of a report as one HTML page, which needs no script and no other file. Texts are
// markup, unless a function says otherwise.
#pragma once

#include <string>
#include <string_view>

namespace openhcoll::plot {

/// Any text as markup.
std::string escaped(std::string_view text);

std::string element(const std::string& name, const std::string& content,
                    const std::string& attributes = "");
std::string note(const std::string& text);
std::string table(const std::string& head, const std::string& rows, const std::string& style);
std::string as_factor(double speedup);
/// Such as "32 KiB".
std::string with_unit(std::size_t bytes);

/// `title` is plain text.
std::string page(const std::string& title, const std::string& body);

}  // namespace openhcoll::plot
