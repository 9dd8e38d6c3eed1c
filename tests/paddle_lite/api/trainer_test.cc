// Training as a host does it.

#include <gmock/gmock.h>

#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

class HostTrainingTest : public testing::Test, protected TempFolder {
 protected:
  static Config Line(const std::string& settings = "") {
    return Config::Parse(R"(model {
      layer { name: "x" type: "data" data { shape: 1 } }
      layer { name: "y" type: "data" data { shape: 1 } }
      layer { name: "line" type: "fc" input: "x" }
      layer { name: "loss" type: "square_error" input: ["line", "y"] }
    })" + (settings.empty() ? "optimizer { type: 'sgd' learning_rate: 0.1 }" : settings));
  }

  static Config Topics(const std::string& settings = "") {
    return Config::Parse(R"(model {
      layer { name: "text" type: "data" data { text {} } }
      layer { name: "topic" type: "data" data { label {} } }
      layer { name: "words" type: "lookup" input: "text" size: 8 dropout: 0.1 lookup { pool: MEAN } }
      layer { name: "logits" type: "fc" input: "words" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "topic"] }
    } optimizer { learning_rate: 0.05 } num_passes: 30 batch_size: 2 )" +
                         settings);
  }

  static float ValueAt(const Model& model, float at) {
    return Predictor(model).Predict(at).floats[0];
  }

  static std::string TopicOf(const Model& model, const std::string& text) {
    return std::string(Predictor(model).Predict(text).labels[0].name);
  }

  std::string FileOf(const Model& model) const {
    model.Save(PathOf("model.safetensors"));
    return Read("model.safetensors");
  }

  const std::vector<float> x = {-1, 0, 1, 2};
  const std::vector<float> y = {-1, 1, 3, 5};
  const std::vector<Input> points = {{"x", x}, {"y", y}};
  const std::vector<std::string> texts = {"lost my card", "send money", "card is gone",
                                          "money abroad", "new card"};
  const std::vector<std::string> topics = {"cards", "transfers", "cards", "transfers", "cards"};
  const std::vector<Input> samples = {{"text", texts}, {"topic", topics}};
  const RunOptions one_thread = {.threads = 1};
};

TEST_F(HostTrainingTest, LearnsFromTheHostsOwnBatches) {
  Trainer trainer(Line(), {}, one_thread);
  const double first_loss = trainer.Step({{"x", x}, {"y", y}});
  const Model early = trainer.Snapshot();
  const float early_value = ValueAt(early, 10);
  double loss = 0;
  while (trainer.progress().step < 200) loss = trainer.Step(points);
  EXPECT_LT(loss, 1e-6 * first_loss);
  EXPECT_EQ(ValueAt(early, 10), early_value);

  const TrainResult result = trainer.Finish();
  EXPECT_NEAR(ValueAt(result.model, 10), 21, 1e-3);
  EXPECT_EQ(result.evaluation.samples, 800);
  EXPECT_THAT(ErrorOf([&] { trainer.Step(points); }), testing::HasSubstr("has finished its run"));
}

TEST_F(HostTrainingTest, ARefusedBatchChangesNothing) {
  Trainer plain(Line(), {}, one_thread);
  Trainer troubled(Line(), {}, one_thread);
  EXPECT_THAT(ErrorOf([&] { troubled.Step({{"x", x}, {"y", {1.0F}}}); }),
              testing::HasSubstr("expected 4 samples"));
  EXPECT_THAT(ErrorOf([&] { troubled.Step({{"x", {NAN}}, {"y", {1.0F}}}); }),
              testing::HasSubstr("expected a finite number"));
  EXPECT_THAT(ErrorOf([&] { troubled.Step(); }), testing::HasSubstr("expected training data"));
  EXPECT_EQ(troubled.Step(points), plain.Step(points));
  EXPECT_EQ(FileOf(troubled.Finish().model), FileOf(plain.Finish().model));
}

TEST_F(HostTrainingTest, AfterALossThatIsNotFiniteNothingIsSaved) {
  Trainer trainer(Line(), {.save_dir = PathOf("run")}, one_thread);
  const std::string error = ErrorOf([&] { trainer.Step({{"x", {1e30F}}, {"y", {1.0F}}}); });
  EXPECT_THAT(error, testing::StartsWith("step 1: the loss is not finite"));
  EXPECT_EQ(ErrorOf([&] { trainer.Step(points); }), error);
  EXPECT_EQ(ErrorOf([&] { trainer.Finish(); }), error);
  EXPECT_THAT(List("run"), testing::Each(testing::Not(testing::EndsWith(".safetensors"))));
}

