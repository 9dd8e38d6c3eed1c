// From a file of text to a model that writes more of it.

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <set>

#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class GenerateTest : public TrainerTest {
 protected:
  static constexpr const char* kGru = R"(layer { name: "y" type: "gru" input: "table" size: 32 })";

  void WriteConfig(const std::string& tokens, const std::string& layers = kGru,
                   const std::string& generation = R"(from: "next" feed: "text")") {
    Write("lm.prototxt", fmt::format(R"(model {{
      layer {{ name: "targets" type: "data" data {{ shifted: "text" }} }}
      layer {{ name: "text" type: "data" data {{ tokens {{ {} }} }} }}
      layer {{ name: "table" type: "lookup" input: "text" size: 16 }}
      {}
      layer {{ name: "logits" type: "fc" input: "y" }}
      layer {{ name: "loss" type: "softmax_cross_entropy" input: ["logits", "targets"] }}
      layer {{ name: "probabilities" type: "softmax" input: "logits" }}
      layer {{ name: "next" type: "sampling_id" input: "probabilities" }}
      generation {{ {} }} }}
      optimizer {{ learning_rate: 0.02 schedule {{ type: "linear" }} }} batch_size: 8 num_passes: 12)",
                                     tokens, layers, generation));
  }

  nlohmann::json TrainOn(const std::string& text, int times) {
    std::string all;
    for (int i = 0; i < times; ++i) all += text;
    Write("text.txt", all);
    return ResultOf("train --config=lm.prototxt --train_data=text.txt --save_dir=m --threads=1");
  }

  std::string Generate(const std::string& flags) const {
    return Succeed("generate --model=m/model.safetensors " + flags).out;
  }

  std::vector<SampleView> Samples(const std::string& name, const std::string& text) {
    Write(name, text);
    const Config config = Config::Load(PathOf("lm.prototxt"));
    return ShowSamples(config.file(), 9,
                       ChooseFiles(config.file(), DataUse::kTrain, PathOf(name), {}));
  }
};

TEST_F(GenerateTest, ATerminalGetsEscapeCodesAsTextAndAFileGetsThemAsTheyAre) {
  WriteConfig("");
  TrainOn("a\x1b[2J\n", 1);
  const std::string flags = "--prompt='a\x1b[2J' --max_length=1";
  EXPECT_THAT(Generate(flags), testing::StartsWith("a\x1b[2J"));

  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "there are no pseudo-terminals";
  Generate(flags + " >" + ptsname(terminal));
  std::string shown;
  for (char c = 0; c != '\n' && read(terminal, &c, 1) == 1;) shown += c;
  close(terminal);
  EXPECT_THAT(shown, testing::StartsWith(R"(a\u001b[2J)"));
}

TEST_F(GenerateTest, WritesStringsThatStopAtTheEndMark) {
  WriteConfig("");
  const auto result = TrainOn("anna\nbjørn\n", 100);
  // Of 11 tokens, only the two first letters are in doubt.
  EXPECT_NEAR(result["loss"], 2 * std::log(2) / 11, 0.03);
  EXPECT_NEAR(result["perplexity"], std::exp(result["loss"].get<double>()), 1e-5);

  EXPECT_EQ(Generate("--prompt=bj --greedy --count=2"), "bjørn\nbjørn\n");
  EXPECT_EQ(Generate("--prompt=a --top_k=1 --max_length=2"), "ann\n");
  const std::string many = "--count=70 --top_p=0.9";
  const auto texts = ResultOf("generate --model=m/model.safetensors " + many)["texts"];
  EXPECT_THAT(texts.get<std::set<std::string>>(), testing::ElementsAre("anna", "bjørn"));
  EXPECT_EQ(Generate(many),
            fmt::format("{}\n", fmt::join(texts.get<std::vector<std::string>>(), "\n")));
  EXPECT_NE(Generate(many), Generate(many + " --seed=2"));
  EXPECT_THAT(Generate("--count=200 --temperature=100"), testing::Not(HasSubstr("<")));

  EXPECT_THAT(Succeed("generate --model=m/model.safetensors --prompt=aXéX").err,
              AllOf(HasSubstr("training did not see"), HasSubstr(R"(: "X", "é")")));
  EXPECT_THAT(FailureOf("generate --model=m/model.safetensors --top_p=0"),
              HasSubstr("top_p should be above 0 and at most 1, got 0"));

  Generator generator(Model::Load(PathOf("m/model.safetensors")));
  std::vector<std::string> pieces;
  const auto take_three = [&](int /*sample*/, std::string_view piece, bool /*ends*/) {
    pieces.emplace_back(piece);
    return pieces.size() < 3;
  };
  EXPECT_THAT(generator.Generate({.prompt = "bj", .temperature = 0, .on_text = take_three}).texts,
              testing::ElementsAre("bjør"));
  EXPECT_THAT(pieces, testing::ElementsAre("bj", "ø", "r"));
}

