// What the commands write to files and to the terminal, and what they say about metrics.

#include <unistd.h>

#include <sstream>

#include "base/platform.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Its folder has net.prototxt, which learns from rows.csv whether a city is liked.
class OutputsTest : public TrainerTest {
 protected:
  OutputsTest() {
    WriteConfig("");
    Write("rows.csv", "city,liked\nOslo,yes\nLima,no\n");
  }

  void WriteConfig(const std::string& settings, const std::string& name = "net.prototxt") const {
    Write(name, R"(model {
        layer { name: "city" type: "data" data { category {} } }
        layer { name: "liked" type: "data" data { label {} } }
        layer { name: "vector" type: "lookup" input: "city" size: 2 }
        layer { name: "logits" type: "fc" input: "vector" }
        layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "liked"] }
      } )" + settings);
  }

  static constexpr const char* kTrain =
      "train --config=net.prototxt --train_data=rows.csv --save_dir=run --threads=1 ";
  static std::string WithModel(const std::string& arguments) {
    return arguments + " --model=run/model.safetensors --threads=1";
  }
};

TEST_F(OutputsTest, EarlyStoppingOnAnUndefinedAucIsRefusedBeforeTraining) {
  WriteConfig(R"(early_stopping { metric: "auc" })");
  Write("one.csv", "city,liked\nOslo,yes\nLima,yes\n");
  EXPECT_THAT(FailureOf(kTrain + std::string("--test_data=one.csv")),
              AllOf(HasSubstr("(from one.csv) has only one class"), Not(HasSubstr("train loss"))));
  Succeed(kTrain + std::string("--test_data=rows.csv"));
}

TEST_F(OutputsTest, AnUndefinedMetricGetsOneNoteWithItsCause) {
  Write("one.csv", "city,liked\nOslo,yes\nLima,yes\n");
  const std::string note = "note: one.csv: auc is undefined: it needs both classes";
  const std::string log = Succeed(kTrain + std::string("--test_data=one.csv --num_passes=3")).err;
  EXPECT_THAT(log, HasSubstr(note));
  EXPECT_EQ(log.find(note), log.rfind(note));
  EXPECT_THAT(Succeed(WithModel("test --test_data=one.csv")).err, HasSubstr(note));
  EXPECT_TRUE(ResultOf(WithModel("test --test_data=one.csv"))["auc"].is_null());
  EXPECT_EQ(Succeed(WithModel("test --test_data=rows.csv")).err, "");
}

TEST_F(OutputsTest, TestFallsBackOnTheTestDataOfTheConfig) {
  Succeed(kTrain);
  WriteConfig(R"(test_data { path: "held.csv" })", "other/net.prototxt");
  Write("other/held.csv", "city,liked\nOslo,yes\nLima,no\nLima,no\n");
  EXPECT_EQ(ResultOf(WithModel("test --config=other/net.prototxt"))["samples"], 3);
  EXPECT_EQ(ResultOf(WithModel("test --config=other/net.prototxt --test_data=rows.csv"))["samples"],
            2);
  EXPECT_THAT(FailureOf(WithModel("test")), HasSubstr("give --test_data"));
}

TEST_F(OutputsTest, TheEndingOfAnotherFormatIsRefused) {
  Succeed(kTrain);
  for (const std::string name : {"x.parquet", "x.XLSX", "x.npz", "x.csv.GZ", "x.jsonl.zst"}) {
    EXPECT_THAT(FailureOf(WithModel("predict --input=rows.csv --output=" + name)),
                HasSubstr(name + ": predictions "));
    EXPECT_FALSE(std::filesystem::exists(PathOf(name)));
  }
  EXPECT_EQ(Succeed(WithModel("predict --input=rows.csv --output=x.jsonl")).err, "");
  for (const std::string name : {"x.txt", "x", "x.p"}) {
    EXPECT_THAT(Succeed(WithModel("predict --input=rows.csv --output=" + name)).err,
                HasSubstr("writing JSON Lines"));
    EXPECT_EQ(Read(name), Read("x.jsonl"));
  }
}

