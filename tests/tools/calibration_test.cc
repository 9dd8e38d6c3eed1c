// Verdicts, calibrated probabilities, rejecting unfamiliar rows, and learning from a teacher.

#include <fmt/format.h>

#include <cmath>
#include <random>
#include <sstream>

#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Three classes that overlap, as points around the corners of a triangle.
class CalibrationTest : public TrainerTest {
 protected:
  CalibrationTest() {
    // The smoothing makes it far less sure than it should be.
    Write("net.prototxt", R"(model {
      layer { name: "point" type: "data" data { numbers { column: ["x", "y"] } } }
      layer { name: "kind" type: "data" data { label {} } }
      layer { name: "logits" type: "fc" input: "point" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "kind"]
              softmax_cross_entropy { label_smoothing: 0.4 } } }
      optimizer { learning_rate: 0.05 schedule { type: "linear" } }
      num_passes: 6 validation_share: 0.25)");
    Write("train.csv", Points(1500));
    Write("test.csv", Points(1500));
  }

  // Only the first `labelled` rows have their class.
  std::string Points(int count, int labelled = INT32_MAX) {
    std::string csv = "x,y,kind\n";
    std::normal_distribution<double> noise(0, 0.6);
    for (int i = 0; i < count; ++i) {
      const double angle = i % 3 * 2.0944;
      const double x = std::cos(angle) + noise(random_);
      csv += fmt::format("{:.4f},{:.4f},{}\n", x, std::sin(angle) + noise(random_),
                         i < labelled ? std::string(1, "abc"[i % 3]) : "");
    }
    return csv;
  }

  nlohmann::json Train(const std::string& run, const std::string& flags = "") const {
    const std::string data =
        flags.find("--train_data") == std::string::npos ? "--train_data=train.csv" : "";
    return ResultOf(
        fmt::format("train --config=net.prototxt --save_dir={} {} {}", run, data, flags));
  }

  nlohmann::json Tested(const std::string& run, const std::string& flags = "") const {
    return ResultOf(
        fmt::format("test --model={}/model.safetensors --test_data=test.csv {}", run, flags));
  }

  std::vector<nlohmann::json> Answers(const std::string& arguments) const {
    std::vector<nlohmann::json> rows;
    std::istringstream lines(Succeed("predict " + arguments).out);
    for (std::string line; std::getline(lines, line);) rows.push_back(nlohmann::json::parse(line));
    return rows;
  }

  double ShareRejected(const std::string& run, const std::string& input) const {
    const auto rows =
        Answers(fmt::format("--model={}/model.safetensors --input={} --reject=0.1", run, input));
    return static_cast<double>(std::ranges::count_if(
               rows, [](const auto& row) { return row["rejected"] == true; })) /
           static_cast<double>(rows.size());
  }

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): the test has to repeat.
};

TEST_F(CalibrationTest, HeldOutRowsCalibrateTheModelAndChangeNoAnswer) {
  Train("plain", "--set='calibrate: NEVER'");
  Train("run");
  const nlohmann::json result = Tested("run", "--baseline=plain/model.safetensors");
  EXPECT_GT(result["baseline_model"]["calibration_error"], 0.15);
  EXPECT_LT(result["calibration_error"], 0.04);
  EXPECT_EQ(result["accuracy"], result["baseline_model"]["accuracy"]);
  EXPECT_EQ(result["verdict"]["baseline_model"]["outcome"], "within_noise");
  EXPECT_EQ(result["verdict"]["trivial"]["outcome"], "better");
}

TEST_F(CalibrationTest, TestDataNeverCalibrates) {
  Train("run", "--test_data=test.csv");
  EXPECT_GT(Tested("run")["calibration_error"], 0.15);
  EXPECT_THAT(FailureOf("predict --model=run/model.safetensors --input=test.csv --reject=0.1"),
              HasSubstr("calibrate: ALWAYS"));
  const std::string always = " --set='calibrate: ALWAYS min_validation_rows: 300'";
  Train("with", "--test_data=test.csv" + always);
  Train("with_other", "--test_data=train.csv" + always);
  EXPECT_LT(Tested("with")["calibration_error"], 0.05);
  // Without the test data, more rows would count as held out than were.
  EXPECT_THAT(
      FailureOf("train --config=net.prototxt --train_data=train.csv --save_dir=with --resume" +
                always),
      HasSubstr("test data was added or removed"));
  EXPECT_EQ(Read("with/model.safetensors"), Read("with_other/model.safetensors"));
}