TEST_F(GenerateTest, WritesRunningWordsPastTheContext) {
  WriteConfig("unit: WORDS window: 5", R"(
    layer { name: "x" type: "position" input: "table" position { max_length: 6 } }
    layer { name: "mixed" type: "attention" input: "x" attention { causal: true } }
    layer { name: "y" type: "add" input: ["x", "mixed"] })");
  const std::string line = "One, two (three) isn't four.\n";
  TrainOn(line + "Five\n", 100);
  EXPECT_EQ(Generate("--prompt=One --greedy --max_length=20"),
            line + "Five\nOne, two (three) isn't four.\n");
  EXPECT_EQ(Generate("--prompt=four --greedy --max_length=3 --count=2"),
            "four.\nFive\n-----\nfour.\nFive\n");
}

TEST_F(GenerateTest, StringsAreTheSameInEachKindOfFile) {
  WriteConfig("");
  const std::vector<SampleView> clean = Samples("a.txt", "ab\nb\n");
  EXPECT_EQ(clean[0], (SampleView{{"targets", R"(3:"a" 2:"b" 1:"<end>")"},
                                  {"text", R"(1:"<end>" 3:"a" 2:"b")"}}));
  EXPECT_EQ(Samples("b.txt",
                    "\xEF\xBB\xBF"
                    "ab \r\n\r\nb"),
            clean);
  EXPECT_EQ(Samples("c.csv", "id;Text\n1;ab\n2;b\n"), clean);
  EXPECT_EQ(Samples("d.jsonl", "{\"text\": \"ab\"}\n{\"text\": \"b\"}\n"), clean);
}

TEST_F(GenerateTest, RunningTextPredictsEachTokenButTheFirstOnce) {
  WriteConfig("window: 3");
  const std::vector<SampleView> clean = Samples("a.txt", "ab\n\nc d\n");
  EXPECT_EQ(clean, (std::vector<SampleView>{
                       {{"targets", R"(5:"b" 2:"\n" 2:"\n")"}, {"text", R"(4:"a" 5:"b" 2:"\n")"}},
                       {{"targets", R"(6:"c" 3:" " 7:"d")"}, {"text", R"(2:"\n" 6:"c" 3:" ")"}},
                       {{"targets", R"(2:"\n")"}, {"text", R"(7:"d")"}}}));
  EXPECT_EQ(Samples("b.csv",
                    "\xEF\xBB\xBF"
                    "ab\r\n\r\nc d\r"),
            clean);
}

TEST_F(GenerateTest, ALoopThatCannotCloseIsAConfigError) {
  const auto error = [&](const std::string& layers, const std::string& generation) {
    WriteConfig("", layers, generation);
    return FailureOf("check --config=lm.prototxt");
  };
  EXPECT_THAT(
      error(kGru, R"(from: "nxt" feed: "text")"),
      AllOf(HasSubstr("lm.prototxt:10:20: generation:"), HasSubstr("did you mean \"next\"")));
  EXPECT_THAT(error(kGru, R"(from: "logits" feed: "text")"),
              HasSubstr("expected a sampling_id layer"));
  EXPECT_THAT(error(kGru, R"(from: "next" feed: "table")"), HasSubstr("expected a data layer"));
  EXPECT_THAT(error(R"(layer { name: "y" type: "attention" input: "table" })",
                    R"(from: "next" feed: "text")"),
              HasSubstr("layer \"y\" (attention) reads later steps"));
  EXPECT_THAT(error(R"(layer { name: "y" type: "lookup" input: "targets" size: 4 })",
                    R"(from: "next" feed: "text")"),
              HasSubstr("also needs layer \"targets\""));
}