TEST_F(HostTrainingTest, FilesSamplesAndBatchesGiveTheSameModel) {
  const Config config =
      Line("optimizer { schedule { type: 'cosine' } } shuffle: false num_passes: 3");
  const std::string expected = FileOf(
      Train(config, {.train_data = Write("a.csv", "x,y\n-1,-1\n0,1\n1,3\n2,5\n")}, one_thread)
          .model);
  EXPECT_EQ(FileOf(Train(config, {.train_samples = points}, one_thread).model), expected);

  EXPECT_THAT(ErrorOf([&] { Trainer(config, {}); }), testing::HasSubstr("steps_in_pass"));
  Trainer trainer(config, {.steps_in_pass = 1}, one_thread);
  while (!trainer.is_over()) trainer.Step(points);
  EXPECT_THAT(ErrorOf([&] { trainer.Step(points); }), testing::HasSubstr("over after 3 steps"));
  EXPECT_EQ(FileOf(trainer.Finish().model), expected);
}

TEST_F(HostTrainingTest, LearnsVocabulariesFromSamplesInMemory) {
  int passes = 0;
  const TrainResult result = Train(
      Topics(),
      {.train_samples = {{"text", texts}, {"topic", topics}},
       .test_samples = samples,
       .on_pass = [&](const TrainProgress& progress, const auto&) { passes = progress.pass; }},
      one_thread);
  EXPECT_EQ(passes, 30);
  EXPECT_THAT(result.evaluation.metrics, testing::Contains(std::pair("accuracy", 1.0)));
  EXPECT_EQ(TopicOf(result.model, "my money"), "transfers");
}

TEST_F(HostTrainingTest, GoesOnFromAModelAndLeavesItAlone) {
  const Model first = Train(Topics(), {.train_samples = samples}, one_thread).model;
  const std::string before = FileOf(first);
  EXPECT_EQ(FileOf(Trainer(first).Finish().model), before);

  const Model second = Train(Model::Load(PathOf("model.safetensors")),
                             {.train_samples = {{"text", {"exchange rate", "my card"}},
                                                {"topic", {"rates", "cards"}}}},
                             one_thread)
                           .model;
  EXPECT_EQ(TopicOf(second, "rate"), "rates");
  EXPECT_EQ(TopicOf(second, "send money"), "transfers");

  Trainer trainer(Topics("early_stopping {}"), {.start_from = first}, one_thread);
  EXPECT_LT(trainer.Step(samples), 0.2);
  EXPECT_EQ(FileOf(first), before);
}

// Each call of should_stop is one moment: before a step, or before a batch of an evaluation.
TEST_F(HostTrainingTest, StoppedAtEachMomentAndResumedItEndsTheSame) {
  const Config config = Topics("batches_per_step: 2 early_stopping { metric: 'accuracy' }");
  TrainOptions options{
      .train_samples = samples, .test_samples = samples, .save_dir = PathOf("whole")};
  int moments = 0;
  options.should_stop = [&] { return ++moments < 0; };
  const TrainResult whole = Train(config, options, one_thread);
  EXPECT_LT(whole.pass * 2, whole.step);  // The best weights are not the last.
  options.resume = true;
  for (int stop_at = 1, count = moments; stop_at <= count; ++stop_at) {
    const std::string folder = "stopped_" + std::to_string(stop_at);
    options.save_dir = PathOf(folder);
    moments = 0;
    options.should_stop = [&] { return ++moments == stop_at; };
    ASSERT_TRUE(Train(config, options, one_thread).stopped) << stop_at;
    EXPECT_THAT(List(folder), testing::Not(testing::Contains("model.safetensors")));
    const TrainResult resumed = Train(config, options, one_thread);
    EXPECT_EQ(resumed.evaluation.loss, whole.evaluation.loss);
    for (const std::string& name : {std::string("model.safetensors"),
                                    {"metrics.jsonl"},
                                    {"learning_curve.svg"},
                                    whole.checkpoint.filename().string()}) {
      ASSERT_TRUE(Read((folder + "/").append(name)) == Read("whole/" + name)) << name << stop_at;
    }
  }
}

TEST_F(HostTrainingTest, ResumesTheHostsOwnBatchesFromItsCheckpoint) {
  const Config config = Line("optimizer { type: 'adam' }");
  Trainer whole(config, {}, one_thread);
  for (int i = 0; i < 4; ++i) whole.Step(points);

  const TrainOptions options{.save_dir = PathOf("run"), .resume = true};
  {
    Trainer lost(config, options, one_thread);
    EXPECT_THAT(ErrorOf([&] { Trainer(config, options); }), testing::HasSubstr("another run"));
    for (int i = 0; i < 2; ++i) lost.Step(points);
    lost.SaveCheckpoint();
    lost.Step(points);
  }
  Trainer resumed(config, options, one_thread);
  EXPECT_EQ(resumed.progress().step, 2);
  for (int i = 0; i < 2; ++i) resumed.Step(points);
  EXPECT_EQ(FileOf(resumed.Finish().model), FileOf(whole.Finish().model));
}

TEST_F(HostTrainingTest, ResumingOnOtherSamplesIsRefused) {
  Train(Line(), {.train_samples = points, .save_dir = PathOf("run")}, one_thread);
  EXPECT_THAT(
      ErrorOf([&] {
        Train(Line(),
              {.train_samples = {{"x", y}, {"y", x}}, .save_dir = PathOf("run"), .resume = true});
      }),
      testing::HasSubstr("the training data has changed"));
}

}  // namespace
}  // namespace paddle_lite
