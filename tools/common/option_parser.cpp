#include "tools/common/option_parser.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "tools/common/launch.hpp"

namespace openhcoll {

int Reply::print(std::ostream& out, std::ostream& errors) const {
  (exit_status == 0 ? out : errors) << reply << std::flush;
  return exit_status;
}

OptionParser::OptionParser(const std::string& command, const std::string& summary,
                           const std::string& example)
    : app_(std::make_unique<CLI::App>(summary, command)) {
  app_->set_version_flag("--version", command + " (OpenHcoll) " OPENHCOLL_VERSION);
  app_->footer("Example: " + example);
  app_->get_formatter()->column_width(26);
}

OptionParser::~OptionParser() = default;

void OptionParser::add(const std::string& flags, const std::string& value_name,
                       const std::string& help,
                       const std::function<void(const std::string&)>& read) {
  const auto read_or_explain = [read, flags](const std::string& text) {
    try {
      read(text);
    } catch (const std::runtime_error& error) {
      throw CLI::ValidationError(flags.substr(flags.rfind(',') + 1), error.what());
    }
  };
  CLI::Option* option = app_->add_option_function<std::string>(flags, read_or_explain, help);
  option->type_name(value_name);
  if (value_name == "LIST") option->join(',');
}

void OptionParser::add_flag(const std::string& flags, const std::string& help, bool& is_given) {
  app_->add_flag(flags, is_given, help);
}

std::optional<Reply> OptionParser::parse(std::vector<std::string> arguments) {
  std::ranges::reverse(arguments);  // as CLI11 wants them
  try {
    app_->parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return Reply{app_->help()};
  } catch (const CLI::CallForVersion&) {
    return Reply{app_->version() + "\n"};
  } catch (const CLI::ParseError& error) {
    return Reply{app_->get_name() + ": " + error.what() + " (see --help)\n", exit_bad_usage};
  }
  return std::nullopt;
}

}  // namespace openhcoll
