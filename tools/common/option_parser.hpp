// The command lines of the tools that run under MPI, where only one rank may print the help or an
// error.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace openhcoll {

/// A value that an option does not take.
struct BadValue : std::runtime_error {
  BadValue(std::string_view value, const std::string& expected)
      : std::runtime_error("'" + std::string(value) + "' is not " + expected) {}
};

/// The help, the version, or what is wrong.
struct Reply {
  std::string reply;
  int exit_status = 0;

  /// Returns the exit status.
  int print(std::ostream& out, std::ostream& errors) const;
};

/// Options to run with, or else a reply.
template <typename Options>
struct CommandLineOf : Reply {
  std::optional<Options> options;
};

class OptionParser {
 public:
  OptionParser(const std::string& command, const std::string& summary, const std::string& example);
  ~OptionParser();

  /// `read` may throw a runtime_error. Options are read in the order in which they were added, and
  /// a LIST that is given again grows.
  void add(const std::string& flags, const std::string& value_name, const std::string& help,
           const std::function<void(const std::string&)>& read);
  void add_flag(const std::string& flags, const std::string& help, bool& is_given);

  /// Empty if there is something to run. `arguments` leaves out the program's name.
  std::optional<Reply> parse(std::vector<std::string> arguments);

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace openhcoll
