// From the options of `fit` to those of one kind of model.
#pragma once

#include <gramian/gramian.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace gramian::cli {

struct ModelArguments {
  std::string kind;
  Basis basis;
  Scale scale = Scale::none;
  bool no_intercept = false;
  bool precision_weights = false;
  std::string solver = "auto";
  std::string kernel = "rbf";
  // It has every kernel parameter.
  Poly shape;
  double cost = 1;
  double nu = 0.5;
  double epsilon = 0.1;
  ClassWeights class_weights;
  bool probability = false;
  std::optional<Index> max_iterations;
  std::optional<double> ridge;
  std::optional<double> tol;
  std::optional<double> max_seconds;
  // The names of the options that were given.
  std::vector<std::string> given;
};

inline constexpr std::string_view all_kinds =
    "least-squares, kernel-ridge, svc, nu-svc, hard-margin, svr, nu-svr, one-class, logistic, lda";

// Throws an OptionError for an option that is wrong, or that the kind does not have.
ModelOptions choose_options(const ModelArguments& arguments, std::vector<std::string>& warnings);

// The same for a search. It checks every value in the lists, before any file is read.
ModelOptions choose_options(ModelArguments arguments, const Search& search, std::vector<std::string>& warnings);

}  // namespace gramian::cli
