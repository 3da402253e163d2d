#pragma once

#include <ostream>
#include <string>

namespace openhcoll::check {

enum class Grade { fine, note, warning, failure };

/// Prints each finding as it comes, so that a check that hangs shows how far it got.
class Findings {
 public:
  /// Null on the ranks that only keep count.
  explicit Findings(std::ostream* out) : out_(out) {}

  void add(Grade grade, const std::string& topic, const std::string& text,
           const std::string& cure = "");
  /// Prints the verdict, and returns the exit status.
  int conclude() const;

 private:
  std::ostream* out_;
  int warnings_ = 0;
  int failures_ = 0;
};

}  // namespace openhcoll::check
