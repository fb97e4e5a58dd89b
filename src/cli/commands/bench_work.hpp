// The fits that `gramian bench` makes: one or more for each engine, on seeded data.
#pragma once

#include <functional>
#include <gramian/gramian.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gramian::cli {

struct BenchData {
  Features x;
  Targets y;
  // The rows on which the two devices' models are compared.
  Features probe;
  // The numbers that those two borrow, if they do.
  std::shared_ptr<const void> owner = {};
};

struct BenchWork {
  std::string name;
  ModelOptions options;
  std::function<BenchData()> make_data;
  // The most that the two models' decision values may differ, as a share of the largest.
  double tolerance;
  std::optional<Search> search = {};
};

// The quick list has the same fits on a few hundred rows.
std::vector<BenchWork> bench_work(bool quick);

}  // namespace gramian::cli
