// LIBSVM's model file, in and out.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "kernel_model/libsvm_model.hpp"

namespace gramian::detail {
namespace {

class Header {
 public:
  // Leaves `rest` at the support vectors.
  Header(std::string_view& rest, Index& line) {
    const std::set<std::string_view> known{"svm_type", "kernel_type",        "degree", "gamma", "coef0",
                                           "nr_class", "total_sv",           "rho",    "label", "probA",
                                           "probB",    "prob_density_marks", "nr_sv"};
    while (true) {
      if (rest.empty()) fail("the LIBSVM model is cut short");
      std::string_view text = take_line(rest);
      ++line;
      const std::string_view key = take_word(text);
      if (key == "SV") return;
      if (!key.empty() && !known.contains(key)) fail("line {}: {} is not a key of LIBSVM's models", line, quote(key));
      fields_[key] = text;
    }
  }

  // Exactly `count`, or none if the key is absent and not needed.
  template <class T>
  [[nodiscard]] std::vector<T> numbers(std::string_view key, Index count, bool needed = true) const {
    const auto found = fields_.find(key);
    if (found == fields_.end() && !needed) return {};
    std::vector<T> values;
    std::string_view rest = found == fields_.end() ? "" : found->second;
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
      const std::optional<T> value = parse<T>(word);
      if (!value || !std::isfinite(*value)) damaged(key);
      values.push_back(*value);
    }
    if (std::ssize(values) != count) damaged(key);
    return values;
  }

  [[nodiscard]] int choice(std::string_view key, std::span<const std::string_view> names) const {
    const auto field = fields_.find(key);
    const auto found = std::ranges::find(names, field == fields_.end() ? "" : trim(field->second));
    if (found == names.end()) damaged(key);
    return static_cast<int>(found - names.begin());
  }

 private:
  std::map<std::string_view, std::string_view> fields_;
};

bool has_gamma(int kernel) { return kernel >= 1 && kernel <= 3; }
bool has_coef0(int kernel) { return kernel == 1 || kernel == 3; }

void read_vector(LibsvmModel& model, std::string_view rest, Index line) {
  for (Index k = 1; k < model.classes; ++k) {
    const std::optional value = parse<double>(take_word(rest));
    if (!value || !std::isfinite(*value)) fail("line {}: expected {}", line, counted(model.classes - 1, "coefficient"));
    model.coefficients.push_back(*value);
  }
  Index last = -1;
  for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
    const std::optional entry = parse_entry(word);
    if (!entry || entry->index <= last || entry->index > INT32_MAX)
      fail("line {}: {} is not index:value, in ascending order", line, quote(word));
    last = model.vectors.entries.emplace_back(*entry).index;
  }
  model.vectors.starts.push_back(std::ssize(model.vectors.entries));
}

}  // namespace

LibsvmModel LibsvmModel::parse(std::string_view text) {
  Index line = 0;
  const Header header(text, line);
  LibsvmModel model;
  model.type = header.choice("svm_type", libsvm_types);
  model.kernel = header.choice("kernel_type", libsvm_kernels);
  if (model.kernel == 1) model.degree = header.numbers<int>("degree", 1)[0];
  if (has_gamma(model.kernel)) model.gamma = header.numbers<double>("gamma", 1)[0];
  if (has_coef0(model.kernel)) model.coef0 = header.numbers<double>("coef0", 1)[0];
  if (model.degree < 0 || model.gamma < 0) damaged("kernel_type");
  model.classes = header.numbers<int>("nr_class", 1)[0];
  if (model.classifies() ? model.classes < 1 : model.classes != 2) damaged("nr_class");
  const Index pairs = model.classes * (model.classes - 1) / 2;
  const Index total = header.numbers<int>("total_sv", 1)[0];
  model.rho = header.numbers<double>("rho", pairs);
  model.prob_a = header.numbers<double>("probA", pairs, false);
  model.density_marks = header.numbers<double>("prob_density_marks", 10, false);
  if (model.classifies()) {
    model.prob_b = header.numbers<double>("probB", std::ssize(model.prob_a), !model.prob_a.empty());
    model.labels = header.numbers<int>("label", model.classes);
    model.counts = header.numbers<int>("nr_sv", model.classes);
    if (std::ssize(std::set(model.labels.begin(), model.labels.end())) != model.classes) damaged("label");
    if (std::ranges::min(model.counts) < 0 ||
        std::accumulate(model.counts.begin(), model.counts.end(), Index{0}) != total)
      damaged("nr_sv");
  }
  if (total < 0) damaged("total_sv");
  if (total > 0 && !text.ends_with('\n')) fail("the LIBSVM model is cut short");
  while (model.vectors.rows() < total) {
    if (text.empty()) fail("the LIBSVM model is cut short");
    read_vector(model, take_line(text), ++line);
  }
  return model;
}

std::string LibsvmModel::text() const {
  std::string all = fmt::format("svm_type {}\nkernel_type {}\n", libsvm_types.at(type), libsvm_kernels.at(kernel));
  const auto out = std::back_inserter(all);
  if (kernel == 1) fmt::format_to(out, "degree {}\n", degree);
  if (has_gamma(kernel)) fmt::format_to(out, "gamma {:.17g}\n", gamma);
  if (has_coef0(kernel)) fmt::format_to(out, "coef0 {:.17g}\n", coef0);
  fmt::format_to(out, "nr_class {}\ntotal_sv {}\n", classes, vectors.rows());
  const auto add = [&](std::string_view key, const auto& values, bool always = false) {
    if (values.empty() && !always) return;
    all += key;
    for (const double value : values) fmt::format_to(out, " {:.17g}", value);
    all += '\n';
  };
  add("rho", rho, true);
  add("label", labels);
  add("probA", prob_a);
  add("probB", prob_b);
  add("prob_density_marks", density_marks);
  add("nr_sv", counts);
  all += "SV\n";
  // LIBSVM rounds the features to eight digits. These read back exactly, and are the same where those were enough.
  for (Index i = 0; i < vectors.rows(); ++i) {
    for (const double value : std::span(coefficients).subspan(i * (classes - 1), classes - 1))
      fmt::format_to(out, "{:.17g} ", value);
    for (const auto [index, value] : vectors.row(i)) fmt::format_to(out, "{}:{} ", index, value);
    all += '\n';
  }
  return all;
}

}  // namespace gramian::detail
