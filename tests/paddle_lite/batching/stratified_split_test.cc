#include "paddle_lite/batching/stratified_split.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <utility>

namespace paddle_lite {
namespace {

using Match = StratifiedSplit::Match;

// The last of a row's cells is its class.
template <typename CellsOf>
std::vector<Part> SplitOfRows(Match match, const Holdout& holdout, int rows,
                              const CellsOf& cells_of) {
  std::vector<Part> parts;
  StratifiedSplit split(match, holdout, parts);
  for (uint64_t row = 0; std::cmp_less(row, rows); ++row) {
    const std::vector<uint64_t> cells = cells_of(row);
    split.Add(cells, cells.back());
  }
  EXPECT_TRUE(split.Finish());
  return parts;
}

TEST(StratifiedSplitTest, EachClassGivesItsShareAndKeepsASampleToLearnFrom) {
  const auto class_of = [](uint64_t row) -> uint64_t {
    return row == 50 ? 3 : (row % 333 == 1 ? 2 : (row % 10 == 0 ? 1 : 0));
  };
  const std::vector<Part> parts = SplitOfRows(
      Match::kCopy, {0.1}, 1000, [&](uint64_t row) { return std::vector{row, class_of(row)}; });
  std::vector<int> held_out(4);
  for (size_t row = 0; row < parts.size(); ++row)
    held_out[class_of(row)] += parts[row] == Part::kValidation ? 1 : 0;
  EXPECT_THAT(held_out, testing::ElementsAre(90, 9, 1, 0));
}

TEST(StratifiedSplitTest, CopiesStayTogetherInFewRowsAndInVeryMany) {
  for (const int distinct : {200, 270'000}) {
    const std::vector<Part> parts =
        SplitOfRows(Match::kCopy, {0.2}, distinct + 200,
                    [&](uint64_t row) { return std::vector<uint64_t>{row % distinct, row % 2}; });
    EXPECT_TRUE(std::equal(parts.begin() + distinct, parts.end(), parts.begin()));
    EXPECT_NEAR(static_cast<double>(std::ranges::count(parts, Part::kValidation)) /
                    static_cast<double>(parts.size()),
                0.2, 0.005);
  }
}

TEST(StratifiedSplitTest, RowsThatAreEqualByChanceAreSplitOneByOne) {
  const auto dice = [](uint64_t row) {
    return std::vector{Below(6, Draw64(0, 0, row)), Below(6, Draw64(1, 0, row)),
                       Below(2, Draw64(2, 0, row))};
  };
  const std::vector<Part> parts = SplitOfRows(Match::kCopyOrChance, {0.2}, 3000, dice);
  std::set<std::vector<uint64_t>> trained_on;
  for (size_t row = 0; row < parts.size(); ++row) {
    if (parts[row] == Part::kTrain) trained_on.insert(dice(row));
  }
  EXPECT_EQ(trained_on.size(), 72U);
  EXPECT_EQ(std::ranges::count(parts, Part::kValidation), 600);
}

TEST(StratifiedSplitTest, EachSampleIsTestedInOneFold) {
  std::vector<int> tests(103);
  for (int index = 0; index < 4; ++index) {
    const std::vector<Part> parts =
        SplitOfRows(Match::kCopy, {.fold = {index, 4}}, 103,
                    [](uint64_t row) { return std::vector{row % 80, row % 5}; });
    for (size_t row = 0; row < parts.size(); ++row) tests[row] += parts[row] == Part::kTest ? 1 : 0;
  }
  EXPECT_THAT(tests, testing::Each(1));
}

}  // namespace
}  // namespace paddle_lite
