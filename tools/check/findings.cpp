#include "tools/check/findings.hpp"

#include <array>
#include <iomanip>

#include "base/text.hpp"

namespace openhcoll::check {

void Findings::add(Grade grade, const std::string& topic, const std::string& text,
                   const std::string& cure) {
  constexpr std::array labels{"ok", "note", "WARNING", "FAILED"};
  warnings_ += grade == Grade::warning ? 1 : 0;
  failures_ += grade == Grade::failure ? 1 : 0;
  if (out_ == nullptr) return;
  *out_ << std::left << std::setw(9) << labels.at(static_cast<std::size_t>(grade)) << std::setw(15)
        << topic << text << '\n';
  if (!cure.empty()) *out_ << std::setw(9) << "" << std::setw(15) << "  cure" << cure << '\n';
  out_->flush();
}

int Findings::conclude() const {
  std::string verdict = "OpenHcoll works here, and can be switched on.";
  if (warnings_ != 0)
    verdict = "OpenHcoll gives right results here, but see the " + counted(warnings_, "warning") +
              " above.";
  if (failures_ != 0)
    verdict = "Do not switch OpenHcoll on here, because of the " + counted(failures_, "failure") +
              " above.";
  if (out_ != nullptr) *out_ << "\nVerdict: " << verdict << '\n' << std::flush;
  return failures_ != 0 ? 1 : 0;
}

}  // namespace openhcoll::check
