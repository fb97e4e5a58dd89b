#include "cli/report/equation.hpp"

#include <algorithm>
#include <cmath>

#include "cli/report/layout.hpp"
#include "cli/report/outcome.hpp"
#include "options/kernels.hpp"

namespace gramian::cli {
namespace {

// A term that is a sum needs brackets to be multiplied.
std::string factor(const std::string& term) {
  for (int depth = 0; const char c : term) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (depth == 0 && (c == '+' || c == '-' || c == '=')) return fmt::format("({})", shown(term));
  }
  return shown(term);
}

std::string right_side(const Model& model, Index output) {
  std::string text = fmt::format("{:.10g}", model.intercept(output));
  if (model.terms().empty()) {
    return text + fmt::format(" + Σ aᵢ · K(xᵢ, x), over {}\n",
                              counted(std::ssize(model.dual(output).vectors), "support vector"));
  }
  const std::size_t count = model.terms().size();
  const std::size_t most = model.outputs() == 1 ? 40 : most_listed;
  for (std::size_t t = 0; t < std::min(count, most); ++t) {
    const double value = model.coefficients(output)[t];
    text += fmt::format("{}{} {:.10g} · {}", count > 3 ? "\n      " : " ", value < 0 ? '-' : '+', std::abs(value),
                        factor(model.terms()[t]));
  }
  return text + "\n" + and_more(count, most);
}

std::string left_side(const Model& model, Index output) {
  const std::span classes = model.classes();
  if (classes.empty()) return model.outputs() == 1 ? shown(target_name(model)) : fmt::format("y{}", output + 1);
  if (model.outputs() == 1) return "f(x)";
  if (has_class_scores(model)) return fmt::format("score({})", shown(classes[output]));
  const auto [a, b] = class_pairs(model)[output];
  return fmt::format("f({} over {})", shown(classes[b]), shown(classes[a]));
}

std::string kernel_line(const Kernel& kernel) {
  if (detail::is_opaque(kernel)) return "  K is precomputed: the data hold its values\n";
  return fmt::format("  K(x, z) = {}, on the rows after the fit's scaling and basis, if any\n",
                     detail::formula_of(kernel));
}

std::string rule(const Model& model) {
  const std::span classes = model.classes();
  if (classes.empty()) return {};
  if (kind_of(model) == Kind::one_class) return "  f(x) > 0 predicts 1, inside the region, and otherwise -1\n";
  if (has_class_scores(model)) return "  the highest score wins; the probabilities are in proportion to exp(score)\n";
  if (has_margin(model) && model.has_probabilities()) return "  f is calibrated, and the likeliest class wins\n";
  if (classes.size() > 2) return "  f(b over a) > 0 votes for b, and otherwise for a; the most votes win\n";
  const std::string text =
      fmt::format("  f(x) > 0 predicts {}, and otherwise {}\n", quote(classes[1]), quote(classes[0]));
  if (has_margin(model)) return text + "  the margin lies between f(x) = -1 and 1\n";
  return text + fmt::format("  the probability of {} is 1 / (1 + exp(-f(x)))\n", quote(classes[1]));
}

}  // namespace

std::string equation(const Model& model) {
  std::string text;
  for (Index output = 0; output < std::min<Index>(model.outputs(), most_listed); ++output) {
    text += fmt::format("  {} = {}", left_side(model, output), right_side(model, output));
  }
  text += and_more(model.outputs(), most_listed);
  const std::optional kernel = model.kernel();
  return text + (kernel && model.terms().empty() ? kernel_line(*kernel) : "") + rule(model);
}

}  // namespace gramian::cli
