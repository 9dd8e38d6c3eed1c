#include <pty.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "tests/tools/classifier_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(ClassifierTest, TrainLearnsAndGivesWhatTestGives) {
  const nlohmann::json trained = ResultOf(TrainInto("out") + " --test_data=data.safetensors");
  EXPECT_GT(trained["accuracy"], 0.9);
  EXPECT_THAT(List("out"),
              AllOf(testing::Contains("metrics.jsonl"), testing::Contains("model.safetensors")));
  EXPECT_EQ(std::ranges::count(Read("out/metrics.jsonl"), '\n'), 5);

  std::filesystem::remove(PathOf("net.prototxt"));  // The model needs no other file.
  const nlohmann::json tested =
      ResultOf("test --model=out/model.safetensors --test_data=data.safetensors");
  for (const char* key : {"loss", "accuracy", "samples"})
    EXPECT_EQ(tested.at(key), trained.at(key));
}

TEST_F(ClassifierTest, TrainGivesTheSameBytesForTheSameSeed) {
  Succeed(TrainInto("first --threads=2"));
  Succeed(TrainInto("second --threads=2"));
  Succeed(TrainInto("other --threads=2 --seed=2"));
  EXPECT_TRUE(Read("first/model.safetensors") == Read("second/model.safetensors"));
  EXPECT_EQ(Read("first/metrics.jsonl"), Read("second/metrics.jsonl"));
  EXPECT_TRUE(Read("first/model.safetensors") != Read("other/model.safetensors"));
}

TEST_F(ClassifierTest, TrainShufflesUnlessToldNotTo) {
  Succeed(TrainInto("shuffled"));
  Write("net.prototxt", Read("net.prototxt") + "shuffle: false");
  Succeed(TrainInto("in_order"));
  EXPECT_NE(Read("shuffled/metrics.jsonl"), Read("in_order/metrics.jsonl"));
}

TEST_F(ClassifierTest, AConfigsPathsStartAtItsFolderAndAFlagsAtTheWorkingOne) {
  Write("configs/net.prototxt", Read("net.prototxt"));
  WriteSamples("configs/data.safetensors", 7);
  const std::string train = "train --config=configs/net.prototxt --save_dir=out --overwrite";
  EXPECT_EQ(ResultOf(train)["samples"], 7);
  EXPECT_EQ(ResultOf(train + " --train_data=data.safetensors")["samples"], 100);
}

TEST_F(ClassifierTest, ALossThatIsNotFiniteNamesStepAndLayerAndLeavesTheOldModel) {
  Succeed(TrainInto("out"));
  const std::string before = Read("out/model.safetensors");
  WriteConfig("type: 'sgd' learning_rate: 1e30");
  EXPECT_THAT(
      FailureOf(TrainInto("out --overwrite")),
      HasSubstr(
          "step 2: the loss is not finite; the first NaN or infinity is in layer \"logits\""));
  EXPECT_TRUE(Read("out/model.safetensors") == before);
}

TEST_F(ClassifierTest, ASaveDirThatCannotBeMadeFailsBeforeTraining) {
  EXPECT_THAT(FailureOf(TrainInto("net.prototxt/out")),
              testing::StartsWith("error: net.prototxt/out: cannot make the folder"));
}

TEST_F(ClassifierTest, InitModelListsWhatItLoadedAndWhatItLeft) {
  WriteSafetensors(PathOf("start.safetensors"), {{"logits.bias", FloatTensor({2}, {3, 4})},
                                                 {"old.weight", FloatTensor({1}, {0})}});
  EXPECT_THAT(Succeed(TrainInto("out --init_model=start.safetensors --num_passes=0")).err,
              AllOf(HasSubstr("loaded: logits.bias\n"),
                    HasSubstr("initial values: h.bias, h.weight_v, h.weight_g, logits.weight\n"),
                    HasSubstr("left out: old.weight\n")));
  const Safetensors saved = Safetensors::Open(PathOf("out/model.safetensors"));
  EXPECT_THAT(ValuesOf(saved.tensors.at("logits.bias")), ElementsAre(3, 4));

  EXPECT_THAT(FailureOf(TrainInto("other --init_model=data.safetensors")),
              HasSubstr("no tensor has the name of one of this network's parameters"));
}

TEST_F(ClassifierTest, ProgressIsPlainLinesOffATerminal) {
  const Outcome outcome = Succeed(TrainInto("out"));
  EXPECT_THAT(outcome.err, AllOf(ContainsRegex("\npass 5/5 .* samples/s  train loss 0"),
                                 testing::Not(ContainsRegex("[\r\033]"))));
  EXPECT_THAT(outcome.out, testing::StartsWith("train loss 0."));
}

TEST_F(ClassifierTest, ProgressIsABarOnATerminal) {
  // One pass would take minutes; it is ended as soon as the bar has been drawn.
  std::string config = Read("net.prototxt");
  Write("net.prototxt", config.replace(config.find("200"), 3, "200000"));
  WriteSamples("data.safetensors", 100'000);

  int terminal = -1;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  ASSERT_GE(child, 0);
  if (child == 0) {
    current_path(path());
    execl(PADDLE_LITE_BIN_DIR "/paddle_trainer", "paddle_trainer", "train", "--config=net.prototxt",
          "--save_dir=out", "--batch_size=1", nullptr);
    _exit(1);
  }
  std::string shown;
  for (char c = 0; !shown.ends_with(" left") && read(terminal, &c, 1) == 1;) shown += c;
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  close(terminal);
  EXPECT_THAT(shown, ContainsRegex("^\r.*pass 1/5 \\[[= ]+\\] +[0-9]+%  loss [0-9.]+  "
                                   "[0-9]+ samples/s  [0-9:]+ left$"));
}

TEST_F(TrainerTest, TheFashionExampleReachesItsAccuracy) {
  if (!std::filesystem::exists("/usr/share/datasets/fashion-mnist")) {
    GTEST_SKIP() << "dataset-fashion-mnist is not installed";
  }
  // One thread, since other tests run beside it.
  const nlohmann::json result =
      ResultOf("train --threads=1 --save_dir=out --config='" PADDLE_LITE_SOURCE_DIR
               "/examples/fashion_mlp.prototxt'");
  EXPECT_EQ(result["samples"], 10'000);
  EXPECT_GE(result["accuracy"], 0.89);
}

}  // namespace
}  // namespace paddle_lite
