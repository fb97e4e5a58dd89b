// A text file in memory, and the errors that point into it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/text.hpp"

namespace gramian::detail {

class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }

  // Calls use(number, line) for each line, whatever ends it, until that returns false.
  template <class Use>
  void for_each_line(const Use& use) const {
    std::string_view rest = contents_;
    for (Index number = 1; !rest.empty(); ++number) {
      const std::string_view line = take_line(rest);
      if (!use(number, line)) return;
    }
  }

  template <class... Args>
  [[nodiscard]] std::string at(Index line, fmt::format_string<Args...> format, Args&&... args) const {
    return fmt::format("{}:{}: {}", name_, line, fmt::format(format, std::forward<Args>(args)...));
  }

  template <class... Args>
  [[noreturn]] void fail_at(Index line, fmt::format_string<Args...> format, Args&&... args) const {
    throw Error(at(line, format, std::forward<Args>(args)...));
  }

 private:
  static std::string_view take_line(std::string_view& rest);

  std::string name_;
  std::string contents_;
};

}  // namespace gramian::detail
