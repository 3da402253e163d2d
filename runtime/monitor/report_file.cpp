#include "runtime/monitor/report_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "base/text.hpp"
#include "runtime/host/host.hpp"

namespace openhcoll {
namespace {

/// It can neither leave the folder nor hide the file, and needs no quotes in a shell.
std::string as_part_of_file_name(std::string_view name) {
  constexpr std::size_t longest = 64;
  std::string part = ascii_only(name.substr(0, longest));
  for (char& letter : part) {
    const bool is_plain =
        std::isalnum(letter) != 0 || (&letter != part.data() && (letter == '.' || letter == '-'));
    if (!is_plain) letter = '_';
  }
  return part;
}

}  // namespace

std::string report_path(std::string_view pattern, const Settings& settings, std::uint64_t random) {
  std::ostringstream word;
  word.imbue(std::locale::classic());
  word << std::hex << random;
  const std::map<std::string, std::string, std::less<>> fillings{
      {"%j", settings.job_id.empty() ? word.str() : as_part_of_file_name(settings.job_id)},
      {"%p", as_part_of_file_name(settings.program)},
      {"%r", word.str()},
      {"%%", "%"}};
  std::string path;
  while (!pattern.empty()) {
    const auto filling = fillings.find(pattern.substr(0, 2));
    path += filling != fillings.end() ? filling->second : pattern.substr(0, 1);
    pattern.remove_prefix(filling != fillings.end() ? 2 : 1);
  }
  std::error_code no_folder;
  return std::filesystem::current_path(no_folder) / path;
}

/// Several ranks may write it at once as a job is aborted, so it is locked.
bool write_report(const std::string& variable, const std::string& path, const std::string& text) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor);
    return true;
  }
  std::FILE* file = descriptor >= 0 ? std::fopen(path.c_str(), "we") : nullptr;
  bool is_written =
      file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file != nullptr && std::fclose(file) != 0) is_written = false;
  if (!is_written)
    log_line(variable + ": cannot write " + printable(path) + " (" + std::strerror(errno) + ")");
  if (descriptor >= 0) close(descriptor);
  return is_written;
}

}  // namespace openhcoll
