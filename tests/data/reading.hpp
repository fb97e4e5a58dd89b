// What the readers' tests share.
#pragma once

#include "support/devices.hpp"
#include "support/scratch.hpp"

namespace gramian::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Row after row, each ending in its target if there is one.
inline std::vector<double> numbers(const Data& data) {
  std::vector<double> all;
  for (Index i = 0; i < data.x.rows(); ++i) {
    for (Index c = 0; c < data.x.columns(); ++c) all.push_back(data.x.values()(i, c));
    if (data.y.size() > 0) all.push_back(data.y.values()[i]);
  }
  return all;
}

class Reading : public testing::Test {
 protected:
  Data table(std::string_view text, const ReadOptions& options = {}) {
    return read_data(scratch_.write("t.csv", text), options);
  }
  Data table(std::string_view text, const Model& model, const ReadOptions& options = {}) {
    return read_data(scratch_.write("t.csv", text), model, options);
  }
  Data libsvm(std::string_view text, const ReadOptions& options = {}) {
    return read_data(scratch_.write("t.txt", text), options);
  }
  Data libsvm(std::string_view text, const Model& model) { return read_data(scratch_.write("t.txt", text), model); }
  std::filesystem::path file(const std::string& name, std::string_view text) { return scratch_.write(name, text); }
  auto reading(std::string_view text) {
    return [this, text] { table(text); };
  }
  static Model classifier(const Data& data) {
    Context context("cpu");
    return fit(context, Svc{}, data.x, data.y).model;
  }

 private:
  Scratch scratch_;
};

template <class T>
std::string npy(const std::string& type, const std::string& order, const std::string& shape, std::vector<T> values) {
  std::string header = "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': (" + shape + "), }";
  header.resize(117, ' ');
  return std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n" +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

}  // namespace gramian::test
