// By recursive descent, with a list of terms as the value of each rule. The empty term is the intercept.
//
//   formula     = [expression] "~" sum
//   sum         = ["+" | "-"] crossing {("+" | "-") crossing}
//   crossing    = interaction {("*" | "/") interaction}
//   interaction = power {":" power}
//   power       = primary [("^" | "**") whole number]
//   primary     = "(" sum ")" | "." | "0" | "1" | name | function's call | factor's call | family's call
#include "options/formula/formula.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

// The most terms that multiplying out may make on its way. It takes under a second, and no fit could hold the result.
constexpr Index most_terms_made = 1'000'000;

// Distinct terms, in the order in which they came.
class TermList {
 public:
  void add(const FormulaTerm& term) {
    if (known_.insert(term).second) terms_.push_back(term);
  }
  void remove(const TermList& others) {
    for (const FormulaTerm& term : others.terms_) known_.erase(term);
    std::erase_if(terms_, [&](const FormulaTerm& term) { return others.known_.contains(term); });
  }
  [[nodiscard]] const std::vector<FormulaTerm>& all() const { return terms_; }
  [[nodiscard]] Index size() const { return std::ssize(terms_); }

 private:
  std::vector<FormulaTerm> terms_;
  std::set<FormulaTerm> known_;
};

TermList list_of(const FormulaTerm& term) {
  TermList list;
  list.add(term);
  return list;
}

