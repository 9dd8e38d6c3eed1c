// Each metric on a few rows, against values worked out by hand.

#include <fmt/format.h>

#include "tests/support/tensors.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

class MetricsTest : public TrainerTest {
 protected:
  // The loss reads the data layers x and y, which come straight from `data`.
  nlohmann::json Measure(const std::string& loss, const std::string& x, const std::string& y,
                         const std::string& data) {
    Write("net.prototxt", fmt::format(R"(model {{
      layer {{ name: "x" type: "data" data {{ {} }} }}
      layer {{ name: "y" type: "data" data {{ {} }} }}
      layer {{ name: "loss" type: "{}" input: ["x", "y"] }} }}
      batch_size: 2 metrics_at: [2, 1])",
                                      x, y, loss));
    WriteSafetensors(PathOf("none.safetensors"), {});
    return ResultOf("test --config=net.prototxt --model=none.safetensors --test_data=" + data);
  }

  std::string Table(const std::string& rows) const { return Write("t.csv", "x,y\n" + rows); }

  std::string Npy(const std::string& name, const std::string& header,
                  const std::string& data) const {
    return Write(name, std::string("\x93NUMPY\x01") +
                           std::string{0, static_cast<char>(header.size()), 0} + header + data);
  }
};

TEST_F(MetricsTest, OfClasses) {
  // Predicted 0, 0, 1, 2, 0. Class 3 is neither labelled nor predicted, so it has no F1.
  const auto result = Measure("softmax_cross_entropy", "shape: 4", "vocab_size: 4",
                              Table("3 2 1 0,0\n3 2 1 0,1\n1 3 2 0,1\n1 2 3 0,0\n3 3 1 0,0\n"));
  EXPECT_DOUBLE_EQ(result["accuracy"], 0.6);
  EXPECT_DOUBLE_EQ(result["accuracy@2"], 0.8);
  EXPECT_DOUBLE_EQ(result["macro_f1"], (2.0 / 3 + 2.0 / 3 + 0) / 3);
}

TEST_F(MetricsTest, OfOneYesOrNo) {
  // Of the six pairs of a yes and a no, the yes wins four and ties one.
  const auto result = Measure("sigmoid_cross_entropy", "shape: 1", "shape: 1",
                              Table("2,1\n-1,1\n-1,0\n-3,0\n0.5,0\n"));
  EXPECT_DOUBLE_EQ(result["accuracy"], 0.6);
  EXPECT_DOUBLE_EQ(result["auc"], 4.5 / 6);
  EXPECT_DOUBLE_EQ(Measure("softmax_cross_entropy", "shape: 2", "vocab_size: 2",
                           Table("0 2,1\n2 1,1\n1 0,0\n3 0,0\n1 1.5,0\n"))["auc"],
                   4.5 / 6);
}

TEST_F(MetricsTest, OfSeveralLabels) {
  const auto result = Measure("sigmoid_cross_entropy", "shape: 3", "shape: 3",
                              Table("3 2 1,1 1 0\n1 2 3,0 1 0\n2 3 1,0 0 1\n"));
  EXPECT_DOUBLE_EQ(result["precision@1"], 1.0 / 3);
  EXPECT_DOUBLE_EQ(result["precision@2"], 0.5);
}

TEST_F(MetricsTest, OfTowersWhoseItemsAreTheDistinctOnesOfTheData) {
  // Three distinct items. The queries rank their own first, second, third and first.
  const auto result = Measure("in_batch_softmax", "shape: 2", "shape: 2",
                              Table("1 0,1 0\n1 0,0 1\n1 0,-1 0\n0 1,0 1\n"));
  EXPECT_DOUBLE_EQ(result["recall@1"], 0.5);
  EXPECT_DOUBLE_EQ(result["recall@2"], 0.75);
}

TEST_F(MetricsTest, OfValuesAgainstALayersOutput) {
  Write("net.prototxt", R"(model {
    layer { name: "x" type: "data" data { shape: 1 } }
    layer { name: "y" type: "data" data { shape: 1 } }
    layer { name: "sum" type: "add" input: ["x", "y"] }
    layer { name: "loss" type: "square_error" input: ["x", "sum"] } }
    batch_size: 2)");
  WriteSafetensors(PathOf("none.safetensors"), {});
  const auto result = ResultOf("test --config=net.prototxt --model=none.safetensors --test_data=" +
                               Table("1,2\n3,4\n"));
  EXPECT_DOUBLE_EQ(result["mae"], 3);
}

TEST_F(MetricsTest, OfValuesFromNpyFilesInAnyOrder) {
  // [[1, 2], [3, 4], [5, 6]], by columns and big-endian; against [[1, 2], [3, 4], [5, 12]].
  Npy("x.npy", "{'descr': '>i2', 'fortran_order': True, 'shape': (3, 2), }\n",
      {0, 1, 0, 3, 0, 5, 0, 2, 0, 4, 0, 6});
  Npy("y.npy", "{'descr': '|u1', 'fortran_order': False, 'shape': (3, 2), }\n",
      {1, 2, 3, 4, 5, 12});
  const auto result = Measure("square_error", "shape: 2", "shape: 2", "x.npy,y.npy");
  EXPECT_DOUBLE_EQ(result["mae"], 1);
  EXPECT_DOUBLE_EQ(result["rmse"], std::sqrt(6));

  const std::string test =
      "test --config=net.prototxt --model=none.safetensors --test_data=x.npy,y.npy";
  Npy("y.npy", "{'descr': '|u1', 'fortran_order': False, 'shape': (3, 2), }\n", {1, 2, 3});
  EXPECT_THAT(FailureOf(test), testing::HasSubstr("y.npy: sample 1: the file is cut short"));
  Npy("y.npy", "{'descr': '|O', 'fortran_order': False, 'shape': (3,), }\n", "");
  EXPECT_THAT(FailureOf(test), testing::HasSubstr("y.npy: expected a numeric array"));
}

}  // namespace
}  // namespace paddle_lite
