#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

// The axes are {size, kernel, stride, padding, dilation}.
const op::Window kPaddedThrees{{5, 3, 1, 1}, {7, 3, 1, 1}};

// The trial's rows are the images.
void ConvolveBothWays(Trial& t, const op::ConvShape& shape, Activation activation) {
  const int64_t outputs = shape.out_channels;
  const bool is_plain = activation == Activation::kNone;
  const Matrix weight = t.Input(outputs, shape.fan_in());
  const Matrix scales = is_plain ? Matrix() : t.Input(1, outputs);
  const Destination dweight = t.Result(outputs, shape.fan_in());
  t.set_contiguous(true);
  t.set_term_size(std::sqrt(shape.fan_in()) / 3);
  const Matrix x = t.Input(t.rows(), shape.window.pixels() * shape.in_channels);
  const Matrix y = t.Output(t.rows(), shape.window.outputs() * outputs);
  const op::Epilogue epilogue{scales, t.Input(1, outputs), activation,
                              is_plain ? Matrix() : t.Output(y.rows(), y.cols())};
  t.Run(op::Conv{shape, x, weight, y, is_plain ? op::Epilogue() : epilogue});

  const Matrix kept = is_plain ? Matrix() : t.Input(y.rows(), y.cols());
  const auto backward = [&](const Destination& dx, const Destination& dw,
                            const Destination& dbias) {
    const Matrix dy = t.Unspecified(y.rows(), y.cols());
    t.Run(op::Copy{t.Input(y.rows(), y.cols()), dy});
    t.Run(op::ConvBackward{shape, x, weight, scales, activation, kept, dy, dx, dw, dbias});
  };
  const Destination dx = t.Result(x.rows(), x.cols());
  backward(dx, dweight, t.Result(1, outputs));
  if (!is_plain) return;
  backward({}, t.Result(outputs, shape.fan_in()), {});
  backward(t.Result(x.rows(), x.cols()), {}, {});
}

auto ConvCase(const op::ConvShape& shape, Activation activation = Activation::kRelu) {
  return [=](Trial& t) { ConvolveBothWays(t, shape, activation); };
}

TEST_P(BackendTest, ConvOfEachWindow) {
  for (const op::Window& window :
       {op::Window{}, op::Window{{6, 1, 2}, {5, 1, 2}}, op::Window{{7, 3, 2, 1}, {6, 2, 3, 2}},
        op::Window{{7, 2, 1, 0, 3}, {9, 3, 2, 3, 2}}, op::Window{{1, 5, 1, 2}, {2, 4, 1, 5}}}) {
    Compare(2, 0, ConvCase({window, 3, 5}));
    Compare(2, 0, ConvCase({window, 4, 6, 2}));
    Compare(2, 0, ConvCase({window, 3, 3, 3}));
  }
}

// On the CPU, these cover im2col, groups, Winograd and depthwise convolution.
TEST_P(BackendTest, ConvOfEachMethod) {
  for (const op::ConvShape& shape :
       {op::ConvShape{kPaddedThrees, 1, 17}, op::ConvShape{kPaddedThrees, 2, 4, 2},
        op::ConvShape{kPaddedThrees, 9, 3}, op::ConvShape{kPaddedThrees, 17, 17, 17}}) {
    Compare(0, 0, ConvCase(shape));
    Compare(1, 0, ConvCase(shape, Activation::kNone));
    Compare(2, 0, ConvCase(shape, Activation::kGelu));
  }
  for (const int padding : {0, 2, 4})
    Compare(2, 0, ConvCase({{{4, 3, 1, padding}, {3, 3, 1, 0}}, 8, 2}));
}

// Large enough for several bands and threads, for each width of a tile, and for long sums.
TEST_P(BackendTest, ConvOfManyValues) {
  Compare(11, 0, ConvCase({kPaddedThrees, 17, 33}));
  Compare(4, 0, ConvCase({{{30, 2}, {31, 1}}, 2, 16}));
  Compare(3, 0, ConvCase({{{26, 3}, {26, 3}}, 9, 1}));  // Two runs on the emulated GPU.
  Compare(1, 0, ConvCase({{{3, 3}, {4, 3}}, 130, 64}));
  Compare(1, 0, ConvCase({{{3, 2}, {3, 2}}, 33, 131}));
}

