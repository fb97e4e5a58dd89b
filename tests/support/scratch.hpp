#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <string>

namespace gramian::test {

// A folder that lasts for a scope.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directory(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::filesystem::path write(const std::string& name, std::string_view contents) const {
    std::ofstream(folder_ / name, std::ios::binary) << contents;
    return folder_ / name;
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("gramian-test-" + std::to_string(std::random_device{}()));
};

}  // namespace gramian::test
