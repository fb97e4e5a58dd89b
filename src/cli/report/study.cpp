#include "cli/report/study.hpp"

#include <array>
#include <chrono>
#include <fstream>

#include "support/text.hpp"

namespace gramian::cli {
namespace {

Json kernel_options(const Kernel& kernel) {
  constexpr std::array names{"rbf", "linear", "poly", "sigmoid", "laplacian", "precomputed"};
  Json object{{"kernel", names.at(kernel.index())}};
  std::visit(
      [&](const auto& own) {
        object["kernel-scale"] = own.scale;
        if constexpr (requires { own.degree; }) object["degree"] = own.degree;
        if constexpr (requires { own.coef0; }) object["coef0"] = own.coef0;
      },
      kernel);
  return object;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace

Json resolved_options(const ModelOptions& options, const Summary& summary, std::uint64_t seed) {
  constexpr std::array scales{"none", "standard", "range"};
  Json object{{"solver", summary.solver}, {"seed", seed}};
  std::visit(
      [&](const auto& own) {
        object.update({{"basis", own.basis.parts},
                       {"feature", own.basis.features},
                       {"scale", scales.at(static_cast<std::size_t>(own.scale))}});
        if constexpr (requires { own.kernel; }) object.update(kernel_options(own.kernel));
        if constexpr (requires { own.cost; }) object["cost"] = own.cost;
        if constexpr (requires { own.nu; }) object["nu"] = own.nu;
        if constexpr (requires { own.epsilon; }) object["epsilon"] = own.epsilon;
        if constexpr (requires { own.ridge; }) object["ridge"] = own.ridge;
        if constexpr (requires { own.intercept; }) object["no-intercept"] = !own.intercept;
        if constexpr (requires { own.precision_weights; }) object["precision-weights"] = own.precision_weights;
        if constexpr (requires { own.class_weights; }) {
          object["class-weight"] = own.class_weights.balanced ? Json("balanced") : Json(own.class_weights.by_label);
          object["probability"] = own.probability;
        }
        if constexpr (requires { own.tol; }) object["tol"] = own.tol;
        if constexpr (requires { own.max_seconds; }) object["max-seconds"] = or_null(own.max_seconds);
        if constexpr (requires { own.max_iterations; }) object["max-iterations"] = or_null(own.max_iterations);
      },
      options);
  return object;
}

// getrusage would count what the parent held when it forked.
Index peak_memory() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  Index kibibytes = 0;
  status >> kibibytes;
  return kibibytes << 10;
}

Control traced(Control control, const Ranks& ranks, std::string& text) {
  const bool is_alone = ranks.group().is_alone();
  text = is_alone ? "seconds,objective,violation\n" : "seconds,objective,violation,messages,bytes\n";
  control.on_progress = [&text, &traffic = ranks.traffic(), is_alone, next = control.on_progress,
                         start = std::chrono::steady_clock::now()](const Progress& progress) {
    if (progress.objective && progress.violation) {
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      text += fmt::format("{:.6f},{},{}", taken.count(), *progress.objective, *progress.violation);
      text += is_alone ? "\n" : fmt::format(",{},{}\n", traffic.messages, traffic.bytes);
    }
    next(progress);
  };
  return control;
}

}  // namespace gramian::cli
