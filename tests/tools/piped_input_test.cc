// predict and nearest behind a pipe whose writer waits for each answer.

#include <fmt/format.h>

#include <algorithm>

#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class PipedInputTest : public TrainerTest {
 protected:
  void Train(const std::string& data_options = "") {
    Write("net.prototxt", R"(model {
        layer { name: "text" type: "data" data { text {} } }
        layer { name: "mood" type: "data" data { label {} } }
        layer { name: "words" type: "lookup" input: "text" size: 4 lookup { pool: MEAN } }
        layer { name: "logits" type: "fc" input: "words" }
        layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "mood"] } }
      optimizer { learning_rate: 0.1 } num_passes: 30
      train_data { path: "t.csv" )" +
                              data_options + "}");
    Write("t.csv", "text,mood\ngood,glad\nbad,sad\n");
    Succeed("train --config=net.prototxt --save_dir=m");
  }

  // Sends `header`, and then each message only once the one before has its answer. If the command
  // waited for more input, both sides would wait until `timeout` ends it.
  std::string Converse(const std::string& command, const std::string& header,
                       const std::vector<std::string>& messages) const {
    std::string script = fmt::format(
        "rm -f in out; mkfifo in out\n"
        "timeout 60 paddle_trainer {} --model=m/model.safetensors --input=- --k=1 <in >out &\n"
        "exec 3>in 4<out\nprintf '{}' >&3\n",
        command, header);
    for (const std::string& message : messages)
      script += fmt::format("printf '{}' >&3; read -r answer <&4; echo \"$answer\"\n", message);
    const Outcome outcome = Shell(script + "exec 3>&-; wait $!");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }
};

TEST_F(PipedInputTest, EachLineIsAnsweredBeforeTheNextIsSent) {
  Train();
  const auto glad_then_sad = testing::MatchesRegex("[^\n]*\"glad\"[^\n]*\n[^\n]*\"sad\"[^\n]*\n");
  EXPECT_THAT(Converse("predict", "", {R"(good\n)", R"(bad\r\n)"}), glad_then_sad);
  EXPECT_THAT(
      Converse("predict", "", {R"(good\n)", R"(\n)", R"(bad\n)"}),
      testing::MatchesRegex("[^\n]*\"glad\"[^\n]*\n[^\n]*mood[^\n]*\n[^\n]*\"sad\"[^\n]*\n"));
  EXPECT_THAT(Converse("predict", R"(id,text\n)", {R"(1,good\n2,b)", R"(ad\n)"}), glad_then_sad);
  EXPECT_THAT(Converse("predict", "", {R"({"text":"good"}\n)", R"({"text":"bad"}\n)"}),
              glad_then_sad);
  EXPECT_THAT(Converse("predict", "[", {R"({"text":"good"})", R"(,{"text":"bad"}])"}),
              glad_then_sad);
  EXPECT_THAT(Converse("nearest", "", {R"(good\n)", R"(bad\n)"}),
              testing::MatchesRegex("[^\n]*nearest[^\n]*\n[^\n]*nearest[^\n]*\n"));
}

TEST_F(PipedInputTest, TypedLinesAreTextWhateverTheTrainingFileWas) {
  Train("format: CSV");
  const Outcome outcome = Shell(
      R"(printf 'good, text, good\nbad\n' | paddle_trainer predict --model=m/model.safetensors --input=-)");
  EXPECT_EQ(std::ranges::count(outcome.out, '\n'), 2) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("`format: CSV`"));
}

}  // namespace
}  // namespace paddle_lite
