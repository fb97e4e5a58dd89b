// Files of targets, as people save them.
#include "reading.hpp"

namespace gramian::test {
namespace {

class TargetFile : public Reading {
 protected:
  Data with(std::string_view targets, Missing missing = Missing::error) {
    return table("a\n1\n2\n3\n", {.target_file = file("y.txt", targets), .missing = missing});
  }
};

TEST_F(TargetFile, ReadsAsPeopleSaveIt) {
  for (const std::string_view text :
       {"4\n5.5\n6", "y\r\n4\r\n5,5\r\n6\r\n", "y,\n4,\n5.5,\n6,\n", "y;\n4;\n5,5;\n6;\n", ",y\n0,4\n1,5.5\n2,6\n",
        ",0\n0,4\n1,5.5\n2,6\n", "\"\",\"x\"\n\"1\",4\n\"2\",5.5\n\"3\",6\n", "y\n\n4\n\n5.5\n6\n"}) {
    const Data data = with(text);
    EXPECT_THAT(numbers(data), ElementsAre(1, 4, 2, 5.5, 3, 6)) << text;
    EXPECT_THAT(data.x.warnings(), IsEmpty()) << text;
  }
}

TEST_F(TargetFile, ATitleAndUnitsAreSkippedWithAWarning) {
  const Data data = with("Prices\n\nprice\nEUR\n4\n5\n6\n");
  EXPECT_THAT(numbers(data), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(data.x.warnings(), ElementsAre(HasSubstr("y.txt:4: the lines up to \"EUR\"")));
  EXPECT_THAT(classifier(with("Mail\ntype\nham\nspam\nham\n")).classes(), ElementsAre("ham", "spam"));
}

TEST_F(TargetFile, AFaultIsBlamedOnItsOwnLine) {
  EXPECT_THAT([&] { with("price\nEUR\n4\n5\n"); }, fails_with("y.txt:2:", "\"EUR\""));
  EXPECT_THAT([&] { with("price\n4\n5\n"); }, fails_with("2 targets", "3 rows"));
  EXPECT_THAT([&] { with("id,y\n1,4\n2,5\n3,6\n"); }, fails_with("y.txt:1:", "one value"));
  EXPECT_THAT([&] { with("ham,1\nspam,2\nham,3\n"); }, fails_with("y.txt:1:", "one value"));
  EXPECT_THAT([&] { with("y\n4\n\n6\n"); }, fails_with("y.txt:3:", "`missing = Missing::drop`"));
  EXPECT_THAT(with("ham\nHam\nham\n").x.warnings(), ElementsAre(HasSubstr("differ only in case")));
}

TEST_F(TargetFile, AHoleTakesItsRowWithIt) {
  for (const std::string_view text : {"4\nNA\n6\n", "y\n4\n\n6\n", "4\n\"\"\n6\n", ",y\n0,4\n1,\n2,6\n"})
    EXPECT_THAT(numbers(with(text, Missing::drop)), ElementsAre(1, 4, 3, 6)) << text;
  EXPECT_THAT(numbers(with("v\nNA\nu\n", Missing::mean)), ElementsAre(1, 1, 3, 0));
}

}  // namespace
}  // namespace gramian::test
