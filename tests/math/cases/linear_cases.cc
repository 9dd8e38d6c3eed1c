#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

// A Gemm of the trial's shape, without its output c.
op::Gemm GemmInputs(Trial& t, int64_t depth, bool transpose_a, bool transpose_b) {
  t.set_term_size(std::sqrt(depth + 1) / 3);
  return {.a = transpose_a ? t.Input(depth, t.rows()) : t.Input(t.rows(), depth),
          .transpose_a = transpose_a,
          .b = transpose_b ? t.Input(t.cols(), depth) : t.Input(depth, t.cols()),
          .transpose_b = transpose_b};
}

void MultiplyEachWay(Trial& t, int64_t depth) {
  for (const bool transpose_a : {false, true}) {
    for (const bool transpose_b : {false, true}) {
      op::Gemm gemm = GemmInputs(t, depth, transpose_a, transpose_b);
      gemm.c = t.Result();
      t.Run(gemm);
    }
  }
}

TEST_P(BackendTest, Gemm) {
  for (const int depth : {0, 1, 33}) CompareShapes([=](Trial& t) { MultiplyEachWay(t, depth); });
}

// On the CPU, a product of few rows uses dot products. Larger ones use a micro-kernel for each
// number of rows and of vectors.
TEST_P(BackendTest, GemmOfEachSmallSize) {
  for (const int rows : {1, 2, 3, 4, 5, 6, 7, 13}) {
    for (const int cols : {3, 8, 16, 31, 47, 64, 65}) {
      Compare(rows, cols, [](Trial& t) { MultiplyEachWay(t, 19); });
    }
  }
}

TEST_P(BackendTest, GemmOfLongSums) {
  for (const int rows : {1, 4, 41}) {
    for (const int depth : {256, 511, 1025}) {
      Compare(rows, 49, [=](Trial& t) { MultiplyEachWay(t, depth); });
    }
  }
}

// On the CPU, the rows of a take more than one cache block.
TEST_P(BackendTest, GemmOfManyRows) {
  Compare(355, 5, [](Trial& t) { MultiplyEachWay(t, 384); });
}

TEST_P(BackendTest, GemmWithEpilogue) {
  const auto with_depth = [](int64_t depth) {
    return [depth](Trial& t) {
      op::Gemm gemm = GemmInputs(t, depth, false, true);
      const Matrix scales = t.Input(1, t.cols());
      const Matrix bias = t.Input(1, t.cols());
      for (const op::Epilogue& epilogue :
           {op::Epilogue{.scales = scales}, op::Epilogue{.bias = bias},
            op::Epilogue{.activation = Activation::kRelu},
            op::Epilogue{scales, bias, Activation::kGelu, t.Output()}}) {
        gemm.c = t.Result();
        gemm.epilogue = epilogue;
        t.Run(gemm);
      }
    };
  };
  CompareShapes(with_depth(7));
  Compare(7, 33, with_depth(0));
  Compare(7, 33, with_depth(1025));
}

TEST_P(BackendTest, EpilogueBackward) {
  CompareShapes([](Trial& t) {
    t.set_term_size(std::sqrt(t.rows() + 1));
    t.Run(op::EpilogueBackward{.dy = t.Input()});
    t.Run(op::EpilogueBackward{.dy = t.Input(), .dbias = t.Result(1, t.cols())});
    t.Run(op::EpilogueBackward{Activation::kRelu, t.Input(), t.Input()});
    t.Run(op::EpilogueBackward{Activation::kSilu, t.Input(), t.Input(), t.Result(1, t.cols())});
  });
}

TEST_P(BackendTest, RowDot) {
  CompareShapes([](Trial& t) {
    t.set_term_size(std::sqrt(t.cols()));
    t.Run(op::RowDot{.a = t.Input(), .b = t.Input(), .y = t.Output(t.rows(), 1)});
  });
}

}  // namespace
}  // namespace paddle_lite
