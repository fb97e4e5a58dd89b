// By recursive descent:
//
//   sum     = product {("+" | "-") product}
//   product = signed {("*" | "/") signed}
//   signed  = ("+" | "-") signed | atom [("^" | "**") signed]
//   atom    = number | name | "`" any name "`" | function "(" sum {"," sum} ")" | "(" sum ")"
#include "basis/expression.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::Operation;
using backend::Step;

constexpr std::size_t most_characters = 10000;
constexpr int most_nesting = 64;

using Function = std::pair<std::string_view, Operation>;
constexpr auto functions = std::to_array<Function>(
    {{"abs", Operation::abs},     {"sign", Operation::sign},   {"floor", Operation::floor}, {"ceil", Operation::ceil},
     {"round", Operation::round}, {"sqrt", Operation::sqrt},   {"cbrt", Operation::cbrt},   {"exp", Operation::exp},
     {"expm1", Operation::expm1}, {"log", Operation::log},     {"ln", Operation::log},      {"log2", Operation::log2},
     {"log10", Operation::log10}, {"log1p", Operation::log1p}, {"sin", Operation::sin},     {"cos", Operation::cos},
     {"tan", Operation::tan},     {"asin", Operation::asin},   {"acos", Operation::acos},   {"atan", Operation::atan},
     {"sinh", Operation::sinh},   {"cosh", Operation::cosh},   {"tanh", Operation::tanh},   {"erf", Operation::erf},
     {"pow", Operation::power},   {"min", Operation::least},   {"max", Operation::greatest}});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
// Bytes beyond ASCII are letters.
bool in_name(unsigned char c) {
  return is_digit(c) || c == '_' || c == '.' || c > 127 || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

class Compiler {
 public:
  Compiler(std::string_view text, const NameResolver& resolve) : text_(text), rest_(trim(text)), resolve_(resolve) {}

  std::vector<Step> compile() && {
    if (text_.size() > most_characters) refuse(fmt::format("it is longer than {} characters", most_characters));
    if (!is_utf8(std::string(text_))) refuse("it is not UTF-8");
    sum();
    if (!rest_.empty()) expected("an operator");
    return std::move(steps_);
  }

 private:
  void sum() {
    for (product(); rest_.starts_with('+') || rest_.starts_with('-');) {
      const Operation operation = take(1) == "+" ? Operation::add : Operation::subtract;
      product();
      emit({operation});
    }
  }

  void product() {
    for (signed_power(); rest_.starts_with('*') || rest_.starts_with('/');) {
      const Operation operation = take(1) == "*" ? Operation::multiply : Operation::divide;
      signed_power();
      emit({operation});
    }
  }

  void signed_power() {
    if (++nesting_ > most_nesting) refuse("it is nested too deeply");
    if (accept("-")) {
      signed_power();
      emit({Operation::negate});
    } else if (accept("+")) {
      signed_power();
    } else {
      atom();
      if (accept("^") || accept("**")) {
        signed_power();
        emit({Operation::power});
      }
    }
    --nesting_;
  }

  void atom() {
    if (accept("(")) {
      sum();
      require(")");
    } else if (rest_.starts_with('`')) {
      const std::size_t end = rest_.find('`', 1);
      if (end == std::string_view::npos) refuse("a ` never closes");
      emit(resolve_(take(end + 1).substr(1, end - 1)));
    } else if (!rest_.empty() && (is_digit(rest_[0]) || rest_[0] == '.')) {
      double value = 0;
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
      if (error != std::errc{}) expected("a finite number");
      take(end - rest_.begin());
      emit({Operation::number, 0, value});
    } else {
      const std::string_view name = take(std::ranges::find_if_not(rest_, in_name) - rest_.begin());
      if (name.empty()) expected("a number, a column or (");
      accept("(") ? call(name) : emit(resolve_(name));
    }
  }

  void call(std::string_view name) {
    const auto* function = std::ranges::find(functions, lower_case(name), &Function::first);
    if (function == functions.end()) {
      std::string known;
      for (const Function& each : functions) known += fmt::format(" {}", each.first);
      refuse(fmt::format("{} is not a function; they are{}", quote(name), known));
    }
    sum();
    if (operands(function->second) == 2) {
      require(",");
      sum();
    }
    require(")");
    emit({function->second});
  }

  // A whole power is multiplied out, which is quicker than pow and can be refined in double-double.
  void emit(Step step) {
    height_ += 1 - operands(step.operation);
    if (height_ >= backend::most_stack) refuse("it is nested too deeply");
    const bool after_number = !steps_.empty() && steps_.back().operation == Operation::number;
    const double number = after_number ? steps_.back().number : 0.5;
    if (step.operation == Operation::negate && after_number) {
      steps_.back().number = -number;
    } else if (step.operation == Operation::power && number == std::floor(number) &&
               std::abs(number) <= backend::most_degree) {
      steps_.back() = {Operation::whole_power, static_cast<Index>(number)};
    } else {
      steps_.push_back(step);
    }
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = trim(rest_.substr(count));
    return taken;
  }
  bool accept(std::string_view token) { return rest_.starts_with(token) && !take(token.size()).empty(); }
  void require(std::string_view token) {
    if (!accept(token)) expected(token);
  }

  [[noreturn]] void expected(std::string_view what) const {
    refuse(fmt::format("expected {} {}", what, rest_.empty() ? "at the end" : "at " + quote(rest_)));
  }
  [[noreturn]] void refuse(std::string_view cause) const {
    fail<OptionError>("the feature {}: {}", quote(text_), cause);
  }

  std::string_view text_;
  std::string_view rest_;
  const NameResolver& resolve_;
  std::vector<Step> steps_;
  int nesting_ = 0;
  int height_ = 0;
};

}  // namespace

std::vector<Step> compile_expression(std::string_view text, const NameResolver& resolve) {
  return Compiler(text, resolve).compile();
}

}  // namespace gramian::detail
