// Whole networks on the GPU, against the CPU.

#include <algorithm>
#include <cmath>
#include <sstream>
#include <thread>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/cuda/gpu_test.h"
#include "tests/cuda/signature_network.h"
#include "tests/support/temp_folder.h"
#include "tests/support/tensors.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

using GpuNetworkTest = GpuTest;

// Steps 1 to 4 have one shape, and so have 6 to 10, so each run of them is recorded and replayed.
std::vector<double> LossesOfTenSteps(const TestNetwork& net) {
  StepRunner step_runner(net.network());
  std::vector<double> losses;
  for (int step = 1; step <= 10; ++step) {
    const std::vector<int> lengths =
        step == 5 ? std::vector(40, 9) : std::vector{2, 0, 7, 1, 4, step < 5 ? 3 : 5};
    step_runner.ResetMeanLoss();
    step_runner.Step(RandomBatch(net.graph(), lengths, step), 0.1 / step);
    losses.push_back(step_runner.MeanLoss());
  }
  return losses;
}

// 100 samples whose label follows from their words.
std::string WriteSignatureData(const TempFolder& folder) {
  constexpr int64_t kSamples = 100;
  std::vector<int64_t> words(4 * kSamples);
  std::vector<int64_t> labels(kSamples);
  for (int64_t i = 0; i < 4 * kSamples; ++i) {
    labels[i / 4] = i / 4 % 5;
    words[i] = 10 * labels[i / 4] + i * i % 7;
  }
  WriteSafetensors(folder.PathOf("data.safetensors"),
                   {{"words", IdTensor({kSamples, 4}, words)},
                    {"title", IdTensor({4 * kSamples}, words)},
                    {"title.lengths", IdTensor({kSamples}, std::vector<int64_t>(kSamples, 4))},
                    {"label", IdTensor({kSamples}, labels)}});
  return folder.PathOf("data.safetensors");
}

TEST_F(GpuNetworkTest, TenTrainingStepsGiveTheLossesAndWeightsOfTheCpu) {
  const std::unique_ptr<Backend> cpu = MakeCpuBackend(1);
  const TestNetwork on_cpu(kSignatureNetwork, *cpu);
  const TestNetwork on_gpu(kSignatureNetwork, backend());
  const std::vector<double> expected = LossesOfTenSteps(on_cpu);
  const std::vector<double> actual = LossesOfTenSteps(on_gpu);
  double worst = 0;
  for (size_t step = 0; step < expected.size(); ++step) {
    EXPECT_NEAR(actual[step], expected[step], 1e-4) << "step " << step + 1;
    worst = std::max(worst, std::abs(actual[step] - expected[step]));
  }
  RecordProperty("worst_loss_error", testing::PrintToString(worst));
  const NamedFloats weights = on_gpu.Parameters();
  for (const auto& [name, values] : on_cpu.Parameters()) {
    EXPECT_LT(RelativeError(weights.at(name), values), 1e-4) << name;
  }
}

TEST_F(GpuNetworkTest, TrainingInBf16StaysNearFloat32) {
  const std::unique_ptr<Backend> rounding = MakeGpuBackend({.bf16 = true});
  const std::vector<double> exact = LossesOfTenSteps(TestNetwork(kSignatureNetwork, backend()));
  const std::vector<double> rounded = LossesOfTenSteps(TestNetwork(kSignatureNetwork, *rounding));
  EXPECT_NE(rounded, exact);
  EXPECT_THAT(rounded, testing::Pointwise(testing::DoubleNear(0.03), exact));
}

