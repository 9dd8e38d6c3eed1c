// Requests as a program makes them: their options' checks, sessions, and the C call.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "paddle_lite/c_api.h"
#include "paddle_lite/paddle_lite.h"
#include "proto/requests/generate.pb.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

TEST(RequestTest, AValueOfTheWrongTypeOrRangeIsRefusedByName) {
  for (const auto& [members, message] : std::vector<std::pair<std::string, std::string>>{
           {R"("top_p": 0)", "top_p should be above 0 and at most 1, got 0"},
           {R"("top_p": 1e-60)", "top_p should be above 0 and at most 1"},
           {R"("temperature": 1e60)", "temperature should be a number, got 1e+60"},
           {R"("temperature": "1")", "temperature should be a number, got \"1\""},
           {R"("count": 1.5)", "count should be an integer, got 1.5"},
           {R"("top_k": 4294967297)", "top_k should be an integer from"},
           {R"("seed": -1)", "seed should be an integer from 0"},
           {R"("chat": 1)", "chat should be true or false, got 1"},
           {R"("stop": ["a", 1])", "stop should be a string or a list of strings, got 1"},
           {R"("input": "a.csv\u0000b")", "input should be a string without NUL characters"},
           {R"("input": [])", "a list of at least one row"},
           {R"("precision": "f64")", "precision should be f32 or bf16, got \"f64\""},
           {R"("topp": 1)", "generate has no option \"topp\"; did you mean"},
       }) {
    const std::string json = R"({"command": "generate", )" + members + "}";
    EXPECT_THAT(ErrorOf([&] { Request::Parse(json); }), HasSubstr(message));
  }
  EXPECT_THAT(ErrorOf([] { Request::Parse("[]"); }), HasSubstr("with a \"command\""));
  EXPECT_THAT(ErrorOf([] { Request::Parse("{"); }), HasSubstr("expected JSON"));
  EXPECT_THAT(ErrorOf([] { Request("trian"); }), HasSubstr("did you mean \"train\"?"));
}

TEST(RequestTest, EveryOptionHasHelpAndTakesItsOwnDefault) {
  for (const std::string& command : Commands()) {
    const CommandInfo info = DescribeCommand(command);
    EXPECT_NE(info.help, "") << command;
    for (const OptionInfo& option : info.options) {
      EXPECT_NE(option.help, "") << command << ' ' << option.name;
      if (option.default_value.empty()) continue;
      EXPECT_NO_THROW(Request(command).SetFromFlag(option.name, option.default_value))
          << command << ' ' << option.name;
    }
  }
}

class JsonOptionTest : public testing::Test, public TempFolder {
 protected:
  static std::string SchemaOf(const Request& request) {
    return static_cast<const schema::GenerateRequest&>(request.message()).json_schema();
  }
  static std::string SchemaOfFlag(const std::string& text) {
    return SchemaOf(Request("generate").SetFromFlag("json_schema", text));
  }

  const std::string schema_ = R"({"properties": {"z": {}, "a": {"const": 1.50}}})";
};

TEST_F(JsonOptionTest, KeysStayInTheirOrderWhereverTheValueIsFrom) {
  const std::string file = Write("schema.json", "\xEF\xBB\xBF" + schema_ + "\r\n");
  EXPECT_EQ(SchemaOfFlag(schema_), schema_);
  EXPECT_EQ(SchemaOfFlag(file), schema_);
  EXPECT_EQ(SchemaOfFlag("false"), "false");
  for (const std::string& value : {schema_, '"' + file + '"'}) {
    EXPECT_EQ(SchemaOf(Request::Parse(R"({"command": "generate", "json_schema": )" + value + "}")),
              schema_);
  }
}

TEST_F(JsonOptionTest, AnErrorNamesTheFileUnlessTheTextIsMeantAsJson) {
  EXPECT_THAT(ErrorOf([&] { SchemaOfFlag(" {'a': 1}"); }),
              HasSubstr("--json_schema: expected JSON"));
  EXPECT_THAT(ErrorOf([&] { SchemaOfFlag(PathOf("absent.json")); }), HasSubstr("absent.json"));
  EXPECT_THAT(ErrorOf([&] { SchemaOfFlag(Write("bad.json", "{")); }),
              HasSubstr("bad.json: expected JSON"));
  EXPECT_THAT(ErrorOf([&] { Request("generate").SetFromFlag("messages", Write("m.json", "[]")); }),
              HasSubstr("--messages: expected JSON"));
}

class SessionTest : public testing::Test, public TempFolder {
 protected:
  SessionTest() {
    std::string rows = "text,category\n";
    for (int i = 0; i < 20; ++i) rows += "lost card,cards\nexchange rate,rates\n";
    Write("rows.csv", rows);
  }

  std::string TrainRequest() const {
    return nlohmann::json{{"command", "train"},
                          {"config", PADDLE_LITE_SOURCE_DIR "/examples/text_classifier.prototxt"},
                          {"train_data", PathOf("rows.csv")},
                          {"save_dir", PathOf("run")},
                          {"threads", 1}}
        .dump();
  }

  std::string PredictRequest(const std::string& rows) const {
    return nlohmann::json{{"command", "predict"}, {"input", Write("in.csv", rows)}, {"k", 1}}
        .dump();
  }
};

TEST_F(SessionTest, CTrainsAndThenPredictsWithTheSessionsModel) {
  const std::unique_ptr<PaddleLiteSession, void (*)(PaddleLiteSession*)> session(
      paddle_lite_new_session(nullptr), paddle_lite_free_session);
  const std::string predict = PredictRequest("text\nlost card\nexchange zebra\n");
  ASSERT_EQ(paddle_lite_run(session.get(), predict.c_str()), nullptr);
  EXPECT_THAT(paddle_lite_error(), HasSubstr("predict needs --model"));

  const char* trained = paddle_lite_run(session.get(), TrainRequest().c_str());
  ASSERT_NE(trained, nullptr) << paddle_lite_error();
  EXPECT_EQ(nlohmann::json::parse(trained)["accuracy"], 1);
  const auto answer = nlohmann::json::parse(paddle_lite_run(session.get(), predict.c_str()));
  EXPECT_EQ(answer["outputs"][0]["category"][0]["label"], "cards");
  EXPECT_EQ(answer["outputs"][1]["category"][0]["label"], "rates");
}

TEST_F(SessionTest, AnOptionOfLoadingIsNotIgnoredForALoadedModel) {
  Session session;
  session.Run(Request::Parse(TrainRequest()));
  const Request request = Request::Parse(PredictRequest("text\na\n")).Set("use_gpu", "true");
  EXPECT_THAT(ErrorOf([&] { session.Run(request); }),
              HasSubstr("use_gpu applies when a model is loaded"));
}

TEST_F(SessionTest, AnOutputNeverReplacesAnInput) {
  Session session;
  session.Run(Request::Parse(TrainRequest()));
  const Request request =
      Request::Parse(PredictRequest("text\na\n")).SetFromFlag("output", PathOf("in.csv"));
  EXPECT_THAT(ErrorOf([&] { session.Run(request); }),
              HasSubstr("would replace a file that this command reads"));
}

}  // namespace
}  // namespace paddle_lite
