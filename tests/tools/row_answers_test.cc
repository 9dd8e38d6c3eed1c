// The answers of `predict` and `embed` for rows in a request, and the messages that declare them.

#include "paddle_lite/paddle_lite.h"
#include "proto/requests/predict.pb.h"
#include "tests/tools/forecast_test.h"
#include "tests/tools/published_model_test.h"

namespace paddle_lite {
namespace {

// Expects the object to have exactly the message's members, with their types.
void ExpectDeclaredBy(const google::protobuf::Descriptor& message, const nlohmann::json& object) {
  using Field = google::protobuf::FieldDescriptor;
  EXPECT_EQ(std::ssize(object), message.field_count()) << object;
  for (const auto& [name, member] : object.items()) {
    const Field* field = message.FindFieldByName(name);
    ASSERT_NE(field, nullptr) << message.name() << " lacks " << name;
    if (field->options().GetExtension(schema::rules).json()) continue;
    ASSERT_EQ(member.is_array() && !member.empty(), field->is_repeated()) << name;
    const nlohmann::json& value = field->is_repeated() ? member[0] : member;
    EXPECT_EQ(value.is_string(), field->type() == Field::TYPE_STRING) << name;
    EXPECT_EQ(value.is_boolean(), field->type() == Field::TYPE_BOOL) << name;
    if (field->message_type() != nullptr) ExpectDeclaredBy(*field->message_type(), value);
  }
}

nlohmann::json OutputsOfWholeRun(Session& session, const Request& request) {
  return nlohmann::json::parse(session.Run(request).json).at("outputs");
}

// Runs the request as a server does, and expects the same answers as when it is run whole.
nlohmann::json OutputsOfRowJob(Session& session, const Request& request) {
  const RowJob job = session.Start(request).value();
  std::vector<EncodedRow> rows(job.rows.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = job.runner->Encode(job.rows[i], job.truncate);
  job.runner->PredictRows(rows);
  nlohmann::json outputs;
  for (int64_t sample = 0; sample < std::ssize(rows); ++sample) {
    const std::string answer = job.answer_row(sample);
    EXPECT_LE(std::ssize(answer), job.bytes_of_answer(rows[sample]));
    outputs.push_back(nlohmann::json::parse(answer));
  }
  EXPECT_EQ(outputs, OutputsOfWholeRun(session, request));
  return outputs;
}

Request RequestWithRows(const std::string& command, const std::string& rows) {
  Request request(command);
  request.Set("input", rows);
  return request;
}

class RowAnswersTest : public ForecastTest {
 protected:
  // Trains a network whose layer "y" reads "x", and whose loss compares it with "target".
  Session Train(const std::string& layers, const std::string& loss, const std::string& rows) const {
    Write("t.jsonl", rows);
    Write("net.prototxt",
          fmt::format(R"(model {{ {} layer {{ name: "loss" type: "{}" input: ["y", "target"] }} }}
                         optimizer {{ learning_rate: 0.1 }} num_passes: 30
                         train_data {{ path: "t.jsonl" }})",
                      layers, loss));
    return Train();
  }

  Session Train() const {
    Succeed(kTrain);
    return Session(Model::Load(PathOf("run/model.safetensors")));
  }

  static std::string ReadingNumbers(const std::string& target_block) {
    return fmt::format(R"(layer {{ name: "x" type: "data" data {{ numbers {{}} }} }}
                          layer {{ name: "target" type: "data" data {{ {} {{}} }} }}
                          layer {{ name: "y" type: "fc" input: "x" }})",
                       target_block);
  }
};

TEST_F(RowAnswersTest, AClassifierGivesItsRow) {
  Session session = Train(ReadingNumbers("label"), "softmax_cross_entropy",
                          "{\"x\": 1, \"target\": \"a\"}\n{\"x\": 2, \"target\": \"b\"}\n");
  Request request = RequestWithRows("predict", R"([1, {"x": 2}])");
  const nlohmann::json outputs = OutputsOfRowJob(session, request);
  nlohmann::json row = outputs.at(1);
  EXPECT_TRUE(row.emplace("rejected", false).second);  // It is there only on request.
  ExpectDeclaredBy(*schema::ClassifyRow::descriptor(), row);

  const auto runner = session.Start(request).value().runner;
  EXPECT_EQ(session.Start(RequestWithRows("predict", "[3]")).value().runner, runner);
  EXPECT_NE(session.Start(request.Set("k", "1")).value().runner, runner);
  EXPECT_THAT(OutputsOfRowJob(session, request)[0]["target"], testing::SizeIs(1));
}

TEST_F(RowAnswersTest, ARegressionGivesItsRowAndKeepsColumns) {
  Session session = Train(ReadingNumbers("numbers"), "square_error",
                          "{\"x\": 1, \"target\": 5}\n{\"x\": 2, \"target\": 7}\n");
  Request request = RequestWithRows("predict", R"([{"x": 2, "id": "007"}])");
  nlohmann::json answer = OutputsOfRowJob(session, request).at(0);
  ExpectDeclaredBy(*schema::RegressRow::descriptor(), answer);

  answer["id"] = "007";
  EXPECT_FALSE(session.Start(request.Set("keep", R"(["id"])")));
  EXPECT_EQ(OutputsOfWholeRun(session, request).at(0), answer);
}

TEST_F(RowAnswersTest, ATaggerGivesItsRow) {
  Session session = Train(
      R"(layer { name: "x" type: "data" data { words {} } }
         layer { name: "target" type: "data" data { tags { of: "x" } } }
         layer { name: "table" type: "lookup" input: "x" size: 4 }
         layer { name: "y" type: "fc" input: "table" })",
      "softmax_cross_entropy", R"({"x": ["Ann", "Lee"], "target": ["B-PER", "I-PER"]})");
  ExpectDeclaredBy(*schema::TagRow::descriptor(),
                   OutputsOfRowJob(session, RequestWithRows("predict", R"(["Ann Lee"])")).at(0));
}

