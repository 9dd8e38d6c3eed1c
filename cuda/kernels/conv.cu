// The CUDA kernels of math/ops/conv.h. An ungrouped convolution is im2col followed by a cuBLAS
// product, for the whole batch if its patches fit. Groups would make those products too small, so a
// grouped convolution is computed directly.

#include <algorithm>

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/team.cuh"
#include "cuda/kernels/window.cuh"

namespace paddle_lite::gpu {
namespace {

// The im2col buffer may take this fraction of the card's memory, or more if a single image needs
// it.
constexpr int64_t kCardBytesPerPatchByte = 64;

__device__ inline void WriteElement(float value, const Destination& to, int64_t row, int64_t col) {
  to.Row(row)[col] = value + (to.adds() ? to.Row(row)[col] : 0);
}

// A patch has each tap's channels side by side, as the image has, so threads copy whole quads. x
// has one row per pixel.
void Im2Col(const Context& context, const op::Window& window, const Matrix& x,
            const Matrix& patches) {
  const Matrix by_tap = patches.InRowsOf(x.cols());
  ForElements(context, by_tap, [window, x, by_tap] __device__(int64_t row, Chunk chunk) {
    const int64_t pixel = PixelUnder(window, row / window.taps(), row % window.taps());
    chunk.Store(pixel == kNoPixel ? Quad(0) : chunk.Load(x.Row(pixel)), by_tap.Row(row));
  });
}

void Col2Im(const Context& context, const op::Window& window, const Matrix& dpatches,
            const Destination& dx) {
  ForElements(context, dx, [window, dpatches, dx] __device__(int64_t pixel, Chunk chunk) {
    Quad sum = 0.0F;
    ForReaders(window, pixel, [&](int64_t tap, int64_t output) {
      sum = sum + chunk.Load(dpatches.Row(output) + tap * dx.cols());
    });
    chunk.Write(sum, dx, pixel);
  });
}

void ConvolveGroups(const Context& context, const op::Conv& op) {
  ForItems(context, op.y.size(), [op] __device__(int64_t item) {
    const op::ConvShape& shape = op.shape;
    const int64_t channel = item % shape.out_channels;
    const int64_t inputs = shape.group_inputs();
    const float* x = op.x.Row(0) + channel / shape.group_outputs() * inputs;
    float sum = 0;
    ForTaps(shape.window, item / shape.out_channels, [&](int64_t tap, int64_t pixel) {
      for (int64_t i = 0; i < inputs; ++i)
        sum += x[pixel * shape.in_channels + i] *
               op.weight.Row(channel)[i * shape.window.taps() + tap];
    });
    if (op.epilogue.scales) sum *= op.epilogue.scales.Row(0)[channel];
    if (op.epilogue.bias) sum += op.epilogue.bias.Row(0)[channel];
    if (op.epilogue.preactivation) op.epilogue.preactivation.Row(0)[item] = sum;
    op.y.Row(0)[item] = Activated(op.epilogue.activation, sum)[0];
  });
}

// In this function and the next, dy has one row per output pixel, and has already been
// backpropagated through the activation.
void FindGroupsWeightGradient(const Context& context, const op::ConvBackward& op,
                              const Matrix& dy) {
  const int team_size = Team::SizeFor(std::max<int64_t>(1, dy.rows() / 8));
  ForTeams(context, op.weight.size(), team_size, [op, dy] __device__(Team team, int64_t item) {
    const op::ConvShape& shape = op.shape;
    const int64_t channel = item / shape.fan_in();
    const int64_t at = item % shape.fan_in();
    const float* x = op.x.Row(0) + channel / shape.group_outputs() * shape.group_inputs() +
                     at / shape.window.taps();
    const float sum = team.Sum(0, dy.rows(), [&](int64_t output) {
      const int64_t pixel = PixelUnder(shape.window, output, at % shape.window.taps());
      return pixel == kNoPixel ? 0 : x[pixel * shape.in_channels] * dy.Row(output)[channel];
    });
    if (team.leads()) WriteElement(sum, op.dweight, channel, at);
  });
}

void FindGroupsInputGradient(const Context& context, const op::ConvBackward& op, const Matrix& dy) {
  const Destination dx = op.dx.InRowsOf(op.shape.in_channels);
  ForItems(context, dx.size(), [op, dy, dx] __device__(int64_t item) {
    const op::ConvShape& shape = op.shape;
    const int64_t channel = item % dx.cols();
    const int64_t first = channel / shape.group_inputs() * shape.group_outputs();
    const int64_t filter = channel % shape.group_inputs() * shape.window.taps();
    float sum = 0;
    ForReaders(shape.window, item / dx.cols(), [&](int64_t tap, int64_t output) {
      for (int64_t i = first; i < first + shape.group_outputs(); ++i)
        sum += dy.Row(output)[i] * op.weight.Row(i)[filter + tap];
    });
    WriteElement(sum, dx, item / dx.cols(), channel);
  });
}

// Consecutive images of a batch, and their im2col buffer.
struct ImageRun {
  int64_t first;
  int64_t count;
  Matrix patches;

