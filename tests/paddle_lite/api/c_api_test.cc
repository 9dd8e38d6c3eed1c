#include "paddle_lite/c_api.h"

#include "tests/paddle_lite/api/served_model.h"

namespace paddle_lite {
namespace {

using CApiTest = ServingTest;

TEST_F(CApiTest, TextGivesTheLabelsOfTheCppApi) {
  const Model trained = TextClassifier();
  trained.Save(PathOf("model.safetensors"));
  PaddleLiteModel* model = paddle_lite_load_model(PathOf("model.safetensors").c_str());
  PaddleLitePredictor* predictor = paddle_lite_new_predictor(model, nullptr, 2, 1);
  paddle_lite_free_model(model);
  const std::array texts = {"send money", "the rate"};
  const PaddleLiteInput input{nullptr, PADDLE_LITE_TEXT, static_cast<const void*>(texts.data()), 2};
  const PaddleLiteOutput* output = paddle_lite_predict(predictor, &input, 1);
  ASSERT_NE(output, nullptr) << paddle_lite_error();
  EXPECT_STREQ(output->layer, "logits");
  ASSERT_EQ(output->label_count, 4U);
  EXPECT_STREQ(output->labels[2].name, "rates");
  EXPECT_EQ(output->labels[2].probability, Predictor(trained).Predict(texts).labels[3].probability);
  EXPECT_EQ(output->ids, nullptr);
  paddle_lite_free_predictor(predictor);
}

TEST_F(CApiTest, SequencesAndSeveralOutputsFromAModelInMemory) {
  WithWeights(R"(layer { name: "x" type: "data" data { shape: 2 } }
                 layer { name: "ids" type: "data" data { vocab_size: 5 sequence: true } })")
      .Save(PathOf("model.safetensors"));
  const std::string bytes = Read("model.safetensors");
  PaddleLiteModel* model = paddle_lite_load_model_bytes(bytes.data(), bytes.size());
  PaddleLitePredictor* predictor = paddle_lite_new_predictor(model, "ids, x", 1, 1);
  EXPECT_EQ(paddle_lite_output_count(predictor), 2);
  const std::array<double, 4> x = {1, 2, 3, 4};
  const std::array<int64_t, 3> ids = {4, 0, 1};
  const std::array<int32_t, 2> lengths = {2, 1};
  std::array<PaddleLiteInput, 2> inputs = {
      {{"x", PADDLE_LITE_DOUBLE, x.data(), 4},
       {"ids", PADDLE_LITE_INT64, ids.data(), 3, lengths.data(), 2}}};
  const PaddleLiteOutput* outputs = paddle_lite_predict(predictor, inputs.data(), 2);
  ASSERT_NE(outputs, nullptr) << paddle_lite_error();
  EXPECT_THAT(std::span(outputs[0].ids, outputs[0].value_count), testing::ElementsAre(4, 0, 1));
  EXPECT_THAT(std::span(outputs[0].offsets, 3), testing::ElementsAre(0, 2, 3));
  EXPECT_THAT(std::span(outputs[1].shape, outputs[1].rank), testing::ElementsAre(2));
  EXPECT_THAT(std::span(outputs[1].floats, outputs[1].value_count),
              testing::ElementsAre(1, 2, 3, 4));

  inputs[0].type = 9;
  EXPECT_EQ(paddle_lite_predict(predictor, inputs.data(), 2), nullptr);
  EXPECT_THAT(paddle_lite_error(), testing::EndsWith("PADDLE_LITE_INT64, got 9"));
  inputs[0] = {"x", PADDLE_LITE_FLOAT, nullptr, 4};
  EXPECT_EQ(paddle_lite_predict(predictor, inputs.data(), 2), nullptr);
  EXPECT_STREQ(paddle_lite_error(), "expected an input's values, got NULL");
  paddle_lite_free_predictor(predictor);
  paddle_lite_free_model(model);
}

TEST_F(CApiTest, AFailureIsAValueAndAMessage) {
  EXPECT_EQ(paddle_lite_load_model(PathOf("missing").c_str()), nullptr);
  EXPECT_THAT(paddle_lite_error(), testing::HasSubstr("missing: cannot open"));
  EXPECT_EQ(paddle_lite_new_predictor(nullptr, nullptr, 1, 1), nullptr);
  EXPECT_STREQ(paddle_lite_error(), "expected a model, got NULL");
  EXPECT_EQ(paddle_lite_load_plugin(Write("libmine.so", "text").c_str()), -1);
  EXPECT_THAT(paddle_lite_error(),
              testing::StartsWith("cannot load the plugin: " + PathOf("libmine.so")));
  paddle_lite_free_model(nullptr);
}

}  // namespace
}  // namespace paddle_lite
