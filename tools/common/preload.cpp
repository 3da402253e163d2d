#include "tools/common/preload.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/text.hpp"
#include "tools/common/launch.hpp"

namespace openhcoll {
namespace {

constexpr const char* shim_name = "libopenhcoll-preload.so";
constexpr const char* heap_name = "libopenhcoll-heap.so";

std::string value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

std::vector<std::string_view> entries_of(std::string_view list) {
  std::vector<std::string_view> entries;
  while (!list.empty()) {
    const std::size_t length = std::min(list.find_first_of(": "), list.size());
    if (length != 0) entries.push_back(list.substr(0, length));
    list.remove_prefix(std::min(length + 1, list.size()));
  }
  return entries;
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_sanitizer_runtime(std::string_view path) {
  constexpr std::array prefixes{"libasan.", "libhwasan.", "liblsan.",
                                "libtsan.", "libubsan.",  "libclang_rt."};
  return std::ranges::any_of(
      prefixes, [&](const char* prefix) { return file_name_of(path).starts_with(prefix); });
}

bool is_enable_auto() { return lower_case(trimmed(value_of("HCOLL_ENABLE"))) == "auto"; }

void search_first(const std::string& folder) {
  const std::string old = value_of("LD_LIBRARY_PATH");
  if (old == folder || old.starts_with(folder + ":")) return;
  // An empty entry would stand for the working directory.
  setenv("LD_LIBRARY_PATH", (old.empty() ? folder : folder + ":" + old).c_str(), 1);
}

}  // namespace

std::string with_shim_first(std::string_view list, std::string_view shim) {
  std::vector<std::string_view> entries = entries_of(list);
  std::erase_if(entries, [](std::string_view entry) { return file_name_of(entry) == shim_name; });
  entries.insert(std::ranges::find_if_not(entries, is_sanitizer_runtime), shim);

  std::string joined;
  for (const std::string_view entry : entries) {
    if (!joined.empty()) joined += ':';
    joined += entry;
  }
  return joined;
}

bool is_hooked_by_site() {
  return is_enable_auto() && value_of("LD_PRELOAD").find(shim_name) != std::string::npos;
}

void preload_runtime(std::string_view command, const char* enable) {
  const std::string folder = install_root() / "lib/openhcoll";
  std::string shim = folder + "/" + shim_name;
  if (access(shim.c_str(), R_OK) != 0) {
    const std::string reason = std::strerror(errno);
    fail(command, "cannot read " + shim + ": " + reason, exit_bad_installation);
  }

  // The dynamic loader splits LD_PRELOAD at colons and spaces, and LD_LIBRARY_PATH at colons and
  // semicolons. Neither has an escape.
  const auto path_has = [&](char character) { return folder.find(character) != std::string::npos; };
  if (path_has(':') || (path_has(' ') && path_has(';'))) {
    fail(command,
         "cannot preload from " + folder +
             ": the dynamic loader takes no path with a colon, or with both a space and a "
             "semicolon. Move the installed tree.",
         exit_bad_installation);
  }
  if (path_has(' ')) {
    search_first(folder);
    shim = shim_name;
  }

  std::string list = with_shim_first(value_of("LD_PRELOAD"), shim);
  // The heap comes last, so that an allocator of the user's keeps its place.
  if (parse_boolean(trimmed(value_of("HCOLL_SHARED_HEAP"))) == true &&
      list.find(heap_name) == std::string::npos) {
    list += ":" + shim.substr(0, shim.rfind('/') + 1) + heap_name;
  }
  setenv("LD_PRELOAD", list.c_str(), 1);
  // A program that defines its own default options for AddressSanitizer overrides the shim's.
  if (const std::string options = value_of("ASAN_OPTIONS");
      options.find("verify_asan_link_order") == std::string::npos) {
    setenv("ASAN_OPTIONS", ("verify_asan_link_order=0:" + options).c_str(), 1);
  }
  setenv("HCOLL_ENABLE", enable, is_enable_auto() ? 1 : 0);
}

}  // namespace openhcoll
