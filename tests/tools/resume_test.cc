// Checkpoints, --resume, signals, and who may have a save_dir.

#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "tests/support/image_files.h"
#include "tests/tools/classifier_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class ResumeTest : public ClassifierTest {
 protected:
  void AddToConfig(const std::string& settings) const {
    Write("net.prototxt", Read("net.prototxt") + "\n" + settings);
  }

  std::vector<std::string> CheckpointsIn(const std::string& folder) const {
    std::vector<std::string> names = List(folder);
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("checkpoint"); });
    return names;
  }

  void ExpectSameRun(const std::string& first, const std::string& second) const {
    for (const char* name : {"/model.safetensors", "/metrics.jsonl"})
      EXPECT_TRUE(Read(first + name) == Read(second + name)) << name;
  }

  // Takes away all that a run wrote after its earliest checkpoint.
  void TurnBack(const std::string& folder) const {
    std::filesystem::remove(path() / folder / "model.safetensors");
    for (auto names = CheckpointsIn(folder); names.size() > 1; names.pop_back())
      std::filesystem::remove(path() / folder / names.back());
  }

  void ExpectToGoOnFromStep3(const std::string& data) const {
    AddToConfig("checkpoint { every_steps: 3 keep: 100 } num_passes: 2 batch_size: 4");
    for (const char* folder : {"whole", "out"})
      Succeed(TrainInto(folder) + " --train_data=" + data);
    TurnBack("out");
    EXPECT_THAT(Succeed(TrainInto("out --resume --train_data=" + data)).err,
                HasSubstr("after step 3 of"));
    ExpectSameRun("whole", "out");
  }

  // Rows of text that are far more than their buffer holds, and so are streamed.
  void WriteStreamedJob(const std::string& settings) const {
    std::string rows = "text,topic\n";
    for (int i = 0; i < 30'000; ++i)
      rows += fmt::format("w{} w{},t{}\n", i % 97, i % 101, i % 97 % 3);
    Write("rows.csv", rows);
    Write("net.prototxt", R"(model {
        layer { name: "text" type: "data" data { text {} } }
        layer { name: "topic" type: "data" data { label {} } }
        layer { name: "words" type: "lookup" input: "text" size: 8 dropout: 0.1 lookup { pool: MEAN } }
        layer { name: "logits" type: "fc" input: "words" }
        layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "topic"] }
      }
      train_data { path: "rows.csv" buffer_mb: 1 }
      optimizer { learning_rate: 0.01 schedule { type: "cosine" warmup_steps: 10 } }
      validation_share: 0.05
      )" + settings);
  }

  // Starts a run that would take hours, waits until it has made `file`, and runs `command`. `$run`
  // is its process.
  Outcome WhileTraining(const std::string& file, const std::string& command,
                        const std::string& launcher = "env --default-signal=HUP") const {
    return Shell(fmt::format(
        "{} paddle_trainer {} --threads=1 --num_passes=100000000 --resume & run=$!; "
        "until [ -s out/{} ]; do kill -0 $run || exit 9; sleep 0.01; done; {}; wait $run",
        launcher, TrainInto("out"), file, command));
  }
};

TEST_F(ResumeTest, FourStepsEqualTwoAndTwo) {
  const std::string flags = " --batch_size=100 --num_passes=";
  Succeed(TrainInto("whole") + flags + "4");
  Succeed(TrainInto("halves") + flags + "2");
  EXPECT_THAT(Succeed(TrainInto("halves --resume") + flags + "4").err,
              AllOf(HasSubstr("num_passes has changed from 2 to 4"),
                    HasSubstr("resuming from halves/checkpoint-000000002.safetensors")));
  ExpectSameRun("whole", "halves");
  EXPECT_THAT(FailureOf(TrainInto("halves --resume") + flags + "3"),
              HasSubstr("has reached pass 4, but num_passes is 3"));
}

TEST_F(ResumeTest, EachOptimizerAndItsScheduleGoOnInTheMiddleOfAPass) {
  for (const std::string type :
       {"sgd' momentum: 0.9", "adagrad'", "rmsprop' momentum: 0.5", "adamw'"}) {
    WriteConfig("type: '" + type + " schedule { type: 'linear' warmup_steps: 3 }");
    Succeed(TrainInto("whole --overwrite"));
    AddToConfig("checkpoint { every_steps: 10 }");
    Succeed(TrainInto("out --overwrite"));
    EXPECT_THAT(CheckpointsIn("out"),
                ElementsAre("checkpoint-000000020.safetensors", "checkpoint-000000030.safetensors",
                            "checkpoint-000000035.safetensors"));
    TurnBack("out");
    EXPECT_THAT(Succeed(TrainInto("out --resume")).err, HasSubstr("after step 20 of 35"));
    ExpectSameRun("whole", "out");
  }
}

