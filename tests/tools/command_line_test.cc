// Flags, and the commands that read only a config: check and time.

#include "tests/tools/classifier_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

TEST_F(ClassifierTest, AWrongCommandLineGetsOneClearMessage) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "expected a command"},
           {"trian", "did you mean \"train\"?"},
           {"train --config=net.prototxt", "train needs --save_dir"},
           {"check --confg=net.prototxt", "check has no flag --confg; did you mean \"config\"?"},
           {"check --config=net.prototxt --k=1", "check has no flag --k"},
           {"serve --model=a --model=b", "--model is given twice"},
           {"predict --model=m --input a.csv -input=b.csv", "--input is given twice"},
           {"train --save_dir=a --save-dir=b", "--save_dir is given twice"},
           {"check --config=net.prototxt --dot --nodot", "--dot is given twice"},
           {"check net.prototxt", "check did not expect \"net.prototxt\""},
           {"check --config=missing", "missing: cannot open: No such file"},
           {"check --config=data.safetensors", "expected a config in UTF-8 text"},
           {"test --model=net.prototxt --test_data=data.safetensors", "not a safetensors file"},
           {"time --config=net.prototxt --threads=many",
            "--threads should be an integer, got \"many\""},
           {"time --config=net.prototxt --threads=-1", "--threads should be at least 0, got -1"},
           {"time --config=net.prototxt --batch_size=-1", "batch_size should be above 0, got -1"},
           {"time --config=net.prototxt --mode=trian", "did you mean \"train\"?"},
       }) {
    EXPECT_THAT(FailureOf(arguments), HasSubstr(message));
  }
}

TEST_F(TrainerTest, HelpListsCommandsAndFlags) {
  EXPECT_THAT(Succeed("--help").out, HasSubstr("  predict  "));
  EXPECT_THAT(Succeed("train --help").out, HasSubstr("--init_model"));
  EXPECT_EQ(Succeed("help train").out, Succeed("train -h").out);
}

TEST_F(ClassifierTest, CheckGivesShapesAndParameterCounts) {
  const nlohmann::json result = ResultOf("check --config=net.prototxt");
  EXPECT_EQ(result["parameters"], 200 * (2 + 1 + 1) + 2 * (200 + 1));
  EXPECT_EQ(result["layers"][2]["shape"], nlohmann::json::array({200}));
  EXPECT_THAT(Succeed("check --config=net.prototxt").out,
              testing::ContainsRegex("\nh +weight_norm +\\[200\\] +800  x\n"));
}

TEST_F(ClassifierTest, CheckComparesGradientsAndDrawsTheGraph) {
  EXPECT_EQ(ResultOf("check --config=net.prototxt --gradients")["gradients"].size(), 6U);
  EXPECT_THAT(Succeed("check --config=net.prototxt --dot").out,
              testing::AllOf(testing::StartsWith("digraph"), HasSubstr("n0 -> n2;")));
}

TEST_F(TrainerTest, EveryExamplePassesCheck) {
  int checked = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(PADDLE_LITE_SOURCE_DIR "/examples")) {
    if (entry.path().extension() != ".prototxt") continue;
    // A tiny model stands in for the published one, so that nothing is downloaded.
    const std::map<std::string, std::string> stand_ins = {{"finetune_chat", "tiny_decoders/llama"},
                                                          {"finetune_classifier", "tiny/bert"},
                                                          {"finetune_embedder", "tiny/bert"},
                                                          {"finetune_images", "tiny/vit"}};
    std::string command = "check --config='" + entry.path().string() + "'";
    if (const auto tiny = stand_ins.find(entry.path().stem()); tiny != stand_ins.end())
      command += " --pretrained=" PADDLE_LITE_SOURCE_DIR "/tests/published/" + tiny->second;
    Succeed(command);
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

TEST_F(ClassifierTest, TimeSharesAStepAmongTheLayersThatRun) {
  for (const auto& [mode, last] : {std::pair("train", "(update)"), {"predict", "chances"}}) {
    const nlohmann::json result = ResultOf(
        "time --config=net.prototxt --seconds=0.01 --batch_size=3 --mode=" + std::string(mode));
    EXPECT_GT(result["step_ms"], 0);
    EXPECT_EQ(result["batch_size"], 3);
    EXPECT_EQ(result["layers"].back()["name"], last);
    double total = 0;
    for (const nlohmann::json& layer : result["layers"]) total += layer["share"].get<double>();
    EXPECT_NEAR(total, 1, 1e-6);
  }
}

}  // namespace
}  // namespace paddle_lite
