#include "reading.hpp"

namespace gramian::test {
namespace {

TEST_F(Reading, TablesAsPeopleSaveThem) {
  for (const std::string_view text : {
           "a,b,y\n1.5,2,3\n4,-5,6\n",
           "\357\273\277a,b,y\r\n1.5,2,3\r\n4,-5,6",
           "a,b,y\r1.5,2,3\r4,-5,6\r",
           "a;b;y\n1,5;2;3\n4;-5;6\n",
           "sep=;\na;b;y\n1,5;2;3\n4;-5;6\n",
           "a\tb\ty\n1.5\t2\t3\n4\t-5\t6\n",
           "a|b|y\n1.5|2|3\n4|-5|6\n",
           "\"a\",\"b\",\"y\"\n\"1,5\",\"2\",\"3\"\n\"4\",\"-5\",\"6\"\n",
           "\n a , b , y \n\n +1.5 , 2e0 , 3 \n,,\n4,-5,6\n\n",
           "Prices in March\n\na,b,y\n1.5,2,3\n4,-5,6\n",
           "Prices,,\nExported,2024\na,b,y\n1.5,2,3\n4,-5,6\n",
           "2024\na,b,y\n1.5,2,3\n4,-5,6\n",
           "a,b,y,\n1.5,2,3,\n4,-5,6,\n",
           ",a,b,y\n,1.5,2,3\n,4,-5,6\n",
           "a\u00A0,\u200Bb,y\n1.5\u00A0,2,3\n4,\u22125,6\n",
           "# a,b,y\n1.5,2,3\n4,-5,6\n",
           "# a,b,y\n# cm,kg,s\n1.5,2,3\n4,-5,6\n",
           "# made, in, March\na,b,y\n1.5,2,3\n# checked\n4,-5,6\n#end\n",
           "a,b,y\r\r\n1.5,2,3\r\r\n4,-5,6\r\r\n",
           "a b y\n1.5 2 3\n4 -5 6\n",
           "# a b y\n1.5 2 3\n4 -5 6\n",
           "# Run 7 of the 2024 survey\n   a    b   y\n 1.5    2\t3 \n   4   -5   6\n",
           "\"a\" \"b\" \"y\"\n1,5 2 3\n4 -5 6\n",
           "a,b,y\n$1.50,2 €,US$3\n$4.00,(5.00 €),US$6\n",
           // NOLINTNEXTLINE(readability-redundant-parentheses): they show that no comma is missing
           ("% A note\n@RELATION r\n@attribute 'a' REAL\n@attribute b numeric\n@attribute y integer\n"
            "@data\n1.5,2,3\n%\n4, -5, 6\n"),
       }) {
    SCOPED_TRACE(text);
    const Data data = table(text);
    EXPECT_THAT(numbers(data), ElementsAre(1.5, 2, 3, 4, -5, 6));
    EXPECT_THAT(data.x.names(), ElementsAre("a", "b"));
    EXPECT_THAT(data.x.warnings(), IsEmpty());
  }
}

TEST_F(Reading, AGuessComesWithAWarning) {
  const Data labelled = table("\"\",a,y\nr1,2,3\nr2,5,6\n");
  EXPECT_THAT(numbers(labelled), ElementsAre(2, 3, 5, 6));
  EXPECT_THAT(labelled.x.warnings(), ElementsAre(HasSubstr("row labels")));
  EXPECT_THAT(table("1,oops,3\n4,5,6\n7,8,9\n").x.warnings(), ElementsAre(HasSubstr("t.csv:1: read as the header")));
  EXPECT_THAT(table("a;y\n1.200;2\n950;1\n").x.warnings(), ElementsAre(HasSubstr("not as thousands")));
  EXPECT_THAT(table("a,y\n1,Spam\n2,spam\n").x.warnings(), ElementsAre(HasSubstr("differ only in case")));
}

TEST_F(Reading, AHeaderOfNumbersIsFoundOrRemarkedOn) {
  for (const std::string_view text : {"0,1,label\n7,2,a\n3,9,a\n", ",0,1,2\n0,7,2,0\n1,3,9,0\n"}) {
    EXPECT_THAT(numbers(table(text)), ElementsAre(7, 2, 0, 3, 9, 0)) << text;
    EXPECT_THAT(table(text).x.warnings(), testing::Contains(HasSubstr("read as the header")));
  }
  constexpr std::string_view years = "country,2019,2020,2021\nA,7,2,0\nB,3,9,1\n";
  EXPECT_THAT(table(years, {.drop = {"1"}}).x.warnings(), ElementsAre(HasSubstr("use `header = true`")));
  EXPECT_THAT(table(years, {.drop = {"1"}, .header = false}).x.warnings(), IsEmpty());
  EXPECT_THAT(table(years, {.drop = {"1"}, .header = true}).x.names(), ElementsAre("2019", "2020"));
  const Data named = table(years, {.drop = {"Country"}});
  EXPECT_THAT(numbers(named), ElementsAre(7, 2, 0, 3, 9, 1));
  EXPECT_THAT(numbers(table("2020,2019\n5,4\n", classifier(named))), ElementsAre(4, 5));
}

TEST_F(Reading, ColumnsAreChosenByNameOrPosition) {
  constexpr std::string_view text = "id,Price,size,note\nA,1,2,\nB,3,4,\"two\nlines\"\n";
  EXPECT_THAT(numbers(table(text, {.target = "price", .drop = {"ID", "4"}})), ElementsAre(2, 1, 4, 3));
  EXPECT_THAT(numbers(table(text, {.drop = {"id", "note"}})), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT([&] { table(text, {.target = "5"}); }, fails_with("no column \"5\"", "\"Price\""));
  EXPECT_THAT(numbers(table("a,tags,y\n1,u;v,2\n3,u;w,4\n", {.drop = {"tags"}})), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(classifier(table("1,2,spam\n3,4,ham\n")).classes(), ElementsAre("ham", "spam"));
}

TEST_F(Reading, TextColumnsAreCategories) {
  const Data data = table("town,y\nOslo,0\nBern,1\noslo,0\n");
  EXPECT_THAT(data.x.levels(0), ElementsAre("Bern", "Oslo"));
  EXPECT_THAT(numbers(data), ElementsAre(1, 0, 0, 1, 1, 0));
  EXPECT_THAT(data.x.warnings(), ElementsAre(HasSubstr("differ only in case")));
  EXPECT_THAT(numbers(table("town\nOSLO\n", classifier(data))), ElementsAre(1));
  EXPECT_THAT([&] { table("town\nRome\n", classifier(data)); }, fails_with(":2:", "\"Rome\"", "never saw"));
}

TEST_F(Reading, TextsThatLookTheSameAreJoinedOrRemarkedOn) {
  const Data spaced = table("town,y\nLe Mans,a b\nLe\u00A0Mans\u00A0,a\u00A0b\nOslo,c\n");
  EXPECT_THAT(numbers(spaced), ElementsAre(0, 0, 0, 0, 1, 1));
  EXPECT_THAT(spaced.x.warnings(), IsEmpty());
  EXPECT_THAT(table("Größe,y\nÉvry,1\névry,2\nOslo,3\nＯslo,4\n", {.target = "y"}).x.levels(0),
              ElementsAre("Oslo", "Évry"));
  EXPECT_THAT(table("Höhe,a\n1,2\n", {.target = "HÖHE"}).x.names(), ElementsAre("a"));
  EXPECT_THAT(table("a,y\nOslo,1\nOslo.,2\n").x.warnings(), ElementsAre(HasSubstr("look alike")));
  EXPECT_THAT(table("a,y\n1,caf\u00E9\n2,cafe\u0301\n").x.warnings(), ElementsAre(HasSubstr("look alike")));
  EXPECT_THAT(table("a,y\ncaf\u00E9,1\nCAFE\u0301,2\nMaße,3\nMasse,4\n").x.levels(0),
              ElementsAre("café", "Masse", "Maße"));
  EXPECT_THAT(table("a,y\n1,да\n2,не\n").x.warnings(), IsEmpty());
}

TEST_F(Reading, ThousandsMayBeGroupedByNoBreakSpaces) {
  EXPECT_THAT(numbers(table("a;y\n1\u00A0234,5;1\u202F000\u202F000\n")), ElementsAre(1234.5, 1e6));
  EXPECT_THAT(reading("a;y\n1;2\n1\u00A023;2\n3;4\n"), fails_with(":3:", "not a finite number"));
}

TEST_F(Reading, QuotesHoldSeparatorsAndQuotes) {
  const Data data = table("a,y\n\"x,\"\"y\"\"\",1\n5\" nail,2\n \"\"\"\" ,3\n");
  EXPECT_THAT(data.x.levels(0), ElementsAre("\"", "5\" nail", "x,\"y\""));
  EXPECT_THAT(table("a,b,y\n\"u\", \"v, \"w\" x\" ,1\n\"\"\",\",\"z\",2\n").x.levels(1),
              ElementsAre("v, \"w\" x", "z"));
}

TEST_F(Reading, AnotherEncodingIsNamed) {
  EXPECT_THAT(table("gr\366\337e,y\n1,2\n", {.encoding = "windows-1252"}).x.names(), ElementsAre("größe"));
  const std::string_view wide("\377\376a\0,\0y\0\n\0001\0,\0002\0", 16);
  const Data data = table(wide, {.encoding = "utf-16"});
  EXPECT_THAT(numbers(data), ElementsAre(1, 2));
  EXPECT_THAT(table(wide, {.encoding = "UTF-16LE"}).x.names(), ElementsAre("a"));
  EXPECT_THAT(numbers(table(wide, classifier(table("a,y\n1,2\n3,4\n")), {.encoding = "utf-16"})), ElementsAre(1, 2));
  EXPECT_THAT(reading("a,y\n1,\351\n"), fails_with(":2:", "`encoding"));
  EXPECT_THAT([&] { table("a,y\n1,2\n\351,3\n", {.encoding = "ascii"}); }, fails_with("t.csv:3:", "not ascii"));
  EXPECT_THAT([&] { table("a,y\n1,2\n", {.encoding = "runes"}); }, fails_with<OptionError>("\"runes\""));
}

TEST_F(Reading, ABadTableNamesTheLineAndTheCause) {
  EXPECT_THAT(reading("a,y\n1,2\n\n3\n4,5\n"), fails_with("t.csv:4:", "1 cell"));
  EXPECT_THAT(reading("a,y\n1,2\n,3\n"), fails_with(":3:", "\"a\" is empty"));
  EXPECT_THAT(reading("a,y\n1,x\n2,NA\n"), fails_with(":3:", "\"y\" has no value"));
  EXPECT_THAT(reading("a,y\n1,oops\n2,3\n4,5\n"), fails_with(":2:", "\"oops\""));
  EXPECT_THAT(reading("a,y\n1,2\ninf,3\n4,5\n"), fails_with(":3:", "finite"));
  EXPECT_THAT(reading("a,b,y\n5 kg,1,2\n6 kg,3,4\n"), fails_with(":2:", "\"5 kg\"", "`drop`"));
  EXPECT_THAT(reading("a,y\n1,u\n2,\"v\n3,w\n"), fails_with(":3:", "quote"));
  EXPECT_THAT(reading("a,y\nNA,u\n2,u\n3,v\n"), fails_with(":2:", "\"a\" has no value"));
  EXPECT_THAT(reading("a,y\ncm,kg\n2,4\n3,6\n"), fails_with(":2:", "\"cm\""));
  EXPECT_THAT(reading("a,y\nr1,1,2\nr1,3,4\n"), fails_with(":2:", "start with a label"));
  EXPECT_THAT(reading("1 1:2\n3 1:4\n"), fails_with("`format = Format::libsvm`"));
  EXPECT_THAT(reading("a,y\n17,2\nB/7,3\n40,5\n"), fails_with(":3:", "\"B/7\"", "`drop`"));
  EXPECT_THAT(reading("a,A\n1,2\n"), fails_with(":1:", "two columns"));
  EXPECT_THAT(reading("a,y\n\"1,234\",2\n"), fails_with(":2:", "thousands"));
  EXPECT_THAT(reading("a;y\n1.23;2\n3;4,5\n"), fails_with(":3:", "one decimal mark"));
  EXPECT_THAT(reading("gr\366\337e,y\n1,2\n"), fails_with(":1:", "UTF-8"));
  EXPECT_THAT(reading({"a\0,\0y\0", 6}), fails_with("UTF-16"));
  EXPECT_THAT(reading("a,y\n"), fails_with("no rows"));
}

TEST_F(Reading, ATableIsMatchedToItsModel) {
  const Model model = classifier(table("y,id,a,b\nno,7,1,2\nyes,8,3,4\n", {.target = "y", .drop = {"id"}}));
  EXPECT_THAT(numbers(table("B,note,A\n2,hello,1\n", model)), ElementsAre(1, 2));
  EXPECT_THAT(numbers(table("b,a,y\n2,1,yes\n", model)), ElementsAre(1, 2, 0));
  EXPECT_THAT(numbers(table("no,7,1,2\n", model)), ElementsAre(1, 2, 0));
  EXPECT_THAT(numbers(table("7,1,2\n", model)), ElementsAre(1, 2));
  EXPECT_THAT(numbers(table("1,2\n", model)), ElementsAre(1, 2));
  EXPECT_THAT(numbers(table("a,b,y\n1,2,yes\n3,4,\n", model)), ElementsAre(1, 2, 0, 3, 4, testing::IsNan()));
  EXPECT_THAT(table("a,b,y\n1,2,YES\n", model).x.warnings(), ElementsAre(HasSubstr("no class \"YES\"")));
  EXPECT_THAT([&] { table("no,7,,2\n", model); }, fails_with("is empty"));
  EXPECT_THAT([&] { table("a,c\n1,2\n", model); }, fails_with("no column \"b\""));
  EXPECT_THAT([&] { table("1,2,3,4,5\n", model); }, fails_with("5 columns"));
}

TEST_F(Reading, NoRowOrColumnSlipsAtPrediction) {
  const Model single = classifier(table("a,y\n1,0\n2,1\n"));
  EXPECT_THAT([&] { table("a\n1\n\"\"\n3\n", single); }, fails_with(":3:", "is empty"));
  EXPECT_THAT([&] { table("a\n1,5\n2,5\n", single); }, fails_with(":2:", "2 cells"));
  EXPECT_THAT([&] { table(",1\n", single); }, fails_with("is empty"));

  const Model unnamed = classifier(libsvm("1 1:1\n-1 2:1\n"));
  EXPECT_THAT(table("p,q\n1,2\n", unnamed).x.warnings(), ElementsAre(HasSubstr("x1 is \"p\"")));
  EXPECT_THAT(numbers(table("id,x1,x2\n9,1,2\n", unnamed)), ElementsAre(1, 2));
  EXPECT_THAT([&] { table("x2,x3\n1,2\n", unnamed); }, fails_with("no column \"x1\""));
}

TEST_F(Reading, LibsvmTextInItsDialects) {
  for (const std::string_view text : {"+1 1:0.5 3:2\n-1\n", "# made today\n1\tqid:3  3:2e0 1:+.5 # 2:9\r\n\r\n-1 2:0",
                                      "1 1:  0.5 3:\t0x1p1\r\r\n-1\r\r\n"}) {
    EXPECT_THAT(numbers(libsvm(text)), ElementsAre(0.5, 0, 2, 1, 0, 0, 0, -1));
  }
  EXPECT_THAT(libsvm("1 2000000000000:1\n").x.names(), ElementsAre("x2000000000000"));
  EXPECT_THAT(libsvm("1 0:1 2:1\n").x.names(), ElementsAre("x0", "x1", "x2"));
  EXPECT_THAT(classifier(libsvm("10 1:1\n+9 1:2\n9.0 1:3\n")).classes(), ElementsAre("+9", "10"));
}

TEST_F(Reading, BadLibsvmTextNamesTheLineAndTheCause) {
  EXPECT_THAT([&] { libsvm("1 1:1\n\n1 2:1 2:3\n"); }, fails_with("t.txt:3:", "twice"));
  EXPECT_THAT([&] { libsvm("a,b,y\n"); }, fails_with(":1:", "`format = Format::csv`"));
  EXPECT_THAT([&] { libsvm("2,5 1:1\n"); }, fails_with(":1:", "one label"));
  EXPECT_THAT([&] { libsvm("1 1: 2:3\n"); }, fails_with(":1:", "not a finite number"));
}

TEST_F(Reading, LibsvmTextTakesItsModelsWidth) {
  const Model model = classifier(libsvm("1 1:1 3:1\n-1 2:1\n"));
  EXPECT_THAT(numbers(libsvm("1 1:5\n", model)), ElementsAre(5, 0, 0, 1));
  const Data wider = libsvm("1 3:5 4:1\n", model);
  EXPECT_THAT(numbers(wider), ElementsAre(0, 0, 5, 1));
  EXPECT_THAT(wider.x.warnings(), ElementsAre(HasSubstr("index 4")));
}

}  // namespace
}  // namespace gramian::test