TEST_F(GenerateTest, OnlyAModelWithoutAnEndTokenStopsAt200Tokens) {
  // It learns to count from 0 to 249, and then to stay there.
  std::vector<int> ids(250);
  std::iota(ids.begin(), ids.end(), 0);
  Write("ids.jsonl", fmt::format(R"({{"ids": [{}], "targets": [{}, 249]}})", fmt::join(ids, ","),
                                 fmt::join(ids.begin() + 1, ids.end(), ",")));
  const auto sample = [&](const std::string& generation) {
    Write("ids.prototxt", fmt::format(R"(model {{
      layer {{ name: "ids" type: "data" data {{ vocab_size: 250 sequence: true }} }}
      layer {{ name: "targets" type: "data" data {{ vocab_size: 250 sequence: true }} }}
      layer {{ name: "logits" type: "lookup" input: "ids" size: 250 }}
      layer {{ name: "loss" type: "softmax_cross_entropy" input: ["logits", "targets"] }}
      layer {{ name: "probabilities" type: "softmax" input: "logits" }}
      layer {{ name: "next" type: "sampling_id" input: "probabilities" }}
      generation {{ from: "next" feed: "ids" {} }} }}
      optimizer {{ learning_rate: 1 }} num_passes: 9)",
                                      generation));
    Succeed("train --config=ids.prototxt --train_data=ids.jsonl --save_dir=m --overwrite");
    const auto result = ResultOf("generate --model=m/model.safetensors --greedy --threads=1");
    EXPECT_EQ(
        Generator(Model::Load(PathOf("m/model.safetensors"))).Generate({.temperature = 0}).tokens,
        result["tokens"]);
    return fmt::format("{} {}", result["tokens"].get<int>(),
                       result["samples"][0]["finish_reason"].get<std::string>());
  };
  EXPECT_EQ(sample(""), "200 max_length");
  EXPECT_EQ(sample("end_id: 249"), "249 end_token");
  EXPECT_EQ(sample("end_id: 0 context: 220"), "220 max_length");
  EXPECT_EQ(sample("end_id: 0"), "65536 max_length");
}

TEST_F(GenerateTest, AModelOfIdsTakesAndGivesNumbers) {
  Write("ids.prototxt", R"(model {
    layer { name: "ids" type: "data" data { vocab_size: 4 first_id: 1 sequence: true } }
    layer { name: "targets" type: "data" data { vocab_size: 4 first_id: 1 sequence: true } }
    layer { name: "logits" type: "lookup" input: "ids" size: 4 }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "targets"] }
    layer { name: "probabilities" type: "softmax" input: "logits" }
    layer { name: "next" type: "sampling_id" input: "probabilities" sampling_id { temperature: 0 } }
    generation { from: "next" feed: "ids" end_id: 4 } }
    optimizer { learning_rate: 1 } num_passes: 9)");
  Write("ids.jsonl", R"({"ids": [1, 3, 2], "targets": [3, 2, 4]})");
  Succeed("train --config=ids.prototxt --train_data=ids.jsonl --save_dir=m");
  EXPECT_EQ(Generate(""), "3 2\n");
  EXPECT_EQ(Generate("--prompt='2 3'"), "2 3 2\n");
  EXPECT_THAT(FailureOf("generate --model=m/model.safetensors --prompt=5"), HasSubstr("1 to 4"));
  EXPECT_THAT(FailureOf("generate --model=m/model.safetensors --prompt=hi"),
              HasSubstr("expected numbers"));
  EXPECT_GT(ResultOf("time --config=ids.prototxt --mode=generate --seconds=0.01")["step_ms"], 0);
}

}  // namespace
}  // namespace paddle_lite
