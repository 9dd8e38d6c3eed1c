// No command replaces the user's work unasked.

#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class OverwritingTest : public TableTest {
 protected:
  void ExpectRefusal(const std::string& command, const std::string& file,
                     const std::string& cause) const {
    const std::string before = Read(file);
    EXPECT_THAT(FailureOf(command + kModel + "--output=" + file), HasSubstr(cause)) << command;
    EXPECT_EQ(Read(file), before);
  }
};

TEST_F(OverwritingTest, AnOutputReplacesOnlyItsOwnKind) {
  WriteLinearConfig();
  Succeed(kTrain);
  Shell(
      "cp run/model.safetensors best.safetensors; cp run/checkpoint-*.safetensors "
      "step.safetensors");
  Write(
      "weights.safetensors",
      ReadWholeFile(PADDLE_LITE_SOURCE_DIR "/tests/published/tiny/bert/model-1-of-2.safetensors"));
  const std::vector<std::pair<std::string, std::string>> commands = {
      {"predict --input=t.csv", "answers.safetensors"},
      {"index --candidates=t.csv --layers=y", "index.safetensors"},
      {"export", "copy.safetensors"}};
  for (const auto& [command, output] : commands) {
    for (int run = 0; run < 2; ++run)
      Succeed(fmt::format("{}{}--output={}", command, kModel, output));
    ExpectRefusal(command, "best.safetensors", "holds a model,");
    ExpectRefusal(command, "step.safetensors", "holds a checkpoint");
    ExpectRefusal(command, "weights.safetensors", "holds a model's weights");
  }
  ExpectRefusal("predict --input=t.csv", "copy.safetensors", "holds a model");
  ExpectRefusal("predict --input=t.csv", "net.prototxt", "holds a config");
  ExpectRefusal("export", "index.safetensors", "holds an index");
  ExpectRefusal("predict --input=- <t.csv", "t.csv", "a file that this command reads");
  Succeed(std::string("export --overwrite --output=best.safetensors") + kModel);

  for (int run = 0; run < 2; ++run) Succeed(std::string("export --output=x.prototxt") + kModel);
  Write("x.prototxt", Read("x.prototxt") + "# Mine.\n");
  ExpectRefusal("export", "x.prototxt", "--overwrite");
}

TEST_F(OverwritingTest, AnEditedConfigOfARunSurvives) {
  Write("u.csv", Rows("x,y", 60, [](int i) { return fmt::format("{},{}.5", i % 17, i * i % 29); }));
  const std::string train = "train --train_data=u.csv --target=y --save_dir=run --num_passes=1 ";
  Succeed(train);
  Succeed(train + "--resume");
  const std::string draft = Read("run/config.prototxt");
  const std::string mine = draft + "# Mine.\n";
  Write("run/config.prototxt", mine);
  EXPECT_THAT(FailureOf(train), HasSubstr("--config=run/config.prototxt"));
  for (const char* flags : {"--resume", "--resume --overwrite"}) Succeed(train + flags);
  EXPECT_EQ(Read("run/config.prototxt"), mine);
  Succeed(train + "--overwrite");
  EXPECT_EQ(Read("run/config.prototxt"), draft);
  EXPECT_EQ(Read("run/config.1.prototxt"), mine);
}

TEST_F(OverwritingTest, ARunResumesWithItsOwnConfig) {
  Write("u.csv", Rows("x,y", 60, [](int i) { return fmt::format("{},{}.5", i % 17, i * i % 29); }));
  // Another release may have drafted another network.
  std::string config = Succeed("init --train_data=u.csv --target=y").out;
  config.replace(config.find("192, 192"), 8, "8");
  Write("old.prototxt", config);
  Succeed("train --config=old.prototxt --save_dir=run --num_passes=1");
  Write("run/config.prototxt", config);
  const std::string resume = "train --train_data=u.csv --save_dir=run --num_passes=2 --resume ";
  EXPECT_THAT(FailureOf(resume + "--target=x"), HasSubstr(R"(this run predicts "y")"));
  EXPECT_THAT(Succeed(resume + "--target=y").err, HasSubstr("resuming from"));
  EXPECT_EQ(Read("run/config.prototxt"), config);
}

}  // namespace
}  // namespace paddle_lite
