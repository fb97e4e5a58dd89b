// The kinds of model, and what each does with its targets.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace gramian::detail {

// In the order of the alternatives of ModelOptions.
enum class Kind { least_squares, kernel_ridge, svc, nu_svc, hard_margin, svr, nu_svr, one_class, logistic, lda };

enum class Task { regression, classification, novelty_detection };

// A linear model is a weighted sum of its terms. The other two keep support vectors and a kernel.
enum class Method { linear, kernel_ridge, svm };

struct KindTraits {
  Kind kind;
  // On the command line, in summaries and in model files.
  std::string_view name;
  Task task;
  Method method;
};

inline constexpr std::array<KindTraits, 10> kinds{{
    {Kind::least_squares, "least-squares", Task::regression, Method::linear},
    {Kind::kernel_ridge, "kernel-ridge", Task::regression, Method::kernel_ridge},
    {Kind::svc, "svc", Task::classification, Method::svm},
    {Kind::nu_svc, "nu-svc", Task::classification, Method::svm},
    {Kind::hard_margin, "hard-margin", Task::classification, Method::svm},
    {Kind::svr, "svr", Task::regression, Method::svm},
    {Kind::nu_svr, "nu-svr", Task::regression, Method::svm},
    {Kind::one_class, "one-class", Task::novelty_detection, Method::svm},
    {Kind::logistic, "logistic", Task::classification, Method::linear},
    {Kind::lda, "lda", Task::classification, Method::linear},
}};

constexpr const KindTraits& traits(Kind kind) { return kinds.at(static_cast<std::size_t>(kind)); }
constexpr std::string_view name_of(Kind kind) { return traits(kind).name; }
constexpr bool classifies(Kind kind) { return traits(kind).task == Task::classification; }
constexpr bool regresses(Kind kind) { return traits(kind).task == Task::regression; }
constexpr bool is_svm(Kind kind) { return traits(kind).method == Method::svm; }
// Whether it separates classes by a margin between f(x) = −1 and 1.
constexpr bool has_margin(Kind kind) { return is_svm(kind) && classifies(kind); }
constexpr bool has_kernel(Kind kind) { return traits(kind).method != Method::linear; }

constexpr std::optional<Kind> find_kind(std::string_view name) {
  for (const KindTraits& entry : kinds) {
    if (entry.name == name) return entry.kind;
  }
  return std::nullopt;
}

}  // namespace gramian::detail
