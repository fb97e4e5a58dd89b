#include "support/dates.hpp"

#include <algorithm>
#include <chrono>

namespace gramian {
namespace {

// Takes the fields of a date from the front of its text. After a fault, they mean nothing.
class DateFields {
 public:
  explicit DateFields(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool is_whole() const { return sound_ && at_end(); }
  [[nodiscard]] bool next_is(std::string_view marks) const { return rest_.substr(0, 1).find_first_of(marks) == 0; }

  bool accept(std::string_view marks) {
    const bool found = next_is(marks);
    if (found) rest_.remove_prefix(1);
    return found;
  }
  void require(std::string_view marks) { sound_ = accept(marks) && sound_; }

  int number(int least_digits, int most_digits, int greatest) {
    int value = 0;
    int count = 0;
    for (; count < most_digits && next_is_digit(); ++count) value = (10 * value) + take_digit();
    sound_ = sound_ && count >= least_digits && value <= greatest;
    return value;
  }

  double fraction() {
    sound_ = sound_ && next_is_digit();
    double value = 0;
    double place = 1;
    while (next_is_digit()) value += take_digit() * (place /= 10);
    return value;
  }

 private:
  [[nodiscard]] bool next_is_digit() const { return !at_end() && rest_[0] >= '0' && rest_[0] <= '9'; }
  int take_digit() {
    const int digit = rest_[0] - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  std::string_view rest_;
  bool sound_ = true;
};

double seconds_of_day(DateFields& fields) {
  double seconds = 3600 * fields.number(1, 2, 24);
  fields.require(":");
  seconds += 60 * fields.number(2, 2, 59);
  if (fields.accept(":")) {
    seconds += fields.number(2, 2, 60);
    if (fields.accept(".,")) seconds += fields.fraction();
  }
  fields.accept(" ");
  if (fields.accept("Zz") || !fields.next_is("+-")) return seconds;
  const int sign = fields.next_is("-") ? -1 : 1;
  fields.accept("+-");
  int minutes = 60 * fields.number(2, 2, 23);
  if (fields.accept(":") || !fields.at_end()) minutes += fields.number(2, 2, 59);
  return seconds - (60 * sign * minutes);
}

}  // namespace

std::optional<double> parse_date(std::string_view text) {
  if (text.ends_with(" UTC")) text.remove_suffix(4);
  DateFields fields(text);
  const int year = fields.number(4, 4, 9999);
  const std::string_view mark = fields.next_is("/") ? "/" : "-";
  fields.require(mark);
  const bool has_day = std::ranges::count(text, mark[0]) > 1;
  const int month = fields.number(has_day ? 1 : 2, 2, 12);
  if (has_day) fields.require(mark);
  const int day = has_day ? fields.number(1, 2, 31) : 1;
  const double seconds = has_day && fields.accept("Tt ") ? seconds_of_day(fields) : 0;
  const std::chrono::year_month_day date = std::chrono::year{year} / month / day;
  if (!fields.is_whole() || !date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + (seconds / 86'400);
}

}  // namespace gramian