TEST_F(ResumeTest, ALanguageModelGoesOnAmongItsWindows) {
  Write("net.prototxt", R"(model {
    layer { name: "text" type: "data" data { tokens { window: 7 } } }
    layer { name: "next" type: "data" data { shifted: "text" } }
    layer { name: "table" type: "lookup" input: "text" size: 4 }
    layer { name: "lstm" type: "lstm" input: "table" size: 6 dropout: 0.2 }
    layer { name: "logits" type: "fc" input: "lstm" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "next"] }
  } batches_per_step: 2 validation_share: 0.1)");
  std::string text;
  for (int i = 0; i < 100; ++i) text += fmt::format("{} ", i * i);
  ExpectToGoOnFromStep3(Write("squares.txt", text));
}

TEST_F(ResumeTest, ImagesGoOnWithTheirFlipsCropsAndStatistics) {
  Write("net.prototxt", R"(model {
    layer { name: "image" type: "data" data { shape: [1, 2, 2] image { flip: true crop_padding: 1 } } }
    layer { name: "label" type: "data" data { label {} } }
    layer { name: "conv" type: "conv" input: "image" size: 3 conv { kernel: 2 } }
    layer { name: "norm" type: "batch_norm" input: "conv" }
    layer { name: "logits" type: "fc" input: "norm" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] } })");
  for (uint8_t i = 0; i < 20; ++i)
    Write(fmt::format("images/{}/{}.png", i % 2, i), PngFile(2, 2, {i, 90, 200, 255}));
  ExpectToGoOnFromStep3("images");

  const std::string resume = TrainInto("out --resume --train_data=images");
  Write("images/.DS_Store", "clutter");
  Succeed(resume);
  std::filesystem::rename(PathOf("images/0/0.png"), PathOf("images/1/0.png"));
  EXPECT_THAT(FailureOf(resume), HasSubstr("the training data has changed"));
}

// PADDLE_LITE_KILLS sets how many times.
TEST_F(ResumeTest, ARunOnStreamedDataThatIsKilledAtRandomMomentsEndsWithTheSameBytes) {
  const char* wanted = std::getenv("PADDLE_LITE_KILLS");
  const int kills = wanted == nullptr ? 8 : std::stoi(wanted);
  WriteStreamedJob(fmt::format("num_passes: {} checkpoint {{ every_steps: 37 }}", kills));
  Succeed(TrainInto("whole --threads=1"));

  // A kill may come at any time after the start, or after the run has said that it resumes.
  std::mt19937 random(kills);
  int killed = 0;
  for (int exit_code = 137; exit_code == 137 && killed < kills;
       killed += exit_code == 137 ? 1 : 0) {
    const Outcome outcome = Shell(fmt::format(
        ": >log; paddle_trainer {} 2>log & run=$!; "
        "while {} && [ ! -s log ] && kill -0 $run; do sleep 0.002; done; "
        "sleep {:.3f}; kill -KILL $run; wait $run",
        TrainInto("out --threads=1 --resume"), random() % 4 != 0, random() % 40 / 1000.0));
    exit_code = outcome.exit_code;
    ASSERT_THAT(exit_code, testing::AnyOf(0, 137)) << Read("log");
    ASSERT_THAT(Read("log"), testing::Not(HasSubstr("damaged")));
  }
  RecordProperty("kills", killed);
  EXPECT_GT(killed, 0);
  Succeed(TrainInto("out --threads=1 --resume"));
  ExpectSameRun("whole", "out");
  EXPECT_EQ(CheckpointsIn("out"), CheckpointsIn("whole"));
  EXPECT_THAT(List("out"), testing::Each(testing::Not(testing::EndsWith(".tmp"))));
}

TEST_F(ResumeTest, ASignalWritesACheckpoint) {
  for (const std::string name : {"HUP", "XCPU", "INT", "TERM"}) {
    std::filesystem::remove_all(PathOf("out"));
    const Outcome outcome = WhileTraining("metrics.jsonl", fmt::format("kill -{0} $run", name));
    EXPECT_EQ(outcome.exit_code, 1);
    ASSERT_EQ(CheckpointsIn("out").size(), 1U);
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("stopped by SIG" + name),
                      HasSubstr(CheckpointsIn("out")[0] + ", and --resume continues")));
  }
  EXPECT_THAT(FailureOf(TrainInto("out")), HasSubstr("holds an unfinished run"));
  const std::string passes = fmt::format(" --threads=1 --num_passes={}",
                                         std::ranges::count(Read("out/metrics.jsonl"), '\n') + 2);
  Succeed(TrainInto("out --resume") + passes);
  Succeed(TrainInto("whole") + passes);
  ExpectSameRun("whole", "out");
}

TEST_F(ResumeTest, ARunUnderNohupOutlivesItsTerminal) {
  const Outcome outcome = WhileTraining(
      "metrics.jsonl",
      "kill -HUP $run; later=$(($(wc -l <out/metrics.jsonl) + 3)); "
      "while kill -0 $run && [ $(wc -l <out/metrics.jsonl) -lt $later ]; do sleep 0.01; done; "
      "kill -TERM $run",
      "nohup");
  EXPECT_THAT(outcome.err, HasSubstr("stopped by SIGTERM"));
}