TEST_F(RowAnswersTest, AForecastTakesTheRowsOfItsSeriesOrAWholeWindow) {
  Session session = Train();
  nlohmann::json rows;
  for (int time = 1; time <= 4; ++time)
    rows.push_back({{"series", "a"}, {"time", time}, {"value", 10 * time}});
  const Request request = RequestWithRows("predict", rows.dump());
  EXPECT_FALSE(session.Start(request));
  nlohmann::json forecast = OutputsOfWholeRun(session, request).at(0);
  EXPECT_EQ(forecast, ForecastsOf("series,time,value\na,1,10\na,2,20\na,3,30\na,4,40\n").at(0));

  for (const char* window : {"[[10, 20, 30, 40]]", R"([{"value": [10, 20, 30, 40]}])",
                             R"([{"value": "10 20 30 40"}])"}) {
    EXPECT_EQ(OutputsOfRowJob(session, RequestWithRows("predict", window)).at(0)["value"],
              forecast["value"]);
  }
  forecast["target"] = forecast["value"];
  forecast.erase("value");
  ExpectDeclaredBy(*schema::ForecastRow::descriptor(), forecast);
}

using EmbedCommandTest = PublishedModelTest;

TEST_F(EmbedCommandTest, EachPromptGivesWhatThePromptedModelDoes) {
  Write("bert_sentences/config_sentence_transformers.json",
        R"({"prompts": {"query": "the ", "document": "a dog "}})");
  const Model model = Model::Load(PathOf("bert_sentences"));
  Session session(model);
  for (const auto& [option, prompt] :
       {std::pair("none", ""), {"query", "the "}, {"document", "a dog "}}) {
    Request request = RequestWithRows("embed", R"(["cat sat"])");
    const std::vector<float> embedding =
        OutputsOfRowJob(session, request.SetFromFlag("prompt", option)).at(0).at("embedding");
    Predictor predictor(model.WithPrompt(prompt), {.layers = {"embedding"}});
    EXPECT_THAT(embedding, testing::ElementsAreArray(predictor.Predict("cat sat").floats));
  }
}

TEST_F(EmbedCommandTest, ALongTextIsCutOnlyOnRequest) {
  Session session(Model::Load(PathOf("bert_sentences")));
  std::string text;
  for (int i = 0; i < 100; ++i) text += "a cat ";
  Request request = RequestWithRows("embed", nlohmann::json::array({text}).dump());
  EXPECT_FALSE(OutputsOfRowJob(session, request).at(0).contains("truncated"));
  ExpectDeclaredBy(*schema::EmbedRow::descriptor(),
                   OutputsOfRowJob(session, request.Set("truncate", "true")).at(0));
}

TEST_F(EmbedCommandTest, ItWritesFilesAndRefusesALayerWithoutOneVector) {
  const std::string flags = " --model=bert_sentences --input=q.csv ";
  Write("q.csv", "id,text\n7,a cat\n");
  Succeed("embed --output=e.safetensors" + flags);
  EXPECT_EQ(ValuesOf(Open("e.safetensors").tensors.at("embedding")), Predicted(flags, "embedding"));
  Succeed("embed --output=e.csv --keep=id" + flags);
  EXPECT_THAT(Read("e.csv"), testing::StartsWith("id,embedding_0,embedding_1,"));
  EXPECT_THAT(FailureOf("embed --output=q.csv" + flags), testing::HasSubstr("would replace"));
  EXPECT_THAT(FailureOf("embed --layer=hidden" + flags), testing::HasSubstr("for each token"));
}

}  // namespace
}  // namespace paddle_lite
