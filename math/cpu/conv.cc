// The CPU kernels of math/ops/conv.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/conv.cc"
#include <hwy/foreach_target.h>

#include <array>
#include <span>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

#include "math/cpu/chosen_activation-inl.h"
#include "math/cpu/conv_product-inl.h"

#include "math/cpu/conv_method-inl.h"

#include "math/cpu/conv_patches-inl.h"
#include "math/cpu/conv_winograd-inl.h"

// Calls body(method). The choice ignores the batch, so a sample's result does not depend on that.
template <typename Body>
void WithMethod(const op::ConvShape& shape, const Body& body) {
  if (WinogradMethod::Suits(shape)) return body(WinogradMethod(shape));
  if (DepthwiseMethod::Suits(shape)) return body(DepthwiseMethod(shape));
  body(PatchMethod(shape));
}

// Sixteen multiplications take about as long as moving one float.
int64_t CostOf(const op::ConvShape& shape, const Matrix& y) {
  return y.size() * (2 + shape.fan_in() / 16);
}

// Calls body(id, its row in the weight, its first column), in the order in which `filters` has
// them.
template <typename Body>
void ForFilters(Context& context, const op::ConvShape& shape, const Filters& filters,
                const Body& body) {
  const bool by_input = filters.output_step == 1;
  const int64_t outputs = shape.group_outputs();
  const int64_t lines = by_input ? shape.group_inputs() : outputs;
  const int64_t length = by_input ? outputs : shape.group_inputs();
  const int64_t taps = shape.window.taps();
  context.Split(shape.groups * lines, 1, 4 * filters.size, [&](Range part, int) HWY_ATTR {
    for (int64_t line = part.begin; line < part.end; ++line) {
      FilterId id{line / lines, line % lines, line % lines};
      for (int64_t i = 0; i < length; ++i) {
        (by_input ? id.output : id.input) = i;
        body(id, id.group * outputs + id.output, id.input * taps);
      }
    }
  });
}

void PackFilters(Context& context, const ConvMethod& method, const op::ConvShape& shape,
                 const Matrix& weight, const Matrix& scales, const Filters& filters) {
  ForFilters(context, shape, filters, [&](FilterId id, int64_t row, int64_t col) HWY_ATTR {
    method.PackFilter(id, weight.Row(row) + col, scales ? scales.Row(0)[row] : 1, filters);
  });
}

void Convolve(Context& context, const ConvMethod& method, const op::Conv& op) {
  Filters filters = method.LayFilters(/*backward=*/false);
  filters.data = context.scratch().Get<float>(filters.size);
  PackFilters(context, method, op.shape, op.weight, op.epilogue.scales, filters);
  const auto convolve = [&](Band& band) HWY_ATTR {
    method.Gather(op.x, band.positions, band.inputs);
    method.Multiply(filters, band);
    method.Finish(band.outputs, band.positions, Finisher(op));
  };
  context.Split(op.x.rows() * method.positions_in_image(), kPaddedTileRows, CostOf(op.shape, op.y),
                [&](Range positions, int task) HWY_ATTR {
                  method.ForBands(positions, context.task_scratch(task), {op.y, op.x}, convolve);
                });
}

// Threads take whole images, since neighbouring positions add to the same pixels of dx. Each sums
// the parameters' gradients on its own, and those are then added up in a fixed order.
class BackwardPass {
 public:
  BackwardPass(Context& context, const ConvMethod& method, const op::ConvBackward& op)
      : context_(context),
        method_(method),
        op_(op),
        tasks_(static_cast<int>(
            std::clamp<int64_t>(op.x.rows(), 1, context.pool().TasksFor(CostOf(op.shape, op.dy))))),
        filters_(method.LayFilters(/*backward=*/true)),
        dfilters_(method.LayFilters(/*backward=*/false)),
        dbias_size_(RoundUp(op.shape.out_channels, kFloatsInLine)),
        sums_size_(dbias_size_ + (op.dweight ? dfilters_.size : 0)),
        sums_(context.scratch().Get<float>(tasks_ * sums_size_ + filters_.size)) {
    filters_.data = sums_ + tasks_ * sums_size_;
  }

  void Run() const {
    if (op_.dx) PackFilters(context_, method_, op_.shape, op_.weight, op_.scales, filters_);
    context_.pool().Run(tasks_, [this](int task) HWY_ATTR { RunTask(task); });
    SumBlock({0, tasks_}, {0, op_.shape.out_channels}, op_.dbias.Row(0), op_.dbias.adds(),
             [this](int64_t task, auto chunk) HWY_ATTR { return chunk.Load(BiasSums(task)); });
    if (!op_.dweight) return;
    ForFilters(context_, op_.shape, dfilters_,
               [this](FilterId id, int64_t row, int64_t col) HWY_ATTR {
                 float* taps = op_.dweight.Row(row) + col;
                 if (!op_.dweight.adds()) std::fill_n(taps, op_.shape.window.taps(), 0.0F);
                 for (int task = 0; task < tasks_; ++task)
                   method_.AddUnpackedFilter(id, FilterSums(task), taps);
               });
  }

 private:
  float* BiasSums(int64_t task) const { return sums_ + task * sums_size_; }

  Filters FilterSums(int task) const {
    Filters sums = dfilters_;
    sums.data = BiasSums(task) + dbias_size_;
    return sums;
  }

  void RunTask(int task) const {
    std::fill_n(BiasSums(task), sums_size_, 0.0F);
    const int64_t in_image = method_.positions_in_image();
    const Range images = Share(op_.x.rows(), task, tasks_);
    int64_t uncleared = op_.dx.adds() ? images.end : images.begin;
    const auto convolve_back = [&](Band& band) HWY_ATTR {
      method_.Spread(SumGradients(op_), band.positions, band.outputs, BiasSums(task));
      if (op_.dweight) {
        method_.Gather(op_.x, band.positions, band.inputs);
        method_.AddFilterGradients(band, FilterSums(task));
      }
      if (!op_.dx) return;
      method_.MultiplyBack(filters_, band);
      for (; uncleared * in_image < band.positions.end; ++uncleared)
        std::fill_n(op_.dx.Row(uncleared), op_.dx.cols(), 0.0F);
      method_.Scatter(band.inputs, band.positions, op_.dx);
    };
    method_.ForBands({images.begin * in_image, images.end * in_image}, context_.task_scratch(task),
                     {op_.dy, op_.kept, op_.x, op_.dx}, convolve_back);
  }

  Context& context_;
  const ConvMethod& method_;
  const op::ConvBackward& op_;
  int tasks_;
  Filters filters_;
  Filters dfilters_;
  int64_t dbias_size_;
  int64_t sums_size_;  // Of each task: the bias's, and then the filters'.
  float* sums_;
};

class CpuConv final : public op::ConvKernels {
 public:
  explicit CpuConv(Context& context) : context_(context) {}

  void Run(const op::Conv& op) override {
    WithMethod(op.shape,
               [&](const ConvMethod& method) HWY_ATTR { Convolve(context_, method, op); });
  }

  void Run(const op::ConvBackward& op) override {
    WithMethod(op.shape, [&](const ConvMethod& method)
                             HWY_ATTR { BackwardPass(context_, method, op).Run(); });
  }

 private:
  Context& context_;
};

std::unique_ptr<op::ConvKernels> NewConvKernels(Context& context) {
  return std::make_unique<CpuConv>(context);
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Conv)
#endif