FormulaTerm crossed(const FormulaTerm& a, const FormulaTerm& b) {
  FormulaTerm both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

// A column that is the target is not read as a feature, so no term can have it, even within an expression.
bool gives_away(const Expression& argument, const Expression& target) {
  if (!target.is_column()) return argument.key() == target.key();
  return std::ranges::any_of(argument.references, [&](const Reference& each) {
    return each.name == target.references[0].name || (each.column && each.column == target.references[0].column);
  });
}

bool names_a_factor(std::string_view word) {
  return word == "C" || lower_case(word) == "factor" || word == "as.factor";
}

class FormulaParser {
 public:
  // With no `names`, "." is a column like any other.
  FormulaParser(std::string_view text, const ColumnNames* names, std::span<const Index> set_aside)
      : result_{{"the formula", std::string(text)}}, names_(names), set_aside_(set_aside.begin(), set_aside.end()) {}

  ParsedFormula parse() && {
    if (in_.rest().find('~') == std::string_view::npos)
      in_.refuse(in_.place(), "it needs a ~ between the target and the terms, as in y ~ a + b");
    if (!in_.next_is("~")) left_side();
    result_.tilde = in_.place();
    in_.require("~");
    result_.terms = sum(true).all();
    if (!in_.rest().empty()) in_.expected("one of + - : * / ^, or I( ) around other arithmetic,");
    result_.intercept = std::erase(result_.terms, FormulaTerm{}) > 0;
    if (result_.terms.empty()) in_.refuse(in_.place(), "it has no term but the intercept");
    std::ranges::stable_sort(result_.terms, {}, &FormulaTerm::size);
    for (const FormulaTerm& term : result_.terms) check(term);
    return std::move(result_);
  }

 private:
  // A classifier takes any target for labels, so R's factor(y) says nothing more than y.
  void left_side() {
    const std::size_t start = in_.place();
    const bool is_factor = names_a_factor(in_.take_word()) && in_.accept("(");
    if (!is_factor) in_.go_back(start);
    result_.left = looked_up(take_expression(in_));
    if (is_factor) in_.require(")");
    for (const Reference& reference : result_.left->references) {
      if (reference.column) set_aside_.insert(*reference.column);
    }
  }

  void check(const FormulaTerm& term) const {
    for (const Index position : term) {
      const Variable& variable = result_.variables[position];
      if (variable.is_layer() && term.size() > 1)
        in_.refuse(variable.place, fmt::format("{} cannot be crossed; give it more columns", variable.part.name()));
      if (!result_.left) continue;
      for (const Expression& argument : variable.arguments) {
        if (gives_away(argument, *result_.left)) in_.refuse(variable.place, "the target cannot be in a term too");
      }
    }
  }

  TermList sum(bool is_outermost) {
    TermList terms = is_outermost ? list_of({}) : TermList{};
    bool removes = !in_.accept("+") && in_.accept("-");
    do {
      const std::size_t start = in_.place();
      const bool is_zero = accept_digit('0');
      const TermList more = is_zero ? list_of({}) : crossing();
      if (removes == is_zero) {
        add(terms, more);
      } else {
        if (!is_outermost && std::ranges::count(more.all(), FormulaTerm{}) > 0)
          in_.refuse(start, "the intercept can be left out only outside brackets");
        spend(terms.size());
        terms.remove(more);
      }
      removes = in_.next_is("-");
    } while (in_.accept("+") || in_.accept("-"));
    return terms;
  }

  // a*b is a + b + a:b, and a/b is a + a:b.
  TermList crossing() {
    TermList terms = interaction();
    while (in_.next_is("*/")) {
      const bool nests = in_.take(1) == "/";
      const TermList right = interaction();
      FormulaTerm whole;
      for (const FormulaTerm& term : terms.all()) whole = nests ? crossed(whole, term) : whole;
      const TermList products = product(nests ? list_of(whole) : terms, right);
      if (!nests) add(terms, right);
      add(terms, products);
    }
    return terms;
  }

  TermList interaction() {
    TermList terms = power();
    while (in_.accept(":")) terms = product(terms, power());
    return terms;
  }

  TermList power() {
    const std::size_t start = in_.place();
    const bool has_dot = in_.next_is("(.");
    TermList base = primary();
    const std::string written = in_.since(start);
    const std::size_t place = in_.place();
    if (!in_.accept("^") && !in_.accept("**")) return base;
    // R would quietly take x^2 for x.
    if (base.size() == 1 && !(has_dot && written.find('.') != std::string::npos))
      in_.refuse(place, fmt::format("^ crosses the terms of a sum; write a power as I({}^2)", written));
    const Index order = whole_number(take_operand(in_), 1, backend::most_degree, "the order of the interactions");
    TermList terms = base;
    for (Index k = 1; k < order; ++k) add(terms, product(terms, base));
    return terms;
  }

  TermList primary() {
    const std::size_t start = in_.place();
    if (in_.accept("(")) {
      in_.enter();
      TermList terms = sum(false);
      in_.require(")");
      in_.leave();
      return terms;
    }
    if (accept_digit('1')) return list_of({});
    if (in_.next_is_number() || in_.next_is("\"'"))
      in_.refuse(start, "a term is a column, in backquotes if it is not a plain word; arithmetic goes in I( )");
    if (accept_dot()) return each_alone({.arguments = dot(start), .place = start});
    const std::string_view word = in_.accept("random-fourier") ? "random-fourier" : in_.take_word();
    if (word.empty() && !in_.next_is("`")) in_.expected("a term");
    if (word.empty() || !in_.accept("(") || is_function(word)) {
      in_.go_back(start);
      return each_alone({.arguments = {looked_up(take_operand(in_))}, .place = start});
    }
    if (names_a_factor(word)) return factor(start);
    if (const FamilyEntry* entry = find_family(word)) return family(*entry, start);
    in_.refuse(start, fmt::format("{} is not a function; they are I factor {} {}", quote(word), list_family_names(),
                                  list_functions()));
  }

  TermList factor(std::size_t start) {
    Variable variable{Variable::Form::factor, {looked_up(take_expression(in_))}, start};
    if (in_.accept(","))
      variable.kept_levels = whole_number(take_expression(in_), 1, most_terms_made, "the number of levels to keep");
    in_.require(")");
    return each_alone(variable);
  }

  TermList family(const FamilyEntry& entry, std::size_t start) {
    Variable variable{Variable::Form::family, {}, start};
    Expression last;
    do {
      last.place = in_.place();
      const bool is_dot = accept_dot();
      variable.is_from_dot |= is_dot;
      last = is_dot ? Expression{".", last.place} : looked_up(take_expression(in_));
      if (!in_.next_is(",")) break;
      for (Expression& argument : is_dot ? dot(last.place) : std::vector{last})
        variable.arguments.push_back(std::move(argument));
    } while (in_.accept(","));
    if (variable.arguments.empty() && in_.next_is(")"))
      in_.refuse(start, fmt::format("{0} takes its columns and then a number, as in {0}(x, 5)", entry.name));
    in_.require(")");
    variable.part = {entry.family,
                     whole_number(last, entry.least, entry.most, fmt::format("the last argument of {}", entry.name))};
    for (const Expression& argument : variable.arguments) {
      if (variable.is_layer() && !argument.is_column())
        in_.refuse(argument.place, fmt::format("{} takes plain columns", entry.name));
    }
    return variable.is_layer() || entry.family == Family::poly ? list_of({enrol(variable)}) : each_alone(variable);
  }

  // A term for each argument.
  TermList each_alone(Variable variable) {
    TermList terms;
    for (Expression& argument : std::exchange(variable.arguments, {})) {
      variable.arguments = {std::move(argument)};
      terms.add({enrol(variable)});
    }
    return terms;
  }

  Index enrol(const Variable& variable) {
    std::string key = fmt::format("{} {} {} {}", static_cast<int>(variable.form),
                                  static_cast<int>(variable.part.family), variable.part.size, variable.kept_levels);
    for (const Expression& argument : variable.arguments) key += fmt::format("({})", argument.key());
    const auto [entry, is_new] = positions_.emplace(std::move(key), std::ssize(result_.variables));
    if (is_new) result_.variables.push_back(variable);
    return entry->second;
  }

  std::vector<Expression> dot(std::size_t place) {
    if (names_ == nullptr) return {Expression::of_column(".", place)};
    std::vector<Expression> columns;
    for (Index c = 0; c < std::ssize(names_->all()); ++c) {
      if (!set_aside_.contains(c)) columns.push_back(looked_up(Expression::of_column(names_->all()[c], place)));
    }
    spend(std::ssize(columns));
    return columns;
  }

  bool accept_word(std::string_view word) {
    const std::size_t start = in_.place();
    if (in_.take_word() == word) return true;
    in_.go_back(start);
    return false;
  }
  bool accept_dot() { return accept_word("."); }
  bool accept_digit(char digit) { return accept_word({&digit, 1}); }

  [[nodiscard]] Expression looked_up(Expression expression) const {
    if (names_ != nullptr) expression.look_up(*names_);
    return expression;
  }

  [[nodiscard]] Index whole_number(const Expression& given, Index least, Index most, std::string_view what) const {
    const Index number = gramian::parse<Index>(given.text).value_or(0);
    if (number < least || number > most)
      in_.refuse(given.place, fmt::format("{} must be a whole number from {} to {}", what, least, most));
    return number;
  }

  void add(TermList& terms, const TermList& more) {
    spend(more.size());
    for (const FormulaTerm& term : more.all()) terms.add(term);
  }

  TermList product(const TermList& left, const TermList& right) {
    spend(left.size() * right.size());
    TermList terms;
    for (const FormulaTerm& a : left.all()) {
      for (const FormulaTerm& b : right.all()) terms.add(crossed(a, b));
    }
    return terms;
  }

  void spend(Index terms) {
    made_ += terms;
    if (made_ > most_terms_made) in_.refuse(in_.place(), "it has too many terms to multiply out");
  }

  ParsedFormula result_;
  Scanner in_{result_.source};
  const ColumnNames* names_;
  std::set<Index> set_aside_;
  std::map<std::string, Index> positions_;
  Index made_ = 0;
};

}  // namespace

