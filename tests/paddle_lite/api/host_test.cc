// The public API, as a program that embeds the library uses it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <locale>
#include <sstream>

#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"
#include "tests/support/tensors.h"

namespace paddle_lite {
namespace {

class HostTest : public testing::Test, protected TempFolder {
 protected:
  // Takes the last row of a table one step from 0 toward 1.5, then saves, loads and predicts.
  std::string TrainAndPredict(int64_t rows) const {
    const std::string data = PathOf("data.safetensors");
    WriteSafetensors(data, {{"id", IdTensor({1}, {rows - 1})},
                            {"target", FloatTensor({1, 64}, std::vector(64, 1.5F))}});
    Train(Config::Parse(R"(
            optimizer { type: "sgd" learning_rate: 16 }
            checkpoint { keep: 0 }
            model {
              layer { name: "y" type: "lookup" input: "id" size: 64 lookup { init_std: 0 } }
              layer { name: "target" type: "data" data { shape: 64 } }
              layer { name: "loss" type: "square_error" input: ["y", "target"] }
              layer { name: "id" type: "data" data { vocab_size: )" +
                        std::to_string(rows) + "}}}"),
          {.train_data = data, .save_dir = path(), .overwrite = true});
    std::ostringstream predictions;
    Model::Load(PathOf("model.safetensors")).Predict({data}, predictions);
    return predictions.str() + Read("metrics.jsonl");
  }

  static auto IsHalfWay() { return testing::StartsWith("{\"y\":[0.75,0.75,"); }
};

TEST_F(HostTest, GoesOnAfterAnError) {
  EXPECT_THAT(ErrorOf([&] { Model::Load(PathOf("missing")); }), testing::HasSubstr("cannot open"));
  EXPECT_THAT(TrainAndPredict(3), IsHalfWay());
  Model model = Model::Load(PathOf("model.safetensors"));
  WriteSafetensors(PathOf("bad.safetensors"), {{"id", IdTensor({1}, {3})}});
  EXPECT_THAT(ErrorOf([&] { model.Test(PathOf("bad.safetensors")); }), testing::HasSubstr("id 3"));
  EXPECT_EQ(model.Test(PathOf("data.safetensors")).loss, 0.75 * 0.75);
}

TEST_F(HostTest, ADecimalCommaChangesNothing) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::string expected = TrainAndPredict(3);
  const std::locale before = std::locale::global({std::locale(), new DecimalComma});
  EXPECT_EQ(TrainAndPredict(3), expected);
  std::locale::global(before);
}

TEST_F(HostTest, ATableAboveTwoGibibytesTrainsSavesAndLoads) {
  constexpr int64_t kBytes = (int64_t{1} << 31) + 4096;
  if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 6 * kBytes ||
      space(path()).available < 2 * kBytes) {
    GTEST_SKIP() << "it wants 12 GiB of memory and 4 GiB of disk";
  }
  EXPECT_THAT(TrainAndPredict(kBytes / (64 * sizeof(float))), IsHalfWay());
}

}  // namespace
}  // namespace paddle_lite
