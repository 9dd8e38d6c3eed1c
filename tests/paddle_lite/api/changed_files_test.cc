// Model and data files that are overwritten in place, as `cp` does, while they are in use.

#include <chrono>
#include <fstream>

#include "paddle_lite/io/random_access_file.h"
#include "tests/paddle_lite/api/served_model.h"

namespace paddle_lite {
namespace {

class ChangedFilesTest : public ServingTest {
 protected:
  static constexpr int64_t kSamples = 600;
  static constexpr int64_t kWidth = 512;  // So that the samples take a little over 1 MiB.

  // The file is dated back, so that a write changes its time even under a coarse clock.
  std::string WriteSamples() const {
    std::vector<float> x(kSamples * kWidth);
    for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 97) / 97;
    const std::string path = PathOf("data.safetensors");
    WriteSafetensors(path, {{"x", FloatTensor({kSamples, kWidth}, x)},
                            {"y", FloatTensor({kSamples}, std::vector<float>(kSamples, 1))}});
    std::filesystem::last_write_time(
        path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
    return path;
  }

  static void ZeroSecondHalf(const std::string& path) {
    const auto half = static_cast<int64_t>(std::filesystem::file_size(path) / 2);
    std::fstream(path).seekp(half) << std::string(half, '\0');
  }

  static void Truncate(const std::string& path) { std::filesystem::resize_file(path, 10); }

  // Trains for two epochs, calls `change` with the data's path between them, and returns the loss.
  double LossWith(const std::string& data_options,
                  const std::function<void(const std::string&)>& change) const {
    const Config config = Config::Parse(R"(num_passes: 2 batch_size: 200 model {
        layer { name: "x" type: "data" data { shape: 512 } }
        layer { name: "y" type: "data" data { shape: 1 } }
        layer { name: "out" type: "fc" input: "x" size: 1 }
        layer { name: "loss" type: "square_error" input: ["out", "y"] } })");
    const std::string path = WriteSamples();
    const auto on_pass = [&](const TrainProgress& progress, const std::optional<Evaluation>&) {
      if (progress.pass == 1) change(path);
    };
    return Train(config, {.train_data = path, .on_pass = on_pass},
                 {.threads = 1, .data_options = data_options})
        .evaluation.loss;
  }
};

TEST_F(ChangedFilesTest, ALoadedModelDoesNotDependOnItsFile) {
  constexpr int64_t kRows = 1 << 20;
  std::vector<float> values(2 * kRows, 0);
  values.back() = 3;
  const Model bare = WithWeights(R"(layer { name: "id" type: "data" data { vocab_size: 1048576 } }
                                    layer { name: "row" type: "lookup" input: "id" size: 2 })",
                                 {{"row.weight", FloatTensor({kRows, 2}, values)}});
  bare.Save(PathOf("model.safetensors"));
  const Model saved = Model::Load(PathOf("model.safetensors"));
  for (const auto change : {ZeroSecondHalf, Truncate}) {
    change(PathOf("weights.safetensors"));
    change(PathOf("model.safetensors"));
    for (const Model& model : {bare, saved})
      EXPECT_THAT(CopyOf(Predictor(model).Predict(kRows - 1).floats), testing::ElementsAre(0, 3));
  }
}

TEST_F(ChangedFilesTest, TensorDataInMemoryIsNotAffected) {
  const double expected = LossWith("", [](const std::string&) {});
  EXPECT_EQ(LossWith("", ZeroSecondHalf), expected);
  EXPECT_EQ(LossWith("", Truncate), expected);
}

TEST_F(ChangedFilesTest, TensorDataOnDiskTrainsTheSameUntilItIsOverwritten) {
  const auto rename_another_over_it = [this](const std::string& path) {
    std::filesystem::rename(Write("other", "text"), path);
  };
  EXPECT_EQ(LossWith("buffer_mb: 1", rename_another_over_it),
            LossWith("", [](const std::string&) {}));
  for (const auto change : {ZeroSecondHalf, Truncate}) {
    EXPECT_THAT(ErrorOf([&] { LossWith("buffer_mb: 1", change); }),
                testing::HasSubstr("data.safetensors: the file changed while it was being read"));
  }
}

TEST_F(ChangedFilesTest, MoreFilesCanBeReadThanCanBeOpen) {
  const std::string path = Write("shard", "0123456789abcdef");
  std::vector<std::unique_ptr<RandomAccessFile>> files(2000);
  for (auto& file : files) file = std::make_unique<RandomAccessFile>(path);
  std::string bytes(3, ' ');
  files.back()->Read(4, bytes);
  EXPECT_EQ(bytes, "456");
  Truncate(path);
  EXPECT_THAT(ErrorOf([&] { files.back()->Read(4, bytes); }), testing::HasSubstr("file changed"));
}

}  // namespace
}  // namespace paddle_lite