ParsedFormula ParsedFormula::of(std::string_view text) { return FormulaParser(text, nullptr, {}).parse(); }

ParsedFormula ParsedFormula::on_table(std::string_view text, const ColumnNames& names,
                                      std::span<const Index> set_aside) {
  ParsedFormula formula = FormulaParser(text, &names, set_aside).parse();
  for (const Variable& variable : formula.variables) {
    for (const Expression& argument : variable.arguments) argument.require_known(formula.source, names);
  }
  return formula;
}

ParsedFormula ParsedFormula::on_features(std::string_view text, std::span<const std::string> features) {
  const ColumnNames names(features);
  ParsedFormula formula = FormulaParser(text, &names, {}).parse();
  for (const Variable* variable : formula.used_variables()) {
    for (const Expression& argument : variable->arguments) argument.require_known(formula.source, names);
  }
  return formula;
}

std::vector<const Variable*> ParsedFormula::used_variables() const {
  std::set<const Variable*> used;
  for (const FormulaTerm& term : terms) {
    for (const Index position : term) used.insert(&variables[position]);
  }
  return {used.begin(), used.end()};
}

std::vector<ColumnUse> ParsedFormula::column_uses() const {
  std::map<Index, ColumnUse> by_column;
  for (const Variable* variable : used_variables()) {
    for (const Expression& argument : variable->arguments) {
      const bool is_factor = variable->form == Variable::Form::factor && argument.is_column();
      const Index kept = is_factor ? variable->kept_levels : 0;
      for (const Reference& reference : argument.references) {
        const Index column = reference.column.value_or(0);
        ColumnUse& use = by_column.try_emplace(column, ColumnUse{column, true, kept}).first->second;
        use.is_factor &= is_factor;
        use.kept_levels = kept == 0 || use.kept_levels == 0 ? 0 : std::max(use.kept_levels, kept);
        if (variable->needs_numbers(argument) && !reference.text) use.as_number = reference.place;
      }
    }
  }
  std::vector<ColumnUse> uses;
  uses.reserve(by_column.size());
  for (const auto& [column, use] : by_column) uses.push_back(use);
  return uses;
}

}  // namespace gramian::detail
