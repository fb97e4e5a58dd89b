#include "cli/report/equation.hpp"

#include <algorithm>
#include <cmath>

#include "cli/report/outcome.hpp"
#include "cli/report/wording.hpp"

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

std::string left_side(const Model& model, const ModelFacts& facts, Index output) {
  const std::span classes = model.classes();
  if (classes.empty()) return model.outputs() == 1 ? shown(facts.target) : fmt::format("y{}", output + 1);
  if (model.outputs() == 1) return "f(x)";
  if (has_class_scores(model)) return fmt::format("score({})", shown(classes[output]));
  const auto [a, b] = class_pairs(model)[output];
  return fmt::format("f({} over {})", shown(classes[b]), shown(classes[a]));
}

std::string kernel_formula(const ModelFacts& facts) {
  const std::string product =
      fmt::format("{:.6g} · ⟨x, z⟩ {} {:.6g}", facts.gamma, facts.coef0 < 0 ? '-' : '+', std::abs(facts.coef0));
  if (facts.kernel == "rbf") return fmt::format("exp(-{:.6g} · ‖x - z‖²)", facts.gamma);
  if (facts.kernel == "laplacian") return fmt::format("exp(-{:.6g} · ‖x - z‖₁)", facts.gamma);
  if (facts.kernel == "poly") return fmt::format("({})^{}", product, facts.degree);
  if (facts.kernel == "sigmoid") return fmt::format("tanh({})", product);
  return "⟨x, z⟩";
}

std::string kernel_line(const ModelFacts& facts) {
  if (facts.kernel == "precomputed") return "  K is precomputed: the data hold its values\n";
  return fmt::format("  K(x, z) = {}{}, on the rows after the fit's scaling and basis, if any\n",
                     facts.kernel_scale == 1 ? "" : fmt::format("{:.6g} · ", facts.kernel_scale),
                     kernel_formula(facts));
}

std::string rule(const Model& model) {
  const std::span classes = model.classes();
  if (classes.empty()) return {};
  if (model.kind() == "one-class") return "  f(x) > 0 predicts 1, inside the region, and otherwise -1\n";
  if (has_class_scores(model)) return "  the highest score wins; the probabilities are in proportion to exp(score)\n";
  if (has_margin(model) && model.has_probabilities()) return "  f is calibrated, and the likeliest class wins\n";
  if (classes.size() > 2) return "  f(b over a) > 0 votes for b, and otherwise for a; the most votes win\n";
  const std::string text =
      fmt::format("  f(x) > 0 predicts {}, and otherwise {}\n", quote(classes[1]), quote(classes[0]));
  if (has_margin(model)) return text + "  the margin lies between f(x) = -1 and 1\n";
  return text + fmt::format("  the probability of {} is 1 / (1 + exp(-f(x)))\n", quote(classes[1]));
}

}  // namespace

std::string equation(const Model& model, const ModelFacts& facts) {
  std::string text;
  for (Index output = 0; output < std::min<Index>(model.outputs(), most_listed); ++output) {
    text += fmt::format("  {} = {}", left_side(model, facts, output), right_side(model, output));
  }
  text += and_more(model.outputs(), most_listed);
  return text + (model.terms().empty() ? kernel_line(facts) : "") + rule(model);
}

}  // namespace gramian::cli
