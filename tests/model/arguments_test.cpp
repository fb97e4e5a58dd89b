// The API takes the types that programs already have.
#include <list>

#include "support/devices.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

// By columns, with Eigen's members. It spoils its numbers when it goes, so that a view that outlives it shows.
struct EigenShaped {
  EigenShaped(std::vector<double> all, Index rows) : values(std::move(all)), height(rows) {}
  EigenShaped(EigenShaped&&) = default;
  ~EigenShaped() { std::ranges::fill(values, NAN); }

  [[nodiscard]] const double* data() const { return values.data(); }
  [[nodiscard]] Index rows() const { return height; }
  [[nodiscard]] Index cols() const { return std::ssize(values) / height; }
  [[nodiscard]] static Index rowStride() { return 1; }      // NOLINT(readability-identifier-naming)
  [[nodiscard]] Index colStride() const { return height; }  // NOLINT(readability-identifier-naming)

  std::vector<double> values;
  Index height;
};

// Every other row of a 4 × 2 array, with the members of std::mdspan.
struct MdspanShaped {
  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return true; }
  [[nodiscard]] const float* data_handle() const { return values; }
  [[nodiscard]] static std::size_t extent(std::size_t /*axis*/) { return 2; }
  [[nodiscard]] static std::size_t stride(std::size_t axis) { return axis == 0 ? 4 : 1; }

  const float* values;
};

TEST(Arguments, TemporariesAreKept) {
  const Features x = EigenShaped({0, 1, 2, 3}, 4);
  const Targets from_vector = std::vector{1.0, 3.0, 5.0, 100.0};
  const Targets from_matrix = EigenShaped({1, 3, 5, 100}, 4);
  const Targets first = from_vector.with_weights(EigenShaped({1, 1, 1, 0}, 1));
  const Targets second = from_matrix.with_weights(std::vector{1.0, 1.0, 1.0, 0.0});
  // These would take over the memory that the temporaries had, if it had been freed.
  const std::vector others(8, std::vector<double>(4, NAN));
  Context context("cpu");
  for (const Targets& y : {first, second}) {
    const Model model = fit(context, LeastSquares{}, x, y).model;
    EXPECT_NEAR(model.coefficients()[0], 2, 1e-12);
    EXPECT_NEAR(model.intercept(), 1, 1e-12);
  }
}

TEST(Arguments, NamedContainersAndSpansAreBorrowed) {
  std::vector values{1.0, 2.0};
  EigenShaped matrix({1, 2, 3, 4, 5, 6}, 2);
  const Targets named = values;
  const Targets spanned = std::span(values);
  const Features x(matrix, {"a", "b", "c"});
  values[1] = matrix.values[4] = 9;
  EXPECT_EQ(named.values()[1], 9);
  EXPECT_EQ(spanned.values()[1], 9);
  EXPECT_EQ(x.values()(0, 2), 9);
  EXPECT_THROW(VectorView{matrix}, OptionError);

  const std::array<float, 8> cells{0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_EQ(Features(MdspanShaped{cells.data()}).values()(1, 1), 5);
}

TEST(Arguments, LabelsMayBeOfAnyIntegerType) {
  const std::vector values{0.0, 1.0, 10.0, 11.0};
  Context context("cpu");
  const auto classes = [&](const Targets& y) {
    const Model model = fit(context, Lda{}, VectorView(values).as_column(), y).model;
    return model.classes()[0] + " " + model.classes()[1];
  };
  EXPECT_EQ(classes(Targets({3, 3, 7, 7})), "3 7");
  EXPECT_EQ(classes(std::vector<std::uint8_t>{200, 200, 7, 7}), "7 200");
  EXPECT_EQ(classes(std::list<std::int64_t>{-1, -1, 1LL << 40, 1LL << 40}), "-1 1099511627776");
  EXPECT_EQ(classes(std::vector{false, false, true, true}), "0 1");
  EXPECT_THAT([] { static_cast<void>(Targets(std::vector<std::uint64_t>{(1ULL << 53) + 1})); },
              fails_with("9007199254740993"));
  static_assert(!std::convertible_to<std::string, Targets>);
}

TEST(Arguments, GammaTakesAWholeNumberAndIsStillAVariant) {
  Rbf kernel{.gamma = 2};
  EXPECT_EQ(std::get<double>(kernel.gamma), 2);
  kernel.gamma = std::variant<GammaRule, double>(GammaRule::automatic);
  EXPECT_TRUE(std::visit([]<class T>(T /*held*/) { return std::is_enum_v<T>; }, kernel.gamma));
  static_assert(std::variant_size_v<Gamma> == 2);
}

TEST(Arguments, AnEmptyModelSaysSo) {
  Context context("cpu");
  const Sample sample = blobs(20, 2, 2, 5);
  Model model;
  EXPECT_TRUE(model.empty() && model.kind().empty() && model.classes().empty() && model.outputs() == 0);
  const std::vector<std::function<void()>> uses{
      [&] { predict(context, model, sample.x()); },  [&] { decide(model, sample.y); },
      [&] { scores(model, sample.y, sample.y); },    [&] { static_cast<void>(model.to_bytes()); },
      [&] { static_cast<void>(model.intercept()); }, [&] { static_cast<void>(RowPredictor(model)); },
      [&] { read_data("absent.csv", model); }};
  for (const auto& use : uses) EXPECT_THAT(use, fails_with<OptionError>("the model is empty"));
  // Empty braces are still the options, and not a model.
  EXPECT_THAT([] { read_data("absent.csv", {}); }, fails_with("cannot read"));

  const Tuning tuning = tune(context, Svc{}, {.cost = {1, 10}}, sample.x(), sample.y);
  model = fit(context, tuning.best_options, sample.x(), sample.y).model;
  EXPECT_EQ(model.to_bytes(), tuning.model.to_bytes());
}

}  // namespace
}  // namespace gramian::test