void PoolBothWays(Trial& t, const op::Window& window) {
  t.set_contiguous(true);
  for (const op::PoolKind kind : {op::PoolKind::kMax, op::PoolKind::kAverage}) {
    const op::PoolShape shape{window, t.cols(), kind};
    std::vector<float> values = t.RandomFloats(t.rows() * window.pixels() * t.cols(), -3, 1);
    for (float& value : values) value = std::round(value);  // So that there are ties.
    const Matrix x = t.Of(t.rows(), window.pixels() * t.cols(), values);
    const Matrix y = t.Output(t.rows(), window.outputs() * t.cols());
    const Matrix winners = kind == op::PoolKind::kMax ? t.Output(y.rows(), y.cols()) : Matrix();
    t.Run(op::Pool{shape, x, y, winners});
    t.Run(op::PoolBackward{shape, winners, t.Input(y.rows(), y.cols()),
                           t.Result(x.rows(), x.cols())});
  }
}

TEST_P(BackendTest, Pool) {
  for (const op::Window& window :
       {op::Window{}, kPaddedThrees, op::Window{{5, 2, 2}, {7, 2, 2}},
        op::Window{{8, 2, 3}, {6, 3, 2, 1}}, op::Window{{4, 4}, {3, 3}}}) {
    for (const auto& [images, channels] : {std::pair{0, 3}, {1, 1}, {2, 33}})
      Compare(images, channels, [&](Trial& t) { PoolBothWays(t, window); });
  }
  Compare(7, 64, [](Trial& t) { PoolBothWays(t, {{9, 2, 2}, {9, 2, 2}}); });
}

TEST_P(BackendTest, MaxPoolKeepsNanAndNegativeInfinity) {
  const Matrix x = Make<float>(1, 9, {NAN, 1, 2, 1, NAN, 2, -INFINITY, -INFINITY, -INFINITY});
  const Matrix y = Blank(1, 3);
  const Matrix winners = Blank(1, 3);
  Run(op::Pool{{{{}, {9, 3, 3}}}, x, y, winners});
  EXPECT_THAT(Read(y), testing::ElementsAre(testing::IsNan(), testing::IsNan(), -INFINITY));
  EXPECT_THAT(Read(winners), testing::ElementsAre(0, 1, 0));
}

TEST_P(BackendTest, SwapAxes) {
  for (const int inner : {1, 3, 33, 1023}) {
    for (const int rows : {0, 9})
      Compare(rows, 1023, [=](Trial& t) { t.Run(op::SwapAxes{t.Input(), inner, t.Result()}); });
  }
}

TEST_P(BackendTest, BatchNorm) {
  CompareShapes([](Trial& t) {
    t.set_term_size(std::sqrt(t.rows() + 1));
    const auto row = [&](float low) { return t.Input(1, t.cols(), low, low + 1); };
    const auto new_sums = [&] { return t.Output(op::kChannelSumRows, t.cols(), DType::kFloat64); };
    const Matrix x = t.Input();
    const Matrix sums = new_sums();
    const Matrix mean = row(-1);
    const Matrix variance = row(1);
    t.Run(op::SumChannels{x, sums});
    t.Run(op::UpdateRunningMoments{sums, 0.25F, mean, variance});
    for (const bool by_batch : {false, true}) {
      const op::Normalization norm{t.Output(2, t.cols()), row(0.5F), by_batch ? row(0) : Matrix(),
                                   by_batch ? Activation::kSilu : Activation::kNone};
      t.Run(op::ChannelMoments{by_batch ? sums : Matrix(), mean, variance, 0.1F, norm.moments});
      t.Run(op::BatchNorm{x, norm, t.Output()});
      t.Run(op::FoldBatchNorm{norm.bias, norm.bias, norm, t.Output(2, t.cols())});
      op::SumBatchNormGradients summing{x, norm, t.Input(), new_sums()};
      if (by_batch) summing.dgain = t.Result(1, t.cols());
      if (by_batch) summing.dbias = t.Result(1, t.cols());
      t.Run(summing);
      t.Run(op::BatchNormBackward{x, norm, summing.dy, by_batch ? summing.sums : Matrix(),
                                  t.Result()});
    }
  });
}

TEST_P(BackendTest, BatchNormFindsASmallVarianceBesideALargeMean) {
  std::vector<float> values(1000, 10'000);
  for (size_t i = 0; i < values.size(); ++i) values[i] += i % 2 == 0 ? 0.5F : -0.5F;
  const Matrix sums = Blank(op::kChannelSumRows, 1, DType::kFloat64);
  const Matrix moments = Blank(2, 1);
  Run(op::SumChannels{Make(1000, 1, values), sums});
  Run(op::ChannelMoments{.sums = sums, .moments = moments});
  EXPECT_THAT(Read(moments), AreNear({10'000, 2}));
}

}  // namespace
}  // namespace paddle_lite
