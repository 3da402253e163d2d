#include "tools/bench/output_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace openhcoll::bench {
namespace {

namespace fs = std::filesystem;

std::string cannot_write(const std::string& file, int error) {
  return "cannot write " + file + ": " + std::strerror(error);
}

}  // namespace

Problem check_writable(const std::string& file) {
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) return cannot_write(file, EISDIR);
  if (fs::exists(file, ignored)) {
    return access(file.c_str(), W_OK) == 0 ? Problem() : cannot_write(file, errno);
  }
  if (!std::ofstream(file)) return cannot_write(file, errno);
  fs::remove(fs::canonical(file, ignored), ignored);
  return std::nullopt;
}

Problem write_file(const std::string& file, const std::string& text) {
  std::ofstream stream(file);
  stream << text;
  stream.close();
  return stream ? Problem() : cannot_write(file, errno);
}

}  // namespace openhcoll::bench