TEST_F(CalibrationTest, FoldsStandInWhereRowsAreTooFewToSpare) {
  Write("few.csv", Points(300));
  Train("all", "--train_data=few.csv --set='validation_share: 0'");
  const nlohmann::json run =
      Train("run", "--train_data=few.csv --set='calibrate: ALWAYS min_validation_rows: 300'");
  EXPECT_EQ(run["data"], "validation");
  EXPECT_EQ(run["samples"], 300);
  EXPECT_EQ(run["verdict"]["value"], run["accuracy"]);
  const nlohmann::json result = Tested("run", "--baseline=all/model.safetensors");
  EXPECT_EQ(result["accuracy"], result["baseline_model"]["accuracy"]);
  EXPECT_LT(result["calibration_error"], 0.06);
  EXPECT_NEAR(ShareRejected("run", "test.csv"), 0.1, 0.04);
}

TEST_F(CalibrationTest, RejectsTheShareAskedOfFamiliarRowsAndAllStrangeOnes) {
  Train("run");
  EXPECT_NEAR(ShareRejected("run", "test.csv"), 0.1, 0.04);
  Write("far.csv", "x,y\n40,0\n-9,9\n0,-1e9\n");  // The model is sure of each.
  EXPECT_EQ(ShareRejected("run", "far.csv"), 1);
  Succeed("export --model=run/model.safetensors --output=half.safetensors --dtype=f16");
  Succeed("predict --model=half.safetensors --input=far.csv --reject=0.1 --k=1 --output=out.csv");
  EXPECT_THAT(Read("out.csv"), testing::StartsWith("kind,kind_probability,rejected\na,1,true\n"));
  EXPECT_THAT(
      FailureOf("predict --model=half.safetensors --input=far.csv --reject=0.1 --output=x.npy"),
      HasSubstr("tensors cannot"));
  EXPECT_NEAR(Tested("run")["rejection"][2]["answered"], 1 - ShareRejected("run", "test.csv"),
              1e-9);
}

TEST_F(CalibrationTest, AFineTuneIsComparedWithItsStartAlsoAfterAResume) {
  Train("start", "--num_passes=0");
  const std::string flags = "--init_model=start/model.safetensors --test_data=test.csv --resume";
  const nlohmann::json run = Train("run", flags);
  EXPECT_EQ(run["starting_model"]["accuracy"], Tested("start")["accuracy"]);
  EXPECT_EQ(run["verdict"]["starting_model"]["outcome"], "better");
  EXPECT_EQ(Train("run", flags), run);
  EXPECT_THAT(Succeed("train --config=net.prototxt --train_data=train.csv --test_data=test.csv "
                      "--init_model=run/model.safetensors --save_dir=again")
                  .out,
              HasSubstr("no clear difference from the model that it started from"));
}

TEST_F(CalibrationTest, AFineTuneOnTooFewRowsGivesNoScore) {
  Train("start");
  Write("few.csv", Points(12));
  const std::string flags =
      "--train_data=few.csv --init_model=start/model.safetensors --set='min_validation_rows: 5'";
  const nlohmann::json run = Train("run", flags);
  EXPECT_FALSE(run.contains("accuracy") || run.contains("verdict")) << run;
  EXPECT_THAT(Succeed("train --config=net.prototxt --save_dir=other " + flags).out,
              AllOf(HasSubstr("no verdict"), Not(HasSubstr("accuracy"))));
}

TEST_F(CalibrationTest, WarmUpIsAShareOfTheRun) {
  Train("run",
        "--num_passes=10 --batch_size=2000 --set='optimizer { schedule { warmup_share: 0.2 "
        "warmup_steps: 20 } }'");
  std::vector<double> rates;
  std::istringstream lines(Read("run/metrics.jsonl"));
  for (std::string line; std::getline(lines, line);)
    rates.push_back(nlohmann::json::parse(line)["learning_rate"]);
  EXPECT_EQ(rates.at(0), 0.025);
  EXPECT_EQ(rates.at(1), 0.05);
  EXPECT_LT(rates.at(9), 0.01);
}

