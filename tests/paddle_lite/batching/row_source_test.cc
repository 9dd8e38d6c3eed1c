#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

// Its parameter is the buffer's size in MiB: the rows fit one, and stream through the other.
class RowSourceTest : public testing::TestWithParam<int>, protected TempFolder {
 protected:
  static constexpr int kRows = 50'000;

  std::unique_ptr<BatchSource> Open(Split split = {}, const std::string& last_row = "") {
    std::string halves[2] = {"n\n", "n\n"};
    for (int row = 0; row < kRows; ++row) halves[2 * row / kRows] += std::to_string(row) + '\n';
    DataFiles files{{Write("a.csv", halves[0]), Write("b.csv", halves[1] + last_row)}};
    files.options.config.set_buffer_mb(GetParam());
    return OpenData({graph_, Plan(graph_, {graph_.inputs()}), files, split});
  }

  static std::vector<int32_t> Pass(BatchSource& source, std::optional<uint64_t> key) {
    std::vector<int32_t> rows;
    source.StartPass(key);
    for (Batch batch; source.Next(333, batch);) {
      EXPECT_EQ(batch.samples, std::ssize(batch.columns[0].ids));
      rows.insert(rows.end(), batch.columns[0].ids.begin(), batch.columns[0].ids.end());
    }
    return rows;
  }

  static std::vector<int32_t> AllRows() {
    std::vector<int32_t> rows(kRows);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }

 private:
  Graph graph_{
      Config::Parse(R"(model { layer { name: "n" type: "data" data { vocab_size: 50000 } } })")
          .file()};
};

TEST_P(RowSourceTest, EachPassGivesEveryRowOnceInAnOrderThatItsKeyDecides) {
  const auto source = Open();
  EXPECT_EQ(source->samples(), kRows);
  EXPECT_EQ(Pass(*source, std::nullopt), AllRows());
  std::vector<int32_t> shuffled = Pass(*source, 1);
  EXPECT_NE(Pass(*source, 2), shuffled);
  EXPECT_EQ(Pass(*source, 1), shuffled);

  // Only a buffer that holds everything can bring a late row forward.
  const int32_t latest_of_first = *std::max_element(shuffled.begin(), shuffled.begin() + 100);
  EXPECT_GT(latest_of_first, 10'000);
  EXPECT_EQ(latest_of_first > kRows / 2, GetParam() > 1);
  std::ranges::sort(shuffled);
  EXPECT_EQ(shuffled, AllRows());
}

TEST_P(RowSourceTest, TheValidationShareIsExactAndApartFromTheRest) {
  std::vector<int32_t> rows = Pass(*Open({0.3, Part::kValidation}), 1);
  EXPECT_EQ(rows.size(), 15'000);
  std::ranges::copy(Pass(*Open({0.3, Part::kTrain}), 1), std::back_inserter(rows));
  std::ranges::sort(rows);
  EXPECT_EQ(rows, AllRows());
}

TEST_P(RowSourceTest, AFaultInTheLastRowIsFoundBeforeTraining) {
  EXPECT_THAT(
      ErrorOf([&] { Open({}, "50000\n"); }),
      testing::HasSubstr("b.csv:25002: column \"n\": id 50000 is outside the range 0 to 49999"));
}

TEST_P(RowSourceTest, APassMayBeAbandoned) {
  const auto source = Open();
  Batch batch;
  source->StartPass(1);
  ASSERT_TRUE(source->Next(1, batch));
  EXPECT_EQ(Pass(*source, std::nullopt), AllRows());
}

INSTANTIATE_TEST_SUITE_P(, RowSourceTest, testing::Values(1, 64));

}  // namespace
}  // namespace paddle_lite