  // These images, with one row per pixel. An absent matrix stays absent.
  Matrix Of(const Matrix& images, int64_t channels) const {
    return images ? images.Rows(first, count).InRowsOf(channels) : images;
  }
};

// The scratch memory of an ungrouped convolution: a weight in the order of a patch, and the
// patches. op::SwapAxes turns a weight's order of (channel, tap) into a patch's, or back.
class PatchBuffer {
 public:
  PatchBuffer(Context& context, const op::ConvShape& shape, int64_t images)
      : images_(images), outputs_(shape.window.outputs()) {
    const int64_t room = context.card_bytes() / kCardBytesPerPatchByte / SizeOf(DType::kFloat32);
    images_at_once_ = std::min(images, std::max<int64_t>(1, room / (outputs_ * shape.fan_in())));
    const int64_t weight_rows = RoundUp(shape.out_channels, kLanes);  // The patches stay aligned.
    const int64_t rows = weight_rows + images_at_once_ * outputs_;
    const Matrix all(context.Scratch<float>(rows * shape.fan_in()), rows, shape.fan_in(),
                     DType::kFloat32, Device::kGpu);
    weight_ = all.Rows(0, shape.out_channels);
    patches_ = all.Rows(weight_rows, rows - weight_rows);
  }

  const Matrix& weight() const { return weight_; }

  // Calls body(run) for runs that cover the batch.
  template <typename Body>
  void ForRuns(const Body& body) const {
    for (int64_t first = 0; first < images_; first += images_at_once_) {
      const int64_t count = std::min(images_at_once_, images_ - first);
      body(ImageRun{first, count, patches_.Rows(0, count * outputs_)});
    }
  }

 private:
  int64_t images_;
  int64_t outputs_;
  int64_t images_at_once_ = 0;
  Matrix weight_;
  Matrix patches_;
};

void FindWeightGradient(Context& context, Backend& backend, const op::ConvBackward& op,
                        const Matrix& dy) {
  if (op.shape.groups > 1 || dy.rows() == 0) return FindGroupsWeightGradient(context, op, dy);
  const PatchBuffer buffer(context, op.shape, op.x.rows());
  buffer.ForRuns([&](const ImageRun& run) {
    Im2Col(context, op.shape.window, run.Of(op.x, op.shape.in_channels), run.patches);
    backend.Run(
        op::Gemm{.a = run.Of(op.dy, dy.cols()),
                 .transpose_a = true,
                 .b = run.patches,
                 .c = {buffer.weight(), run.first == 0 ? WriteMode::kOverwrite : WriteMode::kAdd}});
  });
  backend.Run(op::SwapAxes{buffer.weight(), op.shape.in_channels, op.dweight});
}

void Run(Context& context, Backend& backend, const op::Conv& op) {
  const op::ConvShape& shape = op.shape;
  if (shape.groups > 1) return ConvolveGroups(context, op);
  const PatchBuffer buffer(context, shape, op.x.rows());
  backend.Run(op::SwapAxes{op.weight, shape.window.taps(), buffer.weight()});
  buffer.ForRuns([&](const ImageRun& run) {
    Im2Col(context, shape.window, run.Of(op.x, shape.in_channels), run.patches);
    op::Epilogue epilogue = op.epilogue;
    epilogue.preactivation = run.Of(epilogue.preactivation, shape.out_channels);
    backend.Run(op::Gemm{.a = run.patches,
                         .b = buffer.weight(),
                         .transpose_b = true,
                         .c = run.Of(op.y, shape.out_channels),
                         .epilogue = epilogue});
  });
}

void Run(Context& context, Backend& backend, const op::ConvBackward& op) {
  const op::ConvShape& shape = op.shape;
  const Matrix dy = op.dy.InRowsOf(shape.out_channels);
  backend.Run(op::EpilogueBackward{op.activation, op.kept.InRowsOf(dy.cols()), dy, op.dbias});
  if (op.dweight) FindWeightGradient(context, backend, op, dy);
  if (!op.dx) return;
  if (op.scales) backend.Run(op::Multiply{dy, op.scales, dy});
  if (shape.groups > 1) return FindGroupsInputGradient(context, op, dy);
  const PatchBuffer buffer(context, shape, op.x.rows());
  backend.Run(op::SwapAxes{op.weight, shape.window.taps(), buffer.weight()});
  buffer.ForRuns([&](const ImageRun& run) {
    backend.Run(op::Gemm{.a = run.Of(op.dy, dy.cols()), .b = buffer.weight(), .c = run.patches});
    Col2Im(context, shape.window, run.patches, {run.Of(op.dx, shape.in_channels), op.dx.mode()});
  });
}

}  // namespace

std::unique_ptr<op::ConvKernels> MakeConvKernels(Context& context, Backend& backend) {
  return op::ConvKernels::Of([&](const auto& op) { Run(context, backend, op); });
}

}  // namespace paddle_lite::gpu
