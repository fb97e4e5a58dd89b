// Times single predictions on one thread, by RowPredictor or by LIBSVM's svm_predict, and prints one JSON object.
// Both read the same LIBSVM model of a classifier, and each gets its rows in its own form beforehand.
#include <libsvm/svm.h>

#include <algorithm>
#include <chrono>
#include <gramian/gramian.hpp>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using gramian::Index;

// Enough for 20 samples above the 99th percentile.
constexpr Index most_rows = 2000;
constexpr Index untimed_rows = 100;

template <class Predict>
nlohmann::json measure(Index rows, const gramian::VectorView& labels, const Predict& predict) {
  for (Index i = 0; i < std::min(untimed_rows, rows); ++i) predict(i);
  std::vector<double> seconds(rows);
  double right = 0;
  for (Index i = 0; i < rows; ++i) {
    const auto start = std::chrono::steady_clock::now();
    const double label = predict(i);
    seconds[i] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    right += label == labels[i] ? 1 : 0;
  }
  std::ranges::sort(seconds);
  return {{"median", seconds[rows / 2]},
          {"p99", seconds[rows * 99 / 100]},
          {"accuracy", right / static_cast<double>(rows)}};
}

nlohmann::json by_gramian(const std::string& path, const std::string& file, const gramian::Data& data, Index rows) {
  const gramian::Model model = gramian::Model::load(path);
  const gramian::Data matched = gramian::read_data(file, model, {.threads = 1});
  const gramian::MatrixView x = matched.x.values();
  std::vector<std::vector<double>> dense(rows, std::vector<double>(x.columns()));
  for (Index i = 0; i < rows; ++i) {
    for (Index c = 0; c < x.columns(); ++c) dense[i][c] = x(i, c);
  }
  gramian::RowPredictor predictor(model);
  return measure(rows, data.y.values(), [&](Index i) { return predictor.predict(dense[i]); });
}

nlohmann::json by_libsvm(const std::string& path, const gramian::Data& data, Index rows) {
  const gramian::MatrixView x = data.x.values();
  std::vector<std::vector<svm_node>> sparse(rows);
  for (Index i = 0; i < rows; ++i) {
    for (int c = 0; c < x.columns(); ++c) {
      if (x(i, c) != 0) sparse[i].push_back({c + 1, x(i, c)});
    }
    sparse[i].push_back({-1, 0});
  }
  const auto release = [](svm_model* held) { svm_free_and_destroy_model(&held); };
  const std::unique_ptr<svm_model, decltype(release)> model(svm_load_model(path.c_str()));
  if (!model) throw std::runtime_error("LIBSVM cannot read " + path);
  return measure(rows, data.y.values(), [&](Index i) { return svm_predict(model.get(), sparse[i].data()); });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3 || (words[0] != "gramian" && words[0] != "libsvm")) {
    std::cerr << "usage: gramian_row_latency gramian|libsvm MODEL DATA\n"
                 "DATA has the model's features, from index 1 to the last.\n";
    return 2;
  }
  const gramian::Data data = gramian::read_data(words[2], {.threads = 1});
  const Index rows = std::min(most_rows, data.x.rows());
  std::cout << (words[0] == "gramian" ? by_gramian(words[1], words[2], data, rows) : by_libsvm(words[1], data, rows))
            << '\n';
} catch (const std::exception& error) {
  std::cerr << "gramian_row_latency: " << error.what() << '\n';
  return 1;
}
