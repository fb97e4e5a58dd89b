// fit and tune, with their reports as plain Python values.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "bindings.hpp"
#include "interruptible.hpp"
#include "options.hpp"

namespace gramian::python {
namespace {

std::vector<std::string> warnings_of(const Summary& summary) {
  std::vector<std::string> warnings;
  warnings.reserve(summary.warnings.size());
  for (const std::string& warning : summary.warnings)
    warnings.push_back(with_parameters(warning, detail::kind_named(summary.kind)));
  return warnings;
}

// A row for the intercept, if there is one, and then one for each term.
nb::object estimate_rows(const std::optional<Estimate>& intercept, std::vector<Estimate> estimates) {
  if (intercept) estimates.insert(estimates.begin(), *intercept);
  std::vector<double> cells;
  for (const Estimate& e : estimates)
    cells.insert(cells.end(), {e.value, e.standard_error, e.t, e.p, e.lower, e.upper});
  return to_rows(std::move(cells), estimates.size());
}

void add_standard_errors(nb::dict& out, const Estimate& intercept, std::span<const Estimate> estimates) {
  out["intercept_standard_error"] = intercept.standard_error;
  nb::list errors;
  for (const Estimate& estimate : estimates) errors.append(estimate.standard_error);
  out["standard_errors"] = errors;
}

void add_details(nb::dict& out, const SvmSummary& summary) {
  out["objective"] = summary.objective;
  out["support_vectors"] = summary.support_vectors;
  out["kkt_violation"] = summary.kkt_violation;
  out["duality_gap"] = summary.duality_gap;
  out["iterations"] = summary.iterations;
  out["gamma"] = summary.gamma;
  out["margin"] = summary.margin;
  out["closest_points"] = summary.closest_points;
  nb::list iterations;
  for (const DualSummary& problem : summary.problems) iterations.append(problem.iterations);
  out["iterations_by_problem"] = iterations;
}

void add_details(nb::dict& out, const LeastSquaresSummary& summary) {
  out["rank"] = summary.rank;
  out["condition"] = summary.condition;
  out["degrees_of_freedom"] = summary.degrees_of_freedom;
  out["rss"] = summary.rss;
  out["risk"] = summary.risk;
  out["r_squared"] = summary.r_squared;
  add_standard_errors(out, summary.intercept, summary.estimates);
  if (summary.iterative) return;
  nb::list by_target;
  for (const TargetSummary& target : summary.targets)
    by_target.append(
        estimate_rows(summary.has_intercept ? std::optional(target.intercept) : std::nullopt, target.estimates));
  out["estimates"] = by_target;
}

void add_details(nb::dict& out, const KernelRidgeSummary& summary) {
  out["rss"] = summary.rss;
  out["r_squared"] = summary.r_squared;
  out["kkt_violation"] = summary.kkt_violation;
  out["gamma"] = summary.gamma;
}

void add_details(nb::dict& out, const ClassifierSummary& summary) {
  out["rank"] = summary.rank;
  out["objective"] = summary.objective;
  out["iterations"] = summary.iterations;
  if (summary.estimates.empty()) return;
  add_standard_errors(out, summary.intercept.value_or(Estimate{}), summary.estimates);
  nb::list by_target;
  by_target.append(estimate_rows(summary.intercept, summary.estimates));
  out["estimates"] = by_target;
}

template <class KindSummary>
nb::tuple report(const Fit<KindSummary>& fitted) {
  const KindSummary& summary = fitted.summary;
  nb::dict out;
  out["kind"] = summary.kind;
  out["device"] = summary.device;
  out["solver"] = summary.solver;
  out["rows"] = summary.rows;
  out["features"] = summary.features;
  out["converged"] = summary.converged;
  out["stop_reason"] = detail::name_of(summary.stop_reason);
  out["warnings"] = warnings_of(summary);
  out["seconds"] = summary.seconds;
  out["brief"] = summary.brief();
  add_details(out, summary);
  if (summary.iterative) {
    out["objective"] = summary.iterative->objective;
    out["duality_gap"] = summary.iterative->duality_gap;
    out["iterations"] = summary.iterative->iterations;
    out["nonzeros"] = summary.iterative->nonzeros;
  }
  return nb::make_tuple(Model(fitted.model), out);
}

nb::tuple fit_any(Context& context, const nb::dict& given, const Borrowing<Features>& x, const Borrowing<Targets>& y) {
  const auto fit_kind = [&](const auto& options) {
    return report(
        interruptible([&](const Control& control) { return fit(context, options, x.value, y.value, control); }));
  };
  return naming_parameters(kind_in(given), [&] { return std::visit(fit_kind, model_options(given)); });
}

nb::tuple tune_any(Context& context, const nb::dict& given, const nb::dict& lists, const Borrowing<Features>& x,
                   const Borrowing<Targets>& y) {
  const Tuning tuning = naming_parameters(kind_in(given), [&] {
    const ModelOptions options = model_options(given);
    const Search search = search_options(lists);
    return interruptible(
        [&](const Control& control) { return tune(context, options, search, x.value, y.value, control); });
  });
  nb::list trials;
  for (const Trial& trial : tuning.results) {
    nb::dict tried;
    for (const auto& [name, value] : trial.options) tried[detail::option_named(name).python.c_str()] = value;
    trials.append(nb::make_tuple(tried, trial.fold_scores));
  }
  return nb::make_tuple(trials, warnings_of(tuning.summary));
}

void start_accumulator(Accumulator* self, const nb::dict& given) {
  new (self) Accumulator(naming_parameters(detail::Kind::least_squares,
                                           [&] { return Accumulator(std::get<LeastSquares>(model_options(given))); }));
}

// It leaves `earlier` as it is, so that a chunk that fails loses nothing.
nb::tuple with_chunk(const Accumulator& earlier, Context& context, const Borrowing<Features>& x,
                     const Borrowing<Targets>& y, double forget) {
  Accumulator later = earlier;
  const Fit fitted = naming_parameters(detail::Kind::least_squares, [&] {
    return interruptible([&](const Control& control) {
      later.forget(forget);
      later.add(context, x.value, y.value, control);
      return later.solve(context, control);
    });
  });
  return nb::make_tuple(std::move(later), report(fitted));
}

nb::bytes state_of_accumulator(const Accumulator& accumulator) {
  const std::vector bytes = accumulator.to_bytes();
  return nb::bytes(bytes.data(), bytes.size());
}

void restore_accumulator(Accumulator& accumulator, const nb::bytes& state) {
  new (&accumulator) Accumulator(Accumulator::from_bytes({static_cast<const std::byte*>(state.data()), state.size()}));
}

}  // namespace

void bind_fitting(nb::module_& module) {
  module.def("fit", &fit_any);
  module.def("tune", &tune_any);
  nb::class_<Accumulator>(module, "Accumulator")
      .def("__init__", &start_accumulator)
      .def("with_chunk", &with_chunk)
      .def("__getstate__", &state_of_accumulator)
      .def("__setstate__", &restore_accumulator);
}

}  // namespace gramian::python
