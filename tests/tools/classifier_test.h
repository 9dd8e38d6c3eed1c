#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "tests/support/tensors.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {

// Its folder has net.prototxt, which learns from data.safetensors which of two values is larger.
class ClassifierTest : public TrainerTest {
 protected:
  ClassifierTest() {
    WriteConfig();
    WriteSamples("data.safetensors", 100);
  }

  void WriteConfig(const std::string& optimizer = "learning_rate: 0.05") const {
    Write("net.prototxt", R"(model {
        layer { name: "x" type: "data" data { shape: 2 } }
        layer { name: "label" type: "data" data { vocab_size: 2 } }
        layer { name: "h" type: "weight_norm" input: "x" size: 200 activation: "relu" dropout: 0.1 }
        layer { name: "logits" type: "fc" input: "h" size: 2 }
        layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] }
        layer { name: "chances" type: "softmax" input: "logits" }
        layer { name: "draw" type: "sampling_id" input: "chances" sampling_id { temperature: 50 } }
        output: "chances"
      }
      batch_size: 16
      num_passes: 5
      train_data { path: "data.safetensors" }
      optimizer { )" + optimizer +
                              " }");
  }

  void WriteSamples(const std::string& name, int count) const {
    std::vector<float> x;
    std::vector<int64_t> labels;
    for (int i = 0; i < count; ++i) {
      x.insert(x.end(), {std::sin(static_cast<float>(i)), std::cos(static_cast<float>(i))});
      labels.push_back(x.end()[-1] > x.end()[-2] ? 1 : 0);
    }
    WriteSafetensors(PathOf(name),
                     {{"x", FloatTensor({count, 2}, x)}, {"label", IdTensor({count}, labels)}});
  }

  static std::string TrainInto(const std::string& folder) {
    return "train --config=net.prototxt --save_dir=" + folder;
  }
};

}  // namespace paddle_lite
