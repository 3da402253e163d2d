#include "runtime/memory/registry/driver_watch.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <string>
#include <utility>

#include "generated/memory_providers.hpp"
#include "runtime/memory/memory_kind.hpp"

namespace openhcoll {
namespace {

constinit link_map not_a_library{};

constinit std::mutex loader_mutex;

/// How many libraries the process has ever loaded.
std::uint64_t count_loads() {
  // A child that another thread forks meanwhile would find the loader locked for ever.
  [[maybe_unused]] static const int guards_forks = pthread_atfork(
      [] { loader_mutex.lock(); }, [] { loader_mutex.unlock(); }, [] { loader_mutex.unlock(); });
  const std::scoped_lock lock(loader_mutex);
  std::uint64_t loads = 0;
  const auto read = [](dl_phdr_info* first, std::size_t /*size*/, void* result) {
    *static_cast<std::uint64_t*>(result) = first->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &loads);
  return loads;
}

/// Empty if none is loaded. Asking dlopen for the name would search the disks.
std::string path_of_loaded(std::string_view beginning) {
  struct Search {
    std::string_view beginning;
    std::string path;
  } search{beginning, {}};
  const auto look = [](dl_phdr_info* library, std::size_t /*size*/, void* state) {
    Search& own = *static_cast<Search*>(state);
    const std::string_view name = library->dlpi_name;
    if (!name.substr(name.rfind('/') + 1).starts_with(own.beginning)) return 0;
    own.path = name;
    return 1;
  };
  dl_iterate_phdr(look, &search);
  return search.path;
}

constinit std::array<std::atomic<bool>, memory_providers.size()> is_found{};

bool all_are_found() {
  return std::ranges::all_of(is_found, [](const auto& found) { return found.load(); });
}

/// A driver that is found stays loaded. The loader is called outside our lock, since a library's
/// constructor may call a collective.
void search_for_drivers() {
  for (std::size_t i = 0; i < memory_providers.size(); ++i) {
    const std::string path = is_found[i] ? "" : path_of_loaded(memory_providers[i]->library);
    void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    std::unique_ptr<MemoryKind> kind = memory_providers[i]->open(library);
    if (!kind) {
      dlclose(library);
    } else if (const std::scoped_lock lock(loader_mutex); !is_found[i]) {
      MemoryKind::add(std::move(kind));
      is_found[i] = true;
    }
  }
}

std::filesystem::path path_of_marker() {
  Dl_info core{};
  dladdr(&not_a_library, &core);
  return std::filesystem::path(core.dli_fname).parent_path() / "openhcoll/libopenhcoll-marker.so";
}

}  // namespace

link_map* const DriverWatch::non_null_link = &not_a_library;

DriverWatch::~DriverWatch() {
  if (marker_ != nullptr) dlclose(marker_);
}

// The marker and the count come before the search, so what the search misses shows next time. One
// thread moves the marker, and no thread relies on it before that one has searched.
void DriverWatch::ask_the_loader(Engine& engine) {
  if (all_are_found() || count_loads() == loads_seen_) return;
  const bool moves_marker = !is_marker_moving_.test_and_set();
  link_map* const* link = moves_marker ? move_marker(engine) : nullptr;
  const std::uint64_t loads = count_loads();
  search_for_drivers();
  if (!moves_marker) return;
  if (!MemoryKind::any_loaded()) watch(link, engine);
  loads_seen_ = loads;
  is_marker_moving_.clear();
}

link_map* const* DriverWatch::move_marker(Engine& engine) {
  watch(&non_null_link, engine);
  if (marker_ != nullptr) dlclose(marker_);
  marker_ = dlopen(path_of_marker().c_str(), RTLD_LAZY | RTLD_LOCAL);
  link_map* entry = nullptr;
  if (marker_ != nullptr && dlinfo(marker_, RTLD_DI_LINKMAP, &entry) == 0) return &entry->l_next;
  dlerror();  // it only costs speed, and is not the program's error
  return &non_null_link;
}

void DriverWatch::watch(link_map* const* link, Engine& engine) {
  const Engine::Lock held = engine.lock();
  behind_marker_ = link;
  if (!concurrent_) behind_marker_without_lock_ = link;
}

}  // namespace openhcoll
