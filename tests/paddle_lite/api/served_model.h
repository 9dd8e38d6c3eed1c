// Small trained models, for the tests of what a host does with one.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"
#include "tests/support/tensors.h"

namespace paddle_lite {

template <typename T>
std::vector<T> CopyOf(std::span<const T> values) {
  return {values.begin(), values.end()};
}

class ServingTest : public testing::Test, protected TempFolder {
 protected:
  Model TrainOn(const std::string& layers, const std::string& csv) const {
    return Train(Config::Parse("model {" + layers +
                               "} optimizer { learning_rate: 0.05 } num_passes: 60"),
                 {.train_data = Write("train.csv", csv)}, {.threads = 1})
        .model;
  }

  Model TextClassifier() const {
    return TrainOn(R"(
      layer { name: "text" type: "data"
              data { text { word_ngrams: 2 min_char_ngram: 2 max_char_ngram: 3 } } }
      layer { name: "topic" type: "data" data { label {} } }
      layer { name: "meaning" type: "lookup" input: "text" size: 20 lookup { pool: MEAN } }
      layer { name: "logits" type: "fc" input: "meaning" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "topic"] })",
                   "text,topic\nI lost my card,a card that has gone missing\n"
                   "send money abroad,transfers to other countries\nwhat is the rate,rates\n");
  }

  // The price is 10 width + 100 for oak.
  Model PriceModel() const {
    return TrainOn(R"(
      layer { name: "size" type: "data" data { numbers { column: ["width", "height"] } } }
      layer { name: "wood" type: "data" data { category {} } }
      layer { name: "price" type: "data" data { numbers {} } }
      layer { name: "kind" type: "lookup" input: "wood" size: 1 }
      layer { name: "all" type: "concat" input: ["size", "kind"] }
      layer { name: "estimate" type: "fc" input: "all" }
      layer { name: "loss" type: "square_error" input: ["estimate", "price"] })",
                   "width,height,wood,price\n1,5,oak,110\n2,6,pine,20\n3,6,oak,130\n4,5,pine,40\n");
  }

  Model WithWeights(const std::string& layers, const NamedTensors& weights = {}) const {
    WriteSafetensors(PathOf("weights.safetensors"), weights);
    return Model::Load(Config::Parse("model {" + layers + "}"), PathOf("weights.safetensors"));
  }
};

}  // namespace paddle_lite
