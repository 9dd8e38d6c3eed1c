#pragma once

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <random>
#include <string>

#include "tests/support/tensors.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {

inline constexpr double kSameWeights = 1e-5;

inline std::string TextNetwork(int table_rows, const std::string& lookup_options = "") {
  return fmt::format(R"(
    layer {{ name: "words" type: "data" data {{ vocab_size: {} sequence: true }} }}
    layer {{ name: "label" type: "data" data {{ vocab_size: 3 }} }}
    layer {{ name: "table" type: "lookup" input: "words" size: 8 lookup {{ pool: MEAN {} }} }}
    layer {{ name: "logits" type: "fc" input: "table" size: 3 }}
    layer {{ name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] }})",
                     table_rows, lookup_options);
}

// Runs ranks on this machine, over loopback.
class RanksTest : public TrainerTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(PADDLE_LITE_BIN_DIR "/../lib/libpaddle_lite_mpi.so") ||
        Shell("command -v mpirun").exit_code != 0) {
      GTEST_SKIP() << "Open MPI is missing";
    }
  }

  // The start of a command line. The ranks may be more than the cores, and other tests want those
  // too. A job that hangs exits with 124.
  static std::string Mpirun(int ranks) {
    return fmt::format(
        "timeout -k 5 120 mpirun --allow-run-as-root --oversubscribe --bind-to none "
        "--mca orte_tmpdir_base \"$PWD\" --mca mpi_yield_when_idle 1 --mca plm isolated "
        "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo "
        "-n {} ",
        ranks);
  }

  static std::string TrainInto(const std::string& folder) {
    return "paddle_trainer train --config=net.prototxt --threads=1 --json --save_dir=" + folder;
  }

  Outcome SucceedOn(int ranks, const std::string& command) const {
    Outcome outcome = Shell((ranks == 1 ? "" : Mpirun(ranks)) + command);
    EXPECT_EQ(outcome.exit_code, 0) << command << '\n' << outcome.err;
    return outcome;
  }

  // With 33 to 40 samples, that is 20 steps, of which every fifth has a short batch.
  void WriteNetwork(const std::string& layers,
                    const std::string& settings = "batch_size: 8") const {
    Write("net.prototxt", "model {" + layers + R"(}
        train_data { path: "data.safetensors" }
        optimizer { type: "sgd" learning_rate: 0.05 momentum: 0.5 }
        num_passes: 4
        )" + settings);
  }

  void Edit(const std::string& before, const std::string& after) const {
    std::string config = Read("net.prototxt");
    Write("net.prototxt", config.replace(config.find(before), before.size(), after));
  }

  // Random values for the data layers of all these tests. Some sequences are empty.
  void WriteSamples(int64_t count, const std::string& name = "data.safetensors") const {
    std::mt19937 random(count);
    const auto floats = [&](const Shape& shape) {
      std::vector<float> values(ElementCount(shape));
      for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
      return FloatTensor(shape, values);
    };
    const auto ids = [&](int64_t size, int64_t kinds) {
      std::vector<int64_t> values(size);
      for (int64_t& value : values) value = static_cast<int64_t>(random() % kinds);
      return IdTensor({size}, values);
    };
    const Tensor lengths = ids(count, 6);
    int64_t steps = 0;
    for (const int64_t length : ValuesOf<int64_t>(lengths)) steps += length;
    WriteSafetensors(PathOf(name), {{"x", floats({count, 12})},
                                    {"image", floats({count, 2, 4, 4})},
                                    {"label", ids(count, 3)},
                                    {"user", ids(count, 20)},
                                    {"item", ids(count, 10)},
                                    {"words", ids(steps, 30)},
                                    {"words.lengths", lengths},
                                    {"next", ids(steps, 30)},
                                    {"next.lengths", lengths}});
  }

  // Between any two weights or statistics of the runs' models. Infinite if one is NaN.
  double LargestGap(const std::string& first, const std::string& second) const {
    const Safetensors own = Safetensors::Open(PathOf(first + "/model.safetensors"));
    const Safetensors others = Safetensors::Open(PathOf(second + "/model.safetensors"));
    double largest = 0;
    for (const auto& [name, tensor] : own.tensors) {
      // An untrained model has nothing to reject rows by.
      if (tensor.type != ElementType::kF32 ||
          (second == "untrained" && name.starts_with("decision/")))
        continue;
      const std::vector<float> values = ValuesOf(tensor);
      const std::vector<float> other_values = ValuesOf(others.tensors.at(name));
      for (size_t i = 0; i < values.size(); ++i) {
        const double gap = std::abs(values[i] - other_values.at(i));
        largest = std::isnan(gap) ? INFINITY : std::max(largest, gap);
      }
    }
    return largest;
  }

  // Expects the weights, the losses and the metrics of a single process.
  void ExpectSameRunOn(std::initializer_list<int> counts, const std::string& prefix = "",
                       const std::string& flags = "") const {
    const auto last_pass = [this](const std::string& folder) {
      const std::string lines = Read(folder + "/metrics.jsonl");
      return nlohmann::json::parse(lines.substr(lines.rfind('{')));
    };
    SucceedOn(1, TrainInto("untrained --num_passes=0"));
    const auto expected = nlohmann::json::parse(SucceedOn(1, TrainInto("1")).out);
    EXPECT_GT(LargestGap("1", "untrained"), 1000 * kSameWeights);
    for (const int ranks : counts) {
      const std::string folder = std::to_string(ranks);
      const auto result = nlohmann::json::parse(  // There must be just one line.
          SucceedOn(ranks, fmt::format("{}{}{}", prefix, TrainInto(folder), flags)).out);
      for (const auto& [name, value] : expected.items()) {
        if (!value.is_number()) continue;
        EXPECT_NEAR(result.at(name), value, 1e-5 * std::max(1.0, value.get<double>())) << name;
      }
      const double gap = LargestGap("1", folder);
      EXPECT_LE(gap, kSameWeights) << ranks << " ranks";
      RecordProperty("gap_on_" + folder, fmt::format("{:.2g}", gap));
      EXPECT_EQ(last_pass(folder)["step"], last_pass("1")["step"]);
      EXPECT_NEAR(last_pass(folder)["train_loss"], last_pass("1")["train_loss"], 1e-5);
    }
  }

  static constexpr const char* kMlp = R"(
    layer { name: "x" type: "data" data { shape: 12 } }
    layer { name: "label" type: "data" data { vocab_size: 3 } }
    layer { name: "h1" type: "weight_norm" input: "x" size: 16 activation: "relu" }
    layer { name: "h2" type: "weight_norm" input: "h1" size: 8 activation: "relu" }
    layer { name: "logits" type: "fc" input: "h2" size: 3 }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] })";
};

}  // namespace paddle_lite
