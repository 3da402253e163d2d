#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace openhcoll::testing {

/// A process has one at a time.
struct TemporaryFolder {
  std::filesystem::path path =
      std::filesystem::path(::testing::TempDir()) / ("hcoll-test-" + std::to_string(getpid()));

  TemporaryFolder() { std::filesystem::create_directories(path); }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((path / name).parent_path());
    std::ofstream(path / name) << text;
  }
};

}  // namespace openhcoll::testing
