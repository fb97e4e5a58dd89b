// Files as they are found in archives, and as other programs write them.
#include <fmt/format.h>

#include "data/stores.hpp"
#include "reading.hpp"
#include "support/text.hpp"

namespace gramian::test {
namespace {

using FoundFiles = Reading;
using testing::Contains;

std::string repeated(int count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST_F(FoundFiles, RowLabelsMayHaveNoCellInTheHeader) {
  for (const std::string_view text :
       {"a,y\nr1,1,2\nr2,3,4\n", "\"a\" \"y\"\n\"Plot A\" 1 2\n\"Plot B\" 3 4\n", "a\ty\n7\t1\t2\n5\t3\t4\n"}) {
    const Data data = table(text);
    EXPECT_THAT(numbers(data), ElementsAre(1, 2, 3, 4)) << text;
    EXPECT_THAT(data.x.names(), ElementsAre("a"));
    EXPECT_THAT(data.x.warnings(), ElementsAre(HasSubstr("row labels")));
  }
}

TEST_F(FoundFiles, SpacesInsideCellsDoNotPartColumns) {
  EXPECT_THAT(table("town,y\nDistrict 9,1\nDistrict 7,2\nDistrict 9,3\n").x.levels(0),
              ElementsAre("District 7", "District 9"));
  const Model model = classifier(table("home town\ty\nDistrict 9\tu\nDistrict 7\tv\nDistrict 9\tu\n"));
  EXPECT_THAT(numbers(table("home town\nDistrict 7\nDistrict 9\n", model)), ElementsAre(0, 1));
}

TEST_F(FoundFiles, ALongPreambleIsSkipped) {
  for (const std::string line : {"# A note, on 2 columns\n", "#note\n", "A note\n", "Station,17\n", "A note,,\n"}) {
    for (const int lines : {12, 300}) {
      const Data data = table(repeated(lines, line) + "a,b,y\n" + repeated(4, "1,2,3\n"));
      EXPECT_THAT(data.x.names(), ElementsAre("a", "b")) << line << lines;
      EXPECT_EQ(data.x.rows(), 4) << line << lines;
    }
  }
  EXPECT_THAT([&] { table("a,y\n" + repeated(30, "1,2\n") + repeated(20, "1,2,3\n")); }, fails_with(":32:", "3 cells"));
}

TEST_F(FoundFiles, ThousandsAreReadWhereTheFileShowsThem) {
  for (const std::string_view text : {"a,y\n\"1,234\",\"2,000,000.5\"\n", "a;y\n1.234;2.000.000,5\n",
                                      "a;y\n1'234;2 000 000.5\n", "a,y\n\"$1,234\",\"20,00,000.5\"\n"}) {
    EXPECT_THAT(numbers(table(text)), ElementsAre(1234, 2000000.5)) << text;
    EXPECT_THAT(table(text).x.warnings(), IsEmpty()) << text;
  }
  const Data inferred = table("a;b;y\n1.001;0,5;1\n950;2;2\n");
  EXPECT_THAT(numbers(inferred), ElementsAre(1001, 0.5, 1, 950, 2, 2));
  EXPECT_THAT(inferred.x.warnings(), ElementsAre(HasSubstr("thousands mark")));
  EXPECT_THAT(numbers(table("a;b\n2.500;1\n", Model::from_bytes(classifier(inferred).to_bytes()))),
              ElementsAre(2500, 1));
  EXPECT_THAT(numbers(table("a\n1\n2\n", {.target_file = file("y", "y\n\"1,234\"\n2.5\n")})),
              ElementsAre(1, 1234, 2, 2.5));
}

TEST_F(FoundFiles, AColumnHasOneUnit) {
  const Data data = table("a,y\n12.3%,-$4\n0,$ -\n-5 %,($1.50)\n");
  EXPECT_THAT(numbers(data), ElementsAre(0.123, -4, 0, 0, -0.05, -1.5));
  EXPECT_THAT(data.x.warnings(), ElementsAre(HasSubstr("per cent")));
  EXPECT_THAT(reading("a,y\n$1,2\n€2,3\n$4,5\n"), fails_with(":3:", "are in $"));
  EXPECT_THAT(reading("a,y\n1%,2\n2,3\n4%,5\n"), fails_with(":3:", "are in %"));
  EXPECT_THAT(reading("a,y\n1,2\n2%,3\n4,5\n"), fails_with(":3:", "no unit"));
}

TEST_F(FoundFiles, AModelReadsAColumnAsItsFitDid) {
  const std::vector<double> codes{0, 1};
  const Features x = Features(MatrixView::by_rows(codes.data(), 2, 1), {"of rooms"}).with_category(0, {"$3", "$5"});
  const Model model = classifier({x, std::vector<std::string>{"10%", "5%"}});
  const Data data = table("note,# of rooms\nu,$5\nv,$3\n", model);
  EXPECT_THAT(numbers(data), ElementsAre(1, 0));
}

TEST_F(FoundFiles, HolesAreSpelledAsTheUserSays) {
  const ReadOptions options{.missing = Missing::mean, .holes = {{"-999", "none given"}}};
  const Data data = table("a,pool,y\n1,NA,1\n-999.0,tiled,2\n3,None given,1\n,NA,2\n", options);
  EXPECT_THAT(data.x.levels(1), ElementsAre("NA", "tiled"));
  EXPECT_THAT(numbers(data), ElementsAre(1, 0, 1, 2, 1, 2, 3, 0, 1, 2, 0, 2));
  EXPECT_THAT(numbers(table("a,pool\n-999,NA\n", Model::from_bytes(classifier(data).to_bytes()))), ElementsAre(2, 0));
  EXPECT_THAT(table("pool,y\nNA,1\nNA,2\nu,3\n", {.missing = Missing::mean}).x.warnings(),
              ElementsAre(testing::AllOf(HasSubstr("\"pool\""), HasSubstr("`holes`"))));
}

TEST_F(FoundFiles, NothingInADroppedRowCounts) {
  constexpr std::string_view text = "a,b,soil,y\n1,1,clay,1\n,oops,peat,2\n3,2,sand,2\n";
  const ReadOptions options{.missing = Missing::drop};
  EXPECT_THAT(numbers(table(text, classifier(table(text, options)), options)), ElementsAre(1, 1, 0, 1, 3, 2, 1, 2));
}

TEST_F(FoundFiles, ARepeatedHeaderIsSkipped) {
  for (const std::string row : {"1,2\n", "red,edible\n"}) {
    const Data data = table(repeated(2, "\uFEFFa,y\n" + repeated(9, row)));
    EXPECT_EQ(data.x.rows(), 18);
    EXPECT_THAT(data.x.warnings(), ElementsAre(HasSubstr("t.csv:11: the header comes again")));
  }
  EXPECT_THAT(reading("a,y\nu,p\nv,q\ny,a\np,u\n"), fails_with(":4:", "another order"));
}

TEST_F(FoundFiles, NamesMayHaveAHashOrAComma) {
  EXPECT_THAT(table("# of rooms,y\n1,2\n").x.names(), ElementsAre("# of rooms"));
  EXPECT_THAT(table("# rooms,a\n1,2\n", {.target = "#rooms"}).x.names(), ElementsAre("a"));
  EXPECT_THAT(table("\"w, kg\",a,b,w,y\n1,2,3,4,5\n", {.drop = {"b,w, kg,2"}}).x.names(), ElementsAre("w"));
}

TEST_F(FoundFiles, LongWholeNumbersStayApart) {
  const std::vector<Index> ids{1234567890123456789, 1234567890123456790, 7};
  const std::string lines = fmt::format("{}\n{}\n7\n", ids[0], ids[1]);
  for (const Data& data : {table(fmt::format("a,y\n1,{}\n2,{}\n3,7\n", ids[0], ids[1])),
                           libsvm(fmt::format("{} 1:1\n+{} 1:2\n7.0 1:3\n", ids[0], ids[1])),
                           table("a\n1\n2\n3\n", {.target_file = file("y.txt", lines)}),
                           table("a\n1\n2\n3\n", {.target_file = file("y.npy", npy("<i8", "False", "3L,", ids))})}) {
    EXPECT_THAT(classifier(data).classes(), ElementsAre("1234567890123456789", "1234567890123456790", "7"));
  }
  EXPECT_EQ(table("a,y\n1,1700000000000000000\n2,1700000001000000000\n").y.values()[1], 1.700000001e18);
  const std::string hashed = "1 9223372036854775806:2\n-1 4611686018427387905:3\n";
  EXPECT_THAT(numbers(libsvm(hashed, classifier(libsvm(hashed)))), ElementsAre(0, 2, 1, 3, 0, -1));
}

TEST_F(FoundFiles, ARowOfTotalsEarnsAWarning) {
  const std::string rows = "town,size,rent\nA,1,10.5\nB,2,20\nA,3,35\nB,4,41\nA,5,60\n";
  EXPECT_THAT(table(rows + "Total,15,166.5\n").x.warnings(),
              ElementsAre(testing::AllOf(HasSubstr(":7:"), HasSubstr("total"))));
  EXPECT_THAT(table(rows + "B,16,166.5\n").x.warnings(), testing::IsEmpty());
}

TEST_F(FoundFiles, AFaultThatAModelDoesNotNeedDoesNotStopIt) {
  const Model model = classifier(table("a,y\n1,0\n2,1\n"));
  EXPECT_THAT(numbers(table("n,n,gr\366\337e,a\n1,\351,x,5\n", model)), ElementsAre(5));
  for (const Data& data : {table("a,y\n1.5,0\n2,tbd\n", model), table("a;y\n1.5;0,5\n2;1\n", model),
                           libsvm("0 1:1.5\ntbd 1:2\n", model)}) {
    EXPECT_THAT(numbers(data), ElementsAre(1.5, 2));
    EXPECT_THAT(data.x.warnings(), Contains(HasSubstr("nothing is scored")));
  }
  EXPECT_THAT(numbers(libsvm("1:1.5\n1 1:2\n", model)), ElementsAre(1.5, testing::IsNan(), 2, 1));
  EXPECT_THAT([&] { libsvm("a,y\n1,0\n", model); }, fails_with("`format = Format::csv`"));
}

TEST_F(FoundFiles, ArffDeclaresItsCategories) {
  const std::string head =
      "@relation r\n@attribute 'top speed' numeric\n@attribute gears{3,4}\n@attribute y {'a, b',c}\n@data\n";
  const Data data = read_data(file("t.arff", head + "1,4,'a, b'\n?,3,c\n3,3,c\n5,4,c\n"), {.missing = Missing::mean});
  EXPECT_THAT(data.x.names(), ElementsAre("top speed", "gears"));
  EXPECT_THAT(numbers(data), ElementsAre(1, 1, 0, 3, 0, 1, 3, 0, 1, 5, 1, 1));
  EXPECT_THAT([&] { table(head + "{0 1}\n"); }, fails_with(":6:", "sparse ARFF"));
}

TEST_F(FoundFiles, ACompressedFileIsReadWholeOrNotAtAll) {
  using namespace std::string_literals;
  // Each holds "a,y\n1,2\n3,4\n". The second is two gzip files, joined.
  for (const std::string& bytes :
       {"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x4b\xd4\xa9\xe4\x32\xd4\x31\xe2\x32\xd6\x31\xe1\x02\x00\xfa"
        "\x93\x98\x11\x0c\x00\x00\x00"s,
        "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x4b\xd4\xa9\xe4\x02\x00\x5f\xdb\xa1\x8d\x04\x00\x00\x00\x1f"
        "\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x33\xd4\x31\xe2\x32\xd6\x31\xe1\x02\x00\x47\x93\x6c\xaf\x08\x00"
        "\x00\x00"s,
        "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xbe\xff\x7c\x29\x00\x00\x05\x59\x80\x00\x10\x00\x04\x3c\x00"
        "\x20\x00\x00\x20\x20\x00\x22\x1e\xa1\x88\x43\x02\x27\x34\xe3\x80\x1e\x2e\xe4\x8a\x70\xa1\x21\x7d\xfe"
        "\xf8\x52"s,
        "\xfd\x37\x7a\x58\x5a\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\x16\x00\x00\x00\x74\x2f\xe5\xa3\x01"
        "\x00\x0b\x61\x2c\x79\x0a\x31\x2c\x32\x0a\x33\x2c\x34\x0a\x00\x0b\xff\x3c\x80\x1d\xa0\x47\xd2\x00\x01"
        "\x24\x0c\xa6\x18\xd8\xd8\x1f\xb6\xf3\x7d\x01\x00\x00\x00\x00\x04\x59\x5a"s,
        "\x28\xb5\x2f\xfd\x04\x58\x61\x00\x00\x61\x2c\x79\x0a\x31\x2c\x32\x0a\x33\x2c\x34\x0a\x78\x43\x25\x1e"s}) {
    EXPECT_THAT(numbers(read_data(file("t.CSV.gz", bytes))), ElementsAre(1, 2, 3, 4));
    EXPECT_THAT([&] { read_data(file("t.csv.gz", bytes.substr(0, bytes.size() - 5))); }, fails_with("cut short"));
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      std::string changed = bytes;
      changed[at] ^= 1;
      try {
        EXPECT_THAT(numbers(read_data(file("t.csv.gz", changed))), ElementsAre(1, 2, 3, 4)) << at;
      } catch (const Error&) {
        continue;
      }
    }
  }
}

TEST_F(FoundFiles, OneClassNamesTheColumnThatItLeavesOut) {
  Context context("cpu");
  const auto warnings = [&](const ReadOptions& options) {
    const Data data = table("a,b\n1,2\n3,5\n4,4\n", options);
    return fit(context, OneClass{}, data.x, data.y).summary.warnings;
  };
  EXPECT_THAT(warnings({}), Contains(HasSubstr("last column, \"b\"")));
  EXPECT_THAT(warnings({.target = "b"}), testing::Not(Contains(HasSubstr("last column"))));
}

TEST(Messages, HoldNoControlCharacter) {
  EXPECT_EQ(quote("a\x1b\x7f\u009bé"), R"("a\u001b\u007f\u009bé")");
  EXPECT_EQ(escape_controls("a\r\x9b\n"), "a\\u000d\uFFFD\n");
}

}  // namespace
}  // namespace gramian::test