TEST_F(GpuNetworkTest, AModelTrainedOnOneDeviceTestsAndSamplesAlikeOnTheOther) {
  const TempFolder folder;
  const std::string data = WriteSignatureData(folder);
  const auto guesses = [&](Model& model) {
    std::ostringstream lines;
    model.Predict({.input = data}, lines);
    return lines.str();
  };
  for (const bool trains_on_gpu : {true, false}) {
    TrainResult trained = Train(Config::Parse(kSignatureNetwork),
                                {.train_data = data, .save_dir = folder.path(), .overwrite = true},
                                {.threads = 1, .use_gpu = trains_on_gpu});
    EXPECT_LT(trained.evaluation.loss, 1);  // Guessing costs 1.6.
    const std::string first_guesses = guesses(trained.model);
    for (const bool device_sampler : {false, true}) {
      Model loaded = Model::Load(
          folder.PathOf("model.safetensors"),
          {.threads = 1, .use_gpu = !trains_on_gpu, .gpu = {.device_sampler = device_sampler}});
      EXPECT_NEAR(loaded.Test(data).loss, trained.evaluation.loss, 1e-5);
      EXPECT_EQ(guesses(loaded), first_guesses);
    }
  }
}

TEST_F(GpuNetworkTest, ARunThatIsStoppedAndResumedEndsWithTheSameBytes) {
  const TempFolder folder;
  const Config config = Config::Parse(kSignatureNetwork);
  TrainOptions options{.train_data = WriteSignatureData(folder), .num_passes = 2, .resume = true};
  options.save_dir = folder.PathOf("whole");
  Train(config, options, {.use_gpu = true});

  options.save_dir = folder.PathOf("parts");
  options.should_stop = [asked = 0]() mutable { return ++asked > 2; };
  EXPECT_GT(Train(config, options, {.use_gpu = true}).step, 0);
  EXPECT_FALSE(std::filesystem::exists(folder.PathOf("parts/model.safetensors")));
  options.should_stop = nullptr;
  Train(config, options, {.use_gpu = true});
  EXPECT_TRUE(folder.Read("parts/model.safetensors") == folder.Read("whole/model.safetensors"));
  EXPECT_EQ(folder.Read("parts/metrics.jsonl"), folder.Read("whole/metrics.jsonl"));
}

TEST_F(GpuNetworkTest, ALossThatIsNotFiniteIsReportedInTheWordsOfTheCpu) {
  const TempFolder folder;
  const TrainOptions options{.train_data = folder.PathOf("data.safetensors")};
  WriteSafetensors(options.train_data, {{"x", FloatTensor({6, 1}, {1, 2, 3, 1e30F, 5, 6})}});
  const Config config = Config::Parse(R"(model {
    layer { name: "x" type: "data" data { shape: 1 } }
    layer { name: "y" type: "fc" input: "x" size: 1 }
    layer { name: "loss" type: "square_error" input: ["y", "x"] }
  } batch_size: 1 shuffle: false)");
  const std::string expected = ErrorOf([&] { Train(config, options, {.threads = 1}); });
  EXPECT_THAT(expected, testing::StartsWith("step 4: the loss is not finite"));
  EXPECT_EQ(ErrorOf([&] { Train(config, options, {.use_gpu = true}); }), expected);
}

TEST_F(GpuNetworkTest, ARowThatCannotBeSampledIsReportedInTheWordsOfTheCpu) {
  const auto failure = [](const std::unique_ptr<Backend>& sampler) {
    const TestNetwork net(R"(layer { name: "weights" type: "data" data { shape: 2 } }
                             layer { name: "id" type: "sampling_id" input: "weights" })",
                          *sampler);
    return ErrorOf([&] { net.Predict("id", net.MakeBatch({{"weights", {{1, 1, 2, -3}}}})); });
  };
  const std::string expected = failure(MakeCpuBackend(1));
  EXPECT_THAT(expected, testing::HasSubstr("layer \"id\" (sampling_id): row 1: "));
  EXPECT_EQ(failure(MakeGpuBackend()), expected);
  EXPECT_EQ(failure(MakeGpuBackend({.device_sampler = true})), expected);
}

TEST_F(GpuNetworkTest, ThreadsTrainAtTheSameTimeOnBackendsOfTheirOwn) {
  const auto train = [](std::vector<double>& losses) {
    const std::unique_ptr<Backend> gpu = MakeGpuBackend();
    losses = LossesOfTenSteps(TestNetwork(kSignatureNetwork, *gpu));
  };
  std::vector<double> first;
  std::vector<double> second;
  std::jthread other(train, std::ref(first));
  train(second);
  other.join();
  EXPECT_EQ(first, second);
}

}  // namespace
}  // namespace paddle_lite
