// Files of several megabytes, whose pieces are read apart.
#include <fmt/format.h>

#include <bit>
#include <random>

#include "data/stores.hpp"
#include "io/decimal_marks.hpp"
#include "reading.hpp"

namespace gramian::test {
namespace {

using Pieces = Reading;

constexpr Index rows = 40'000;

// Line k + 1 is line_of(k). Blanks pad the whole to four pieces.
template <class Line>
std::string text_of(const Line& line_of, std::string_view end = "\n") {
  std::string text;
  for (Index k = 0; k < rows; ++k) text += fmt::format("{:<90}{}", line_of(k), end);
  return text;
}

TEST_F(Pieces, ATableReadsTheSameOnAnyThreads) {
  // Each piece meets the levels and the labels in another order.
  const auto level = [](Index k) { return 4 - (k / 8000); };
  const auto label = [](Index k) { return k / 7 % 3; };
  const std::string text = "a,c,y\n" + text_of([&](Index k) {
                             return k % 10 == 9 ? "" : fmt::format("{},\"c{}\",y{}", k, level(k), label(k));
                           });
  std::vector<double> expected;
  for (Index k = 0; k < rows; ++k) {
    for (const Index value : {k, level(k), label(k)}) {
      if (k % 10 != 9) expected.push_back(static_cast<double>(value));
    }
  }
  for (const int threads : {1, 3}) EXPECT_TRUE(numbers(table(text, {.threads = threads})) == expected) << threads;
}

TEST_F(Pieces, ACutMayFallInsideQuotes) {
  const std::string text =
      "a,note,y\n" + text_of([](Index k) { return fmt::format("{},\"{:<60}\n1,2,3\",{}", k, "", -k); });
  const Data data = table(text, {.drop = {"note"}, .threads = 3});
  EXPECT_EQ(std::tuple(data.x.rows(), data.y.values()[rows - 1]), std::tuple(rows, 1 - rows));
  EXPECT_THAT([&] { table(text + "x,,1\n", {.drop = {"note"}, .threads = 3}); }, fails_with("t.csv:80002:"));
}

TEST_F(Pieces, TheFirstFaultIsNamedByItsLine) {
  for (const std::string_view end : {"\n", "\r\n", "\r"}) {
    const auto with_faults = [&](std::string_view good, std::string_view bad) {
      return text_of([&](Index k) { return k == 25'000 || k == 38'000 ? bad : k % 10 == 9 ? "" : good; }, end);
    };
    EXPECT_THAT([&] { libsvm(with_faults("1 1:2", "1 1:x"), {.threads = 3}); }, fails_with("t.txt:25001:", "\"1:x\""));
    EXPECT_THAT([&] { table(with_faults("7,2", "x,2"), {.threads = 3}); }, fails_with("t.csv:25001:", "\"x\""));
    EXPECT_THAT([&] { table(with_faults("7.5;2", "7,5;2"), {.threads = 3}); },
                fails_with("t.csv:25001:", "decimal mark"));
  }
}

TEST_F(Pieces, LaterMessagesKnowTheirLines) {
  const auto late = [](std::string_view usual, std::string_view other) {
    return text_of([&](Index k) { return k == 30'000 ? other : k % 10 == 9 ? "" : usual; });
  };
  const Data wider = libsvm(late("1 1:2", "1 5:1"), classifier(libsvm("1 1:1\n-1 1:2\n")));
  EXPECT_EQ(wider.x.rows(), 36'000);
  EXPECT_THAT(wider.x.warnings(), ElementsAre(HasSubstr("t.txt:30001: index 5")));
  EXPECT_THAT([&] { table(late("u,1", "w,1"), classifier(table("u,1\nv,2\nu,1\n"))); },
              fails_with(":30001:", "never saw"));
  EXPECT_THAT(table(late("7,2", ",2"), {.missing = Missing::drop}).x.warnings(), ElementsAre(HasSubstr("line 30001")));
  EXPECT_EQ(detail::spelling(detail::DataAccess::store(table(late("7,2", "8,+3")).y), 3), "+3");
}

TEST(ShortDecimal, HasTheBitsOfFromChars) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 100'000; ++trial) {
    std::string text = std::to_string(random()).substr(0, 1 + (random() % 15));
    if (text.size() < 15) text.insert(random() % (text.size() + 1), 1, '.');
    if (text.size() < 15 && trial % 2 == 0) text.insert(0, 1, '-');
    const detail::ShortDecimal quick(text);
    ASSERT_TRUE(quick.valid) << text;
    ASSERT_EQ(std::bit_cast<Index>(quick.value), std::bit_cast<Index>(parse<double>(text).value_or(0))) << text;
  }
  for (const std::string_view text : {"", "-", ".", "1.2.3", "1e5", "--1", "1234567890123456"})
    EXPECT_FALSE(detail::ShortDecimal(text).valid) << text;
}

}  // namespace
}  // namespace gramian::test
