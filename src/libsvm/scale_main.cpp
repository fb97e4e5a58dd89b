// gramian-svm-scale
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <sstream>
#include <utility>

#include "libsvm/program.hpp"
#include "support/files.hpp"

namespace gramian::libsvm {
namespace {

constexpr std::string_view usage = R"(Usage: gramian-svm-scale [options] DATA
  -l LOWER        for the features (-1)
  -u UPPER        (1)
  -y LOWER UPPER  scale the target too
  -s FILE         save the ranges
  -r FILE         use saved ranges
)";

struct Range {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;

  void add(double value) { *this = {std::min(least, value), std::max(greatest, value)}; }
  [[nodiscard]] double map(double value, Range to) const {
    if (value == least || value == greatest) return value == least ? to.least : to.greatest;
    return to.least + ((to.greatest - to.least) * (value - least) / (greatest - least));
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:.17g} {:.17g}\n", least, greatest); }
};

struct Scaling {
  Range limits{-1, 1};
  std::optional<Range> target_limits;
  Range target;
  // Those that vary.
  std::map<int, Range> features;

  void learn(const Problem& data) {
    std::map<int, int> listed;
    for (const svm_node& node : data.nodes) {
      if (node.index < 0) continue;
      features[node.index].add(node.value);
      ++listed[node.index];
    }
    for (const auto& [index, count] : listed) {
      if (count < data.size()) features[index].add(0);
    }
    std::erase_if(features, [](const auto& entry) { return entry.second.least == entry.second.greatest; });
    for (const double value : data.y) target.add(value);
  }

  void restore(const std::string& path) {
    std::istringstream file(read_file(path));
    std::string part;
    if (file >> part && part == "y") {
      Range& to = target_limits.emplace();
      file >> to.least >> to.greatest >> target.least >> target.greatest >> part;
    }
    const std::map seen = std::exchange(features, {});
    bool sound = part == "x" && file >> limits.least >> limits.greatest;
    while (sound && !(file >> std::ws).eof()) {
      int index = 0;
      Range range;
      sound = static_cast<bool>(file >> index >> range.least >> range.greatest);
      if (range.least != range.greatest) features[index] = range;
    }
    if (!sound) fail("{}: not a file of ranges", path);
    for (const auto& [index, range] : seen) {
      if (!features.contains(index))
        fmt::print(stderr, "WARNING: feature {} has no range in {}, and is left out\n", index, path);
    }
  }

  [[nodiscard]] std::string text() const {
    std::string all = (target_limits ? "y\n" + target_limits->text() + target.text() : "") + "x\n" + limits.text();
    for (const auto& [index, range] : features) all += fmt::format("{} {}", index, range.text());
    return all;
  }
};

void write_rows(const Problem& data, const Scaling& scaling) {
  // What an absent entry becomes, where that is not 0.
  std::vector<svm_node> filling;
  for (const auto& [index, range] : scaling.features) {
    if (const double value = range.map(0, scaling.limits); value != 0) filling.push_back({index, value});
  }
  std::string text;
  const auto add = [&](svm_node node) {
    if (node.value != 0) fmt::format_to(std::back_inserter(text), "{}:{:g} ", node.index, node.value);
  };
  for (int row = 0; row < data.size(); ++row) {
    text += fmt::format("{:.17g} ",
                        scaling.target_limits ? scaling.target.map(data.y[row], *scaling.target_limits) : data.y[row]);
    auto fill = filling.begin();
    for (const svm_node* node = data.rows[row]; node->index >= 0; ++node) {
      for (; fill != filling.end() && fill->index <= node->index; ++fill) {
        if (fill->index < node->index) add(*fill);
      }
      const auto found = scaling.features.find(node->index);
      if (found != scaling.features.end()) add({node->index, found->second.map(node->value, scaling.limits)});
    }
    std::for_each(fill, filling.end(), add);
    text += '\n';
    if (text.size() > 1 << 16) print(std::exchange(text, {}));
  }
  print(text);
}

void scale(Arguments& arguments) {
  Scaling scaling;
  std::string save;
  std::string restore;
  while (const std::optional flag = arguments.next_flag()) {
    if (flag == "l" || flag == "u") {
      (flag == "l" ? scaling.limits.least : scaling.limits.greatest) = arguments.number<double>();
    } else if (flag == "y") {
      scaling.target_limits = Range{arguments.number<double>(), arguments.number<double>()};
    } else if (flag == "s" || flag == "r") {
      (flag == "s" ? save : restore) = arguments.text();
    } else {
      arguments.refuse_flag();
    }
  }
  for (const Range range : {scaling.limits, scaling.target_limits.value_or(scaling.limits)}) {
    if (!(range.least < range.greatest)) fail("the lower limit must be below the upper");
  }
  if (!save.empty() && !restore.empty()) fail("give -s or -r, not both");
  const std::string input = arguments.files(1, 1)[0];
  if (!save.empty()) check_output(save, {input});
  const Problem data(input);
  scaling.learn(data);
  if (!restore.empty()) scaling.restore(restore);
  if (!save.empty()) overwrite_file(save, scaling.text());
  write_rows(data, scaling);
}

}  // namespace
}  // namespace gramian::libsvm

int main(int argc, char** argv) {
  return gramian::libsvm::run(argc, argv, gramian::libsvm::usage, gramian::libsvm::scale);
}
