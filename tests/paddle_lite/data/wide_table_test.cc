// The work of finding columns must not grow with the square of their number. To count it without a
// clock, the names are too long for a std::string's own buffer and differ from the config's in
// case, so that comparing or copying one allocates.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "paddle_lite/paddle_lite.h"
#include "tests/paddle_lite/allocation_count.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

// Reads a table of `width` columns from CSV, from JSON and from a host's Rows.
int64_t AllocationsToReadTable(int width) {
  std::vector<std::string> header;
  std::string columns;
  std::string object;
  for (int i = 0; i < width; ++i) {
    header.push_back(fmt::format("A_RATHER_LONG_NAME_{}", width - 1 - i));
    columns += fmt::format("column: 'a_rather_long_name_{}' ", i);
    object += fmt::format("{}\"{}\": {}", i == 0 ? "{" : ",", header.back(), i);
  }
  const std::vector<std::vector<std::string>> rows = {std::vector<std::string>(width, "1")};
  const Config config = Config::Parse(fmt::format(
      R"(model {{ layer {{ name: "x" type: "data" data {{ numbers {{ {} }} }} }}
                  layer {{ name: "y" type: "fc" input: "x" size: 1 }}
                  layer {{ name: "target" type: "data" data {{ numbers {{ position: 1 }} }} }}
                  layer {{ name: "loss" type: "square_error" input: ["y", "target"] }} }})",
      columns));
  const TempFolder folder;
  const std::string csv = folder.Write(
      "t.txt", fmt::format("{}\n{}\n", fmt::join(header, ";"), fmt::join(rows[0], ";")));

  const int64_t before = AllocationCount();
  const Model model = Train(config, {.train_data = csv}).model;
  EXPECT_EQ(model.Predict({folder.Write("t.jsonl", object + "}")}, folder.PathOf("y.csv")), 1);
  EXPECT_EQ(Predictor(model).Predict(Rows{header, rows}).samples, 1);
  return AllocationCount() - before;
}

TEST(WideTableTest, WorkIsLinearInTheNumberOfColumns) {
  if (!kCountsAllocations) GTEST_SKIP() << "this build cannot count allocations";
  EXPECT_LT(AllocationsToReadTable(2000), 5 * AllocationsToReadTable(500));
}

}  // namespace
}  // namespace paddle_lite