// With hard labels, the student would grow far surer than its teacher.
TEST_F(CalibrationTest, AStudentLearnsItsTeachersProbabilities) {
  Train("teacher", "--set='calibrate: NEVER'");
  Write("unlabelled.csv", Points(600, 0));
  std::string student = Read("net.prototxt");
  student.replace(student.find("0.4"), 3, "0");
  Write("net.prototxt", student);
  const nlohmann::json run = Train(
      "run", "--train_data=unlabelled.csv --teacher=teacher/model.safetensors --num_passes=20");
  EXPECT_THAT(run["verdict"]["text"].get<std::string>(), HasSubstr("the teacher's answers"));
  Write("some.csv", "x,y\n1,0\n-0.5,0.9\n-0.6,-0.7\n");
  const auto ours = Answers("--model=run/model.safetensors --input=some.csv");
  const auto theirs = Answers("--model=teacher/model.safetensors --input=some.csv");
  for (size_t i = 0; i < theirs.size(); ++i) {
    EXPECT_EQ(ours.at(i)["kind"][0]["label"], theirs[i]["kind"][0]["label"]);
    EXPECT_NEAR(ours[i]["kind"][0]["probability"], theirs[i]["kind"][0]["probability"], 0.02);
  }
}

TEST_F(CalibrationTest, ARowsOwnLabelComesBeforeTheTeachers) {
  Train("teacher");
  // A title, blank rows and another separator must not move a label to another row.
  std::string rows = "Points\n\nX;Y;Kind\n";
  for (int i = 0; i < 60; ++i) rows += fmt::format("1;0.{0};\n\n-0.5;0.9{0};NA\n9;0.{0};new\n", i);
  Write("mixed.csv", rows);
  Train("run", "--train_data=mixed.csv --teacher=teacher/model.safetensors --num_passes=40");
  Write("some.csv", "x,y\n1,0.3\n-0.5,0.9\n9,0.3\n");
  std::string labels;
  for (const nlohmann::json& row : Answers("--model=run/model.safetensors --input=some.csv"))
    labels += row["kind"][0]["label"].get<std::string>() + ' ';
  EXPECT_EQ(labels, "a b new ");
  EXPECT_THAT(FailureOf("train --config=net.prototxt --train_data=mixed.csv --num_passes=40 "
                        "--teacher=run/model.safetensors --save_dir=run --resume"),
              HasSubstr("would replace its own teacher"));
  Train("second", "--seed=2");
  EXPECT_THAT(
      FailureOf("train --config=net.prototxt --train_data=mixed.csv --num_passes=40 "
                "--teacher=second/model.safetensors --save_dir=run --resume"),
      AllOf(HasSubstr("60 rows have a target of their own"), HasSubstr("the teacher has changed")));
}

TEST_F(CalibrationTest, ARegressorTeachesARegressorAndNoClassifier) {
  Write("line.prototxt", R"(model {
    layer { name: "x" type: "data" data { numbers {} } }
    layer { name: "price" type: "data" data { numbers {} } }
    layer { name: "estimate" type: "fc" input: "x" }
    layer { name: "loss" type: "square_error" input: ["estimate", "price"] } }
    optimizer { type: "sgd" learning_rate: 0.2 } num_passes: 40)");
  Write("line.csv", "x,price\n0,1.234\n1,2.234\n2,3.234\n");
  Write("bare.csv", "x;other\n0;a\n0,5;b\n1;c\n2,5;d\n");
  Succeed("train --config=line.prototxt --train_data=line.csv --save_dir=teacher");
  Succeed(
      "train --config=line.prototxt --train_data=bare.csv --teacher=teacher/model.safetensors "
      "--save_dir=run");
  EXPECT_LT(ResultOf("test --model=run/model.safetensors --test_data=line.csv")["rmse"], 1e-3);
  EXPECT_THAT(FailureOf("train --config=net.prototxt --train_data=train.csv --save_dir=other "
                        "--teacher=teacher/model.safetensors"),
              HasSubstr("the config learns one class for each row, but the teacher gives numbers"));
}

TEST_F(CalibrationTest, ATaggerTeachesOnPlainText) {
  const std::string train =
      "train --config=" PADDLE_LITE_SOURCE_DIR "/examples/token_tagger.prototxt ";
  std::string tagged;
  std::string plain;
  for (int i = 0; i < 64; ++i) {
    tagged += fmt::format("Ada B-PER\nsaw O\nn{} O\nin O\nOslo B-LOC\n. O\n\n", i);
    plain += fmt::format("Ada saw n{} in Oslo.\n", i);
  }
  Write("tagged.conll", tagged);
  Write("plain.txt", plain);
  Succeed(train + "--train_data=tagged.conll --save_dir=teacher");
  const nlohmann::json run = ResultOf(train +
                                      "--train_data=plain.txt --test_data=tagged.conll "
                                      "--teacher=teacher/model.safetensors --save_dir=run");
  EXPECT_EQ(run["span_f1"], 1);
  EXPECT_EQ(run["verdict"]["metric"], "span_f1");
}

}  // namespace
}  // namespace paddle_lite
