#include "engines/dual/checkpoint.hpp"

#include <algorithm>
#include <bit>

#include "common/parallel.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// The file is this line, a checksum and a packet. Raise the number with every change to what is packed.
constexpr std::string_view heading = "gramian checkpoint 1\n";

std::uint64_t digest_of(std::span<const std::byte> bytes) {
  std::uint64_t digest = bytes.size();
  for (; !bytes.empty(); bytes = bytes.subspan(std::min(bytes.size(), sizeof digest))) {
    std::uint64_t word = 0;
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof word), reinterpret_cast<std::byte*>(&word));
    digest = mix(digest + word + 1);
  }
  return digest;
}

// A sum over the numbers that are not 0, each with its place, so that neither the ranks nor the storage matter.
// The mean that filled a hole follows the ranks in its last bits, so it counts as the hole.
std::uint64_t digest_of(const Training& training, const backend::Matrix& values, std::span<const double> fills = {}) {
  std::uint64_t digest = 0;
  const auto add = [&, first = training.split.own().first](Index row, Index column, double value) {
    if (!fills.empty() && value == fills[column]) value = HUGE_VAL;
    if (value != 0)
      digest += mix(mix(((first + row) * values.columns()) + column) + std::bit_cast<std::uint64_t>(value));
  };
  const Index slab = 16 * rows_per_task(values.row_length());
  for (Index first = 0; first < values.rows(); first += slab) {
    const backend::Matrix some = values.slice(first, std::min(slab, values.rows() - first));
    for (Index row = first; some.sparse != nullptr && row < first + some.rows(); ++row) {
      const auto [columns, numbers] = values.nonzeros(row);
      for (Index k = 0; k < std::ssize(numbers); ++k) add(row, columns[k], numbers[k]);
    }
    const std::vector dense = some.sparse == nullptr ? host_copy(training.runtime, some) : std::vector<double>{};
    for (Index k = 0; k < std::ssize(dense); ++k) add(first + (k / some.columns()), k % some.columns(), dense[k]);
  }
  return training.group.sum(digest);
}

std::string describe(const Kernel& kernel) {
  std::string text = fmt::to_string(kernel.index());
  std::visit(
      [&](const auto& own) {
        text += fmt::format(" {}", own.scale);
        if constexpr (requires { own.degree; }) text += fmt::format(" {}", own.degree);
        if constexpr (requires { own.coef0; }) text += fmt::format(" {}", own.coef0);
        if constexpr (requires { own.gamma; }) {
          const double* number = std::get_if<double>(&own.gamma);
          text += fmt::format(" {}", number != nullptr ? *number : -static_cast<int>(std::get<GammaRule>(own.gamma)));
        }
      },
      kernel);
  return text;
}

std::map<std::string, std::string> identify(const Training& training, const SvmOptions& settings) {
  const auto digest = [](const auto&... values) { return fmt::to_string(digest_of(packed(values...))); };
  const Basis& basis = settings.basis;
  return {{"other data",
           digest(training.split.total(), training.x.values.columns(), training.schema.categories,
                  digest_of(training, training.x.values, training.x.fills), digest_of(training, training.y.values))},
          {"other weights", digest(digest_of(training, training.y.weights))},
          {"another kind", std::string(name_of(settings.kind))},
          {"another kernel", describe(settings.kernel)},
          {"another cost", digest(settings.cost)},
          {"another nu", digest(settings.nu)},
          {"another epsilon", digest(settings.epsilon)},
          {"other class weights", digest(settings.class_weights.balanced, settings.class_weights.by_label)},
          {"another choice of probability", digest(settings.probability)},
          {"another tol", digest(settings.tol)},
          {"another basis", digest(basis.parts, basis.features, basis.callable.names, describe(basis.kernel))},
          {"another scaling", digest(settings.scale)},
          {"another solver", digest(settings.solver)},
          {"another seed", digest(training.runtime.seed())}};
}

// All that the solver has changed in a problem. The interior point goes on from its iterate, and the posed β.
Bytes state_of(const DualProblem& problem) {
  if (!problem.iterate.empty()) return packed(problem.iterations, problem.iterate);
  return packed(problem.iterations, problem.iterate, problem.beta, problem.gradient, problem.naps, problem.travel,
                problem.needs_float64);
}

void restore(std::span<const std::byte> state, DualProblem& problem) {
  unpack(state, problem.iterations);
  unpack(state, problem.iterate);
  if (problem.iterate.empty())
    unpack_all(state, problem.beta, problem.gradient, problem.naps, problem.travel, problem.needs_float64);
}

}  // namespace

SolverCheckpoint::SolverCheckpoint(Checkpoint options, const Training& training, const SvmOptions& settings)
    : options_(std::move(options)), writes_(training.group.is_first()), identity_(identify(training, settings)) {
  require_positive("checkpoint-seconds", options_.seconds);
  std::string file;
  if (writes_) {
    std::error_code absent;
    if (options_.path.empty() || options_.path == "-" || std::filesystem::is_other(options_.path, absent))
      fail<OptionError>("the checkpoint needs the name of a file");
    check_replaceable(options_.path);
    if (std::filesystem::exists(options_.path, absent)) file = read_file(options_.path);
  }
  training.group.broadcast(0, file);
  if (file.empty()) return;
  if (!file.starts_with(heading)) {
    fail("{}: this is not a checkpoint{}; name another file, or remove it", options_.path.string(),
         file.starts_with(heading.substr(0, heading.rfind(' '))) ? " of this version of gramian" : "");
  }
  load(std::as_bytes(std::span(file).subspan(heading.size())));
}

void SolverCheckpoint::load(std::span<const std::byte> file) {
  std::uint64_t checksum = 0;
  if (file.size() > sizeof checksum) unpack(file, checksum);
  if (file.empty() || checksum != digest_of(file))
    fail("{}: the checkpoint is damaged; remove it to start again", options_.path.string());
  std::map<std::string, std::string> theirs;
  unpack_all(file, theirs, finished_, states_);
  std::vector<std::string_view> differences;
  for (const auto& [name, value] : identity_) {
    if (theirs[name] != value) differences.push_back(name);
  }
  if (differences.empty()) return;
  fail("{}: the checkpoint is of a fit with {}; name another file, or remove it to start again", options_.path.string(),
       fmt::join(differences, " and "));
}

void SolverCheckpoint::open(std::span<const Index> numbers, std::span<DualProblem> problems) {
  for (Index k = 0; k < std::ssize(numbers); ++k) {
    if (const auto saved = states_.extract(numbers[k])) restore(saved.mapped(), problems[k]);
    open_[numbers[k]] = &problems[k];
  }
}

void SolverCheckpoint::close(Index number, const DualProblem& problem, const Solution& solution) {
  open_.erase(number);
  if (is_cut_short(problem.stop)) {
    states_[number] = state_of(problem);
  } else {
    finished_[number] = solution;
  }
}

void SolverCheckpoint::save() {
  if (writes_) {
    std::map<Index, Bytes> states = states_;
    for (const auto& [number, problem] : open_) states[number] = state_of(*problem);
    const Bytes body = packed(identity_, finished_, states);
    const Bytes checksum = packed(digest_of(body));
    replace_file(options_.path, std::array{heading, as_text(checksum), as_text(body)});
  }
  saved_at_ = clock_.seconds();
}

}  // namespace gramian::detail
