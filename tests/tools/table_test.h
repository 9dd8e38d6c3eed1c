#pragma once

#include <fmt/format.h>

#include <string>

#include "tests/support/trainer_test.h"

namespace paddle_lite {

// Its folder has t.csv, in which price = 10 size, plus 100 in the north, and kind follows from
// size.
class TableTest : public TrainerTest {
 protected:
  TableTest() { Write("t.csv", Rows("id,size,area,noise,price,kind", 300, HouseRow)); }

  static std::string HouseRow(int i) {
    const int size = i * 7 % 23;
    return fmt::format("{:04},{},{},{},{},{}", i, size, i % 2 == 0 ? "north" : "south", i * 11 % 17,
                       10 * size + (i % 2 == 0 ? 100 : 0), size > 11 ? "big" : "small");
  }

  template <typename MakeRow>
  static std::string Rows(const std::string& header, int count, const MakeRow& make_row) {
    std::string text = header + '\n';
    for (int i = 0; i < count; ++i) text += make_row(i) + '\n';
    return text;
  }

  // Writes net.prototxt, a linear regression of price.
  void WriteLinearConfig(const std::string& settings = "") const {
    Write("net.prototxt", R"(model {
      layer { name: "size" type: "data" data { numbers {} } }
      layer { name: "price" type: "data" data { numbers {} } }
      layer { name: "y" type: "fc" input: "size" }
      layer { name: "loss" type: "square_error" input: ["y", "price"] }
    }
    optimizer { learning_rate: 0.05 } train_data { path: "t.csv" } num_passes: 3
    )" + settings);
  }

  static constexpr const char* kTrain = "train --config=net.prototxt --save_dir=run --overwrite ";
  static constexpr const char* kModel = " --model=run/model.safetensors ";
};

}  // namespace paddle_lite
