// The text of a formula or of an expression, as it is read, and the messages that point into it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gramian::detail {

struct Source {
  // What a message calls the text, such as "the formula".
  std::string title;
  std::string text;

  // The title and the cause, and below them the text, with a mark under the byte at `place`.
  [[nodiscard]] std::string point_at(std::size_t place, std::string_view cause) const;
};

// It skips the blanks after whatever it takes. Its errors are OptionErrors.
class Scanner {
 public:
  // It refuses a text that is too long, or is not UTF-8.
  explicit Scanner(const Source& source);

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::size_t place() const { return rest_.data() - source_.text.data(); }
  // The text from there to here.
  [[nodiscard]] std::string since(std::size_t start) const;
  void go_back(std::size_t start);

  std::string_view take(std::size_t count);
  bool accept(std::string_view token);
  void require(std::string_view token);
  // Letters, digits, dots and underscores. There may be none.
  std::string_view take_word();
  // What stands between the next character and its next repeat.
  std::string_view take_quoted();
  [[nodiscard]] bool next_is(std::string_view characters) const;
  [[nodiscard]] bool next_is_number() const;

  // A parser calls these around each recursion, so that no text can exhaust its stack.
  void enter();
  void leave() { --nesting_; }

  [[noreturn]] void expected(std::string_view what) const;
  [[noreturn]] void refuse(std::size_t at, std::string_view cause) const;

 private:
  const Source& source_;
  std::string_view rest_;
  int nesting_ = 0;
};

}  // namespace gramian::detail
