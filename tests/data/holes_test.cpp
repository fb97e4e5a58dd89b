// Missing cells.
#include <cmath>

#include "data/archive.hpp"
#include "data/schema.hpp"
#include "reading.hpp"

namespace gramian::test {
namespace {

using Holes = Reading;
using testing::Contains;

constexpr std::string_view gappy = "a,town,y\n1,Oslo,no\n,Oslo,yes\n3,NA,no\n100,Rome,\n8,Bern,yes\n";

TEST_F(Holes, AreRefusedWithTheWayOut) {
  EXPECT_THAT(reading(gappy),
              fails_with("t.csv:3:", "\"a\" is empty", "`missing = Missing::drop` or `missing = Missing::mean`"));
}

TEST_F(Holes, DropLeavesOutTheRowsAndTheirLevels) {
  const Data data = table(gappy, {.missing = Missing::drop});
  EXPECT_THAT(numbers(data), ElementsAre(1, 1, 0, 8, 0, 1));
  EXPECT_THAT(data.x.levels(1), ElementsAre("Bern", "Oslo"));
  EXPECT_EQ(data.x.dropped_rows(), 3);
  EXPECT_THAT(data.x.warnings(), ElementsAre(HasSubstr("lines 3, 4, 5")));
  EXPECT_THAT([&] { table("a,b,y\n1,,2\n3,NA,4\n", {.missing = Missing::drop}); }, fails_with("no row", "\"b\""));
}

TEST_F(Holes, MeanFillsFeaturesAndNeverATarget) {
  const Data data = table(gappy, {.missing = Missing::mean});
  EXPECT_THAT(numbers(data), ElementsAre(1, 1, 0, 4, 1, 1, 3, 1, 0, 8, 0, 1));
  EXPECT_EQ(data.x.dropped_rows(), 1);
  EXPECT_THAT([&] { table("a,b,y\n1,,2\n3,NA,4\n", {.missing = Missing::mean}); }, fails_with("\"b\"", "`drop`"));
}

TEST_F(Holes, AWeightCountsAsSoManyRowsInTheMean) {
  const Data data =
      table("a,c,w,y\n1,u,1,1\n5,v,3,2\n99,u,0,3\n,,1,4\n7,u,,5\n", {.weights = "w", .missing = Missing::mean});
  EXPECT_EQ(std::tuple(data.x.rows(), data.x.values()(3, 0), data.x.values()(3, 1)), std::tuple(4, 4, 1));
}

TEST_F(Holes, AColumnThatStartsBlankMayStillBeACategory) {
  std::string text = "a,c,y\n";
  for (int row = 0; row < 150; ++row) text += "1,,2\n";
  EXPECT_THAT(table(text + "1,u,2\n1,v,2\n", {.missing = Missing::mean}).x.levels(1), ElementsAre("u", "v"));
}

TEST_F(Holes, OtherFilesStayBesideTheirRows) {
  const ReadOptions options{.target_file = file("y.txt", "2\n50\n6\n70\n80\n10\n"),
                            .weights_file = file("w.txt", "1\n9\n1\nNA\n0\n1\n"),
                            .missing = Missing::drop};
  const Data data = table("a\n1\nNA\n3\n4\n4\n5\n", options);
  EXPECT_THAT(numbers(data), ElementsAre(1, 2, 3, 6, 4, 80, 5, 10));
  Context context("cpu");
  EXPECT_NEAR(fit(context, LeastSquares{}, data.x, data.y).model.coefficients()[0], 2, 1e-12);

  const Data sparse =
      libsvm("0 1:1\n0 2:2\n0 1000000:3\n", {.target_file = file("y.txt", "1\nNA\n3\n"), .missing = Missing::drop});
  EXPECT_THAT(sparse.x.sparse()->values, ElementsAre(1, 3));
  EXPECT_EQ(sparse.y.values()[1], 3);
}

TEST_F(Holes, AnArraysAreItsNans) {
  const auto path = file("a.npy", npy<float>("<f4", "False", "4, 2", {1, 0, NAN, 1, 5, 1, 9, NAN}));
  EXPECT_THAT(numbers(read_data(path, {.missing = Missing::drop})), ElementsAre(1, 0, 5, 1));
  const Data filled = read_data(path, {.missing = Missing::mean});
  EXPECT_THAT(numbers(filled), ElementsAre(1, 0, 3, 1, 5, 1));
  EXPECT_THAT(numbers(read_data(path, classifier(filled))), ElementsAre(1, 0, 3, 1, 5, 1, 9, testing::IsNan()));
}

TEST_F(Holes, ASavedModelFillsThemAsItsFitDid) {
  const Model model = Model::from_bytes(classifier(table(gappy, {.missing = Missing::mean})).to_bytes());
  const Data data = table("town,a\nNA,50\nBern,\n", model);
  EXPECT_THAT(numbers(data), ElementsAre(50, 1, 4, 0));
  EXPECT_THAT(data.x.warnings(), ElementsAre(HasSubstr("filled 2")));
}

TEST_F(Holes, AFillThatIsNoLevelIsDamage) {
  const Data data = table(gappy, {.missing = Missing::mean});
  detail::Archive archive;
  detail::Schema::of(detail::DataAccess::store(data.x), detail::DataAccess::store(data.y)).save(archive);
  archive.put("fills", std::vector{4.0, 2.0});
  EXPECT_THAT([&] { detail::Schema::load(archive); }, fails_with("damaged", "fills"));
}

TEST_F(Holes, NoLineOfOutputGoesMissingInSilence) {
  const Model model = classifier(table(gappy, {.missing = Missing::drop}));
  constexpr std::string_view text = "a,town,y\n1,Oslo,\n,Oslo,\n3,Bern,\n";
  EXPECT_THAT([&] { table(text, model); }, fails_with(":3:", "fit with `missing = Missing::mean`"));
  EXPECT_THAT([&] { table(text, model, {.missing = Missing::mean}); },
              fails_with(":3:", "fit with `missing = Missing::mean`"));
  const Data dropped = table(text, model, {.missing = Missing::drop});
  EXPECT_THAT(numbers(dropped), ElementsAre(1, 1, 3, 0));
  EXPECT_THAT(dropped.x.warnings(), ElementsAre(HasSubstr("no prediction: line 3")));
  EXPECT_THAT(table("a,town\n1,Oslo\n,\n3,Bern\n\n", model).x.warnings(), ElementsAre(HasSubstr("1 empty line")));
  EXPECT_THAT(table("a,town,y\n1,Oslo,no\n3,Bern,\n", model).x.warnings(), Contains(HasSubstr("leave out 1 such row")));
}

}  // namespace
}  // namespace gramian::test
