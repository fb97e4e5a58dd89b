// .npy files, and targets and weights in files of their own.
#include "reading.hpp"

namespace gramian::test {
namespace {

TEST(Arrays, EachTypeAndOrderReadsTheSame) {
  const Scratch scratch;
  for (const std::string& contents :
       {npy<double>("<f8", "False", "2, 3", {1, 2, 3, 4, 5, 6}), npy<float>("<f4", "True", "2, 3", {1, 4, 2, 5, 3, 6}),
        npy<Index>("<i8", "False", "2, 3", {1, 2, 3, 4, 5, 6})}) {
    const auto path = scratch.write("a.NPY", contents);
    const Data last = read_data(path);
    EXPECT_EQ(std::tuple(last.x.columns(), last.x.values()(1, 1), last.y.values()[0]), std::tuple(2, 5, 3));
    const Data middle = read_data(path, {.target = "2"});
    EXPECT_EQ(std::tuple(middle.x.values()(1, 1), middle.y.values()[0]), std::tuple(6, 2));
  }
}

TEST(Arrays, AFaultIsNamed) {
  const Scratch scratch;
  const auto reading = [&](const std::string& contents) {
    return [&, contents] { read_data(scratch.write("a.npy", contents)); };
  };
  EXPECT_THAT(reading(npy<double>("<f8", "False", "2, 2", {1, 2, 3})), fails_with("a.npy", "cut short"));
  EXPECT_THAT(reading(npy<double>("<f8", "False", "4611686018427387904, 4", {1})), fails_with("cut short"));
  EXPECT_THAT(reading(npy<double>(">f8", "False", "1, 2", {1, 2})), fails_with("little-endian"));
  EXPECT_THAT(reading(npy<double>("<f8", "False", "1, 1, 2", {1, 2})), fails_with("3 dimensions"));
  EXPECT_THAT(reading("a,y\n1,2\n3,4\n5,6\n"), fails_with("not a .npy file"));
}

TEST(Arrays, TargetsAndWeightsComeFromFilesOfTheirOwn) {
  const Scratch scratch;
  const auto x = scratch.write("x.npy", npy<double>("<f8", "False", "3,", {1, 2, 3}));
  const auto weights = scratch.write("w.npy", npy<float>("<f4", "False", "3,", {1, 1, 0}));
  const Data data =
      read_data(x, {.target_file = scratch.write("y.txt", "price\r\n1,5\r\n3\r\n\r\n99\r\n"), .weights_file = weights});
  Context context("cpu");
  EXPECT_DOUBLE_EQ(fit(context, LeastSquares{}, data.x, data.y).model.coefficients()[0], 1.5);
  EXPECT_THAT([&] { read_data(x, {.target_file = scratch.write("y.txt", "1\n2\n")}); },
              fails_with("2 targets", "3 rows"));
  EXPECT_THAT([&] { read_data(x, {.target_file = weights, .weights_file = scratch.write("w.txt", "1\n-2\n1\n")}); },
              fails_with("w.txt:2:", "negative"));
}

}  // namespace
}  // namespace gramian::test
