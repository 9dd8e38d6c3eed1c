#include "math/matrix.h"

#include <gtest/gtest.h>

#include <array>

#include "math/cpu/cpu_backend.h"
#include "math/shape.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

// Operand checks read no values, so the matrices need no memory.
Matrix Shaped(int64_t rows, int64_t cols, DType dtype = DType::kFloat32,
              Device device = Device::kCpu) {
  return {nullptr, rows, cols, dtype, device};
}

template <typename Op>
std::string Refusal(const Op& op) {
  return ErrorOf([&] { MakeCpuBackend(1)->Run(op); });
}

TEST(MatrixTest, ViewsShareTheirValues) {
  std::array<float, 12> values{};
  const Matrix whole(values.data(), 3, 4, DType::kFloat32, Device::kCpu);
  const Matrix part = whole.Rows(1, 2).Columns(1, 2);
  EXPECT_EQ(ToString(part), "2 x 2 float32");
  EXPECT_EQ(part.Row(1), &values[9]);
  EXPECT_FALSE(part.contiguous());
  EXPECT_TRUE(part.Rows(0, 1).contiguous());
  EXPECT_EQ(whole.InRowsOf(6).Row(1), &values[6]);
  EXPECT_TRUE(Destination(whole, WriteMode::kAdd).InRowsOf(6).adds());
}

TEST(MatrixTest, AnAbsentMatrixIsNotAnEmptyOne) {
  EXPECT_TRUE(Shaped(0, 0));
  EXPECT_EQ(ToString(Matrix().InRowsOf(3)), "absent");
}

TEST(MatrixTest, ViewsPastTheEdgeAreRefused) {
  EXPECT_EQ(ErrorOf([] { Shaped(3, 4).Rows(2, 2); }),
            "cannot take 2 rows from row 2 of a matrix of 3 rows");
  EXPECT_EQ(ErrorOf([] { Shaped(3, 4).Columns(-1, 2); }),
            "cannot take 2 columns from column -1 of a matrix of 4 columns");
  EXPECT_EQ(ErrorOf([] { Shaped(3, 4).Columns(0, 2).InRowsOf(3); }),
            "cannot view a 3 x 2 matrix with row stride 4 in rows of 3");
}

TEST(ShapeTest, CountsElementsWithoutOverflow) {
  EXPECT_EQ(ElementCount(Shape{}), 1);
  EXPECT_EQ(ElementCount(Shape{3, 4}), 12);
  EXPECT_EQ(ErrorOf([] { ElementCount(Shape{3, -1}); }), "shape [3, -1] has a negative size");
  EXPECT_EQ(ErrorOf([] { ElementCount(Shape{4294967296, 4294967296}); }),
            "shape [4294967296, 4294967296] is past the limit of 1099511627776 values");
}

TEST(OperandCheckTest, NamesTheOperandWhatWasExpectedAndWhatCame) {
  const Matrix x = Shaped(2, 3);
  EXPECT_EQ(Refusal(op::Add{x, Shaped(3, 2), x}),
            "Add: b should be 2 x 3 float32, got 3 x 2 float32");
  EXPECT_EQ(Refusal(op::Copy{x, Shaped(2, 3, DType::kInt32)}),
            "Copy: y should be 2 x 3 float32, got 2 x 3 int32");
  EXPECT_EQ(Refusal(op::Softmax{.x = x}), "Softmax: y should be 2 x 3 float32, got absent");
  EXPECT_EQ(Refusal(op::Fill{0, Shaped(2, 3, DType::kFloat32, Device::kGpu)}),
            "Fill: y should be on the CPU, but is on the GPU");
  EXPECT_EQ(Refusal(op::Gemm{.a = x, .b = Shaped(2, 4), .c = Shaped(2, 4)}),
            "Gemm: b should be 3 x 4 float32, got 2 x 4 float32");
}

TEST(OperandCheckTest, StatesTheRuleThatIsBroken) {
  const Matrix x = Shaped(2, 2);
  EXPECT_EQ(Refusal(op::Gemm{x, true, Matrix(nullptr, 2, 2, Packing(), Device::kCpu), true, x}),
            "Gemm: a packed b should be packed for products, and a should not be transposed");
  EXPECT_EQ(Refusal(op::Dropout{{0, Shaped(1, 1, DType::kInt64)}, 1, x, x}),
            "Dropout: rate should be at least 0 and below 1");
  EXPECT_EQ(Refusal(op::Lookup{x, {.ids = Shaped(2, 2, DType::kInt32)}, x}),
            "Lookup: without pooling, each bag should be one id");
}

TEST(OperandCheckTest, ACopyOfAnotherSizeIsRefused) {
  EXPECT_EQ(ErrorOf([] { MakeCpuBackend(1)->Upload(std::vector<float>(5), Shaped(2, 3)); }),
            "copy: expected a contiguous matrix of 20 bytes on the CPU, got 2 x 3 float32 with row "
            "stride 3 on the CPU");
}

}  // namespace
}  // namespace paddle_lite