TEST_F(OutputsTest, EachExportedNameIsOneFieldAndDiffersFromTheOthers) {
  // With equal counts, the names get their ids in the order of their keys.
  Write(
      "rows.csv",
      "city,liked\n\"a\nb c\",yes\na b_c,no\na_b_c,yes\na_b_c_2,no\na_b\u00A0c,yes\nc\u2028d,no\n");
  Succeed(kTrain);
  EXPECT_THAT(Succeed(WithModel("export --layers=vector --output=v.vec")).err,
              HasSubstr("3 names would be spelled like another"));
  std::vector<std::string> names;
  std::istringstream lines(Read("v.vec"));
  for (std::string line; std::getline(lines, line);)
    names.push_back(line.substr(0, line.find(' ')));
  EXPECT_THAT(
      names, testing::ElementsAre("6", "a_b_c_3", "a_b_c_4", "a_b_c_5", "a_b_c", "a_b_c_2", "c_d"));
  Succeed(WithModel("export --layers=vector --output=v.npy"));
  EXPECT_EQ(Read("v.names.txt"), "a b c\na b_c\na_b\u00A0c\na_b_c\na_b_c_2\nc d\n");
}

TEST_F(OutputsTest, NoCommandPassesOnTheEscapeCodesOfItsInput) {
  Write("rows.csv", "city,liked\nOs\x1b[2J\xc2\x9blo,y\x1b[2J\xc2\x9bs\nLima,no\n");
  Write("new.csv", "city\nP\x1b[2J\xc2\x9bs\n");
  std::string config = Read("net.prototxt");
  config.replace(config.find("\"loss\""), 6, R"("l\033[2J\302\233s")");
  Write("net.prototxt", config);
  for (const std::string& arguments : std::vector<std::string>{
           kTrain + std::string("--init_model='x\x1b[2J'"), kTrain,
           "check --config=net.prototxt --train_data=rows.csv --samples=2",
           "check --config=net.prototxt --json", "'tr\x1b[2Jain'",
           WithModel("predict --input=new.csv"), WithModel("nearest --input=new.csv"),
           WithModel("export --output='m\x1b[2J.safetensors'")}) {
    const Outcome outcome = Shell("paddle_trainer " + arguments);
    EXPECT_THAT(outcome.out + outcome.err,
                AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\xc2\x9b"))))
        << arguments;
  }
  const auto answer = nlohmann::json::parse(Succeed(WithModel("predict --input=new.csv")).out);
  EXPECT_THAT((std::vector<std::string>{answer["liked"][0]["label"], answer["liked"][1]["label"]}),
              testing::UnorderedElementsAre("no", "y\x1b[2J\xc2\x9bs"));
}

TEST_F(OutputsTest, AKilledCommandLeavesNoTemporaryFile) {
  const int probe = OpenUnnamedFile(path(), 0600);
  if (probe < 0) GTEST_SKIP() << "this file system has no unnamed files";
  close(probe);
  Succeed(kTrain);
  Write("out/x.csv", "old");
  for (const std::string name : {"TERM", "KILL"}) {
    // Opening the pipe for writing returns once the command reads it, and so has its output open.
    const Outcome outcome = Shell("rm -f pipe.csv; mkfifo pipe.csv; paddle_trainer " +
                                  WithModel("predict --input=pipe.csv --output=out/x.csv") +
                                  " & run=$!; exec 3>pipe.csv; kill -" + name + " $run; wait $run");
    EXPECT_GT(outcome.exit_code, 128);
    EXPECT_THAT(List("out"), testing::ElementsAre("x.csv"));
    EXPECT_EQ(Read("out/x.csv"), "old");
  }
}

}  // namespace
}  // namespace paddle_lite