TEST_F(ResumeTest, CheckpointsComeByTheClockToo) {
  AddToConfig("checkpoint { every_minutes: 0.0005 keep: 100 }");
  WhileTraining(
      "metrics.jsonl",
      "until [ $(ls out | grep -c 'checkpoint.*s$') -ge 2 ]; do sleep 0.01; done; kill -KILL $run");
  EXPECT_GT(ResultOf("test --test_data=data.safetensors --model=out/" +
                     CheckpointsIn("out")[0])["samples"],
            0);
}

TEST_F(ResumeTest, TwoRunsCannotShareAFolder) {
  const Outcome outcome = WhileTraining(
      "metrics.jsonl", "paddle_trainer " + TrainInto("out --overwrite") + "; echo $?; kill $run");
  EXPECT_EQ(outcome.out, "1\n");
  EXPECT_THAT(outcome.err, HasSubstr("out: another run is using this folder"));
}

TEST_F(ResumeTest, AFinishedRunIsReplacedOnlyWhenAsked) {
  const nlohmann::json result = ResultOf(TrainInto("out --resume"));
  const std::string model = Read("out/model.safetensors");
  EXPECT_THAT(FailureOf(TrainInto("out --seed=2")), HasSubstr("holds a finished run"));
  EXPECT_EQ(ResultOf(TrainInto("out --resume")), result);
  EXPECT_TRUE(Read("out/model.safetensors") == model);

  const std::vector<std::string> files = List("out");
  FailureOf(TrainInto("out --overwrite --train_data=missing.safetensors"));
  EXPECT_EQ(List("out"), files);
  Write("out/notes.txt", "mine");
  Succeed(TrainInto("out --overwrite --num_passes=1"));
  EXPECT_THAT(List("out"),
              ElementsAre("checkpoint-000000007.safetensors", testing::StartsWith("events.out."),
                          "learning_curve.svg", "metrics.jsonl", "model.safetensors", "notes.txt"));
}

TEST_F(ResumeTest, KeepingNoneWritesNone) {
  AddToConfig("checkpoint { keep: 0 }");
  Succeed(TrainInto("out"));
  EXPECT_THAT(CheckpointsIn("out"), testing::IsEmpty());
  EXPECT_THAT(FailureOf(TrainInto("out --resume")), HasSubstr("holds a finished run"));
}

TEST_F(ResumeTest, SaysWhatHasChanged) {
  Succeed(TrainInto("out --threads=1"));
  const std::string resume = TrainInto("out --resume");
  EXPECT_THAT(FailureOf(resume + " --seed=2"), HasSubstr("the seed has changed from 1 to 2"));
  EXPECT_THAT(FailureOf(resume + " --batch_size=8"), HasSubstr("batch_size: 16 -> 8"));
  std::string data = Read("data.safetensors");
  Write("moved.safetensors", data);
  data[data.size() - 8] ^= 1;  // The last label.
  Write("data.safetensors", data);
  EXPECT_THAT(FailureOf(resume), HasSubstr("the training data has changed"));

  AddToConfig("# A comment, and\ncheckpoint { keep: 1 }");
  EXPECT_THAT(
      Succeed(resume + " --train_data=moved.safetensors --test_data=data.safetensors --threads=2")
          .err,
      AllOf(HasSubstr("the test data has changed"), HasSubstr("--threads=1 and is now")));
  WriteConfig("learning_rate: 0.01");
  EXPECT_THAT(FailureOf(resume),
              HasSubstr("config has changed (modified: optimizer.learning_rate: 0.05 -> 0.01)"));
}

TEST_F(ResumeTest, ADamagedCheckpointGivesWayToTheOneBefore) {
  AddToConfig("checkpoint { every_steps: 10 }");
  Succeed(TrainInto("whole"));
  Succeed(TrainInto("out"));
  const auto damage = [&](const std::string& name) {
    std::string bytes = Read("out/" + name);
    bytes[bytes.size() / 2] ^= 4;
    Write("out/" + name, bytes);
  };
  damage(CheckpointsIn("out")[2]);
  EXPECT_THAT(Succeed(TrainInto("out --resume")).err,
              AllOf(HasSubstr("035.safetensors: the file is damaged"), HasSubstr("after step 30")));
  ExpectSameRun("whole", "out");
  std::ranges::for_each(CheckpointsIn("out"), damage);
  EXPECT_THAT(FailureOf(TrainInto("out --resume")), HasSubstr("checksum does not match"));
}

TEST_F(ResumeTest, AFailedWriteIsReportedAndLeavesTheOldFilesWhole) {
  Succeed(TrainInto("whole"));
  Succeed(TrainInto("out --num_passes=2"));
  const std::string model = Read("out/model.safetensors");
  const Outcome outcome = Shell("ulimit -f 16; paddle_trainer " + TrainInto("out --resume"));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("safetensors: cannot write: File too large"));
  EXPECT_TRUE(Read("out/model.safetensors") == model);
  EXPECT_THAT(CheckpointsIn("out"), ElementsAre("checkpoint-000000014.safetensors"));
  Succeed(TrainInto("out --resume"));
  ExpectSameRun("whole", "out");
}

}  // namespace
}  // namespace paddle_lite
