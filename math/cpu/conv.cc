// The CPU kernels of math/ops/conv.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/conv.cc"
#include <hwy/foreach_target.h>

#include <array>
#include <span>

#include "math/cpu/packed_weight_cache.h"
#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

#include "math/cpu/chosen_activation-inl.h"
#include "math/cpu/conv_product-inl.h"

#include "math/cpu/conv_method-inl.h"

#include "math/cpu/conv_im2col-inl.h"
#include "math/cpu/conv_winograd-inl.h"

// Calls body(method) with the method that suits the shape. The choice ignores the batch size, so
// that a sample's result does not depend on it.
template <typename Body>
void WithMethod(const op::ConvShape& shape, const Body& body) {
  if (WinogradMethod::Suits(shape)) return body(WinogradMethod(shape));
  if (DepthwiseMethod::Suits(shape)) return body(DepthwiseMethod(shape));
  body(Im2colMethod(shape));
}

// Sixteen multiplications take about as long as moving one float.
int64_t CostOf(const op::ConvShape& shape, const Matrix& y) {
  return y.size() * (2 + shape.fan_in() / 16);
}

// Calls body(run) for all the filters of `weight`, in the order in which `filters` stores them. In
// the backward pass's order, the filters of a run have the same output channel.
template <typename Body>
void ForFilters(Context& context, const op::ConvShape& shape, const Matrix& weight,
                const Filters& filters, const Body& body) {
  const bool by_input = filters.output_step == 1;
  const int64_t outputs = shape.group_outputs();
  const int64_t lines = by_input ? shape.group_inputs() : outputs;
  const int64_t length = by_input ? outputs : shape.group_inputs();
  const int64_t taps = shape.window.taps();
  context.Split(shape.groups * lines, 1, 4 * filters.size, [&](Range part, int) HWY_ATTR {
    for (int64_t line = part.begin; line < part.end; ++line) {
      FilterId id{line / lines, line % lines, line % lines};
      for (int64_t i = 0; i < length; i += kLanes) {
        (by_input ? id.output : id.input) = i;
        body(FilterRun{id, std::min(kLanes, length - i),
                       weight.Row(id.group * outputs + id.output) + id.input * taps,
                       by_input ? weight.stride() : taps});
      }
    }
  });
}

// Only filters in the backward pass's order may have `scales`.
void PackFilters(Context& context, const ConvMethod& method, const op::ConvShape& shape,
                 const Matrix& weight, const Matrix& scales, const Filters& filters) {
  ForFilters(context, shape, weight, filters, [&](const FilterRun& run) HWY_ATTR {
    const int64_t output = run.first.group * shape.group_outputs() + run.first.output;
    method.Pack(run, scales ? scales.Row(0)[output] : 1, filters);
  });
}

// Returns the packed filters from the cache or, failing that, packs them into the scratch memory.
// The epilogue's scales are left out, because they need not be constant when the weight is.
Filters ForwardFilters(Context& context, const ConvMethod& method, const op::Conv& op) {
  Filters filters = method.LayFilters(/*backward=*/false);
  const auto pack = [&](float* memory) HWY_ATTR {
    filters.data = memory;
    PackFilters(context, method, op.shape, op.weight, /*scales=*/{}, filters);
  };
  if (PackedWeightCache* cache = context.packed_weights()) {
    filters.data = cache->Get(
        op.weight,
        {.format = method.format(), .groups = op.shape.groups, .taps = op.shape.window.taps()},
        filters.size, pack);
  }
  if (filters.data == nullptr) pack(context.scratch().Get<float>(filters.size));
  return filters;
}

// For a batch with too few positions to give each thread a band. The threads share one band and
// split its parts, so that each reads only its share of the filters.
void ConvolveOneBand(Context& context, const ConvMethod& method, const op::Conv& op,
                     const Filters& filters, int64_t positions) {
  const int64_t cost = CostOf(op.shape, op.y);
  const Band band = method.NewBand(positions, context.task_scratch(0), {{}, 0});
  context.Split(positions, 1, cost, [&](Range part, int) HWY_ATTR {
    method.Gather(op.x, part, band.inputs.From(part.begin));
  });
  context.Split(method.parts(), 1, cost, [&](Range parts, int) HWY_ATTR {
    Band own = band;
    method.Multiply(filters, own, parts);
  });
  context.Split(positions, 1, cost, [&](Range part, int) HWY_ATTR {
    method.Finish(band.outputs.From(part.begin), part, Finisher(op));
  });
}

void Convolve(Context& context, const ConvMethod& method, const op::Conv& op) {
  const Filters filters = ForwardFilters(context, method, op);
  const int64_t positions = op.x.rows() * method.positions_in_image();
  const int64_t cost = CostOf(op.shape, op.y);
  const int tasks = context.pool().TasksFor(cost);
  if (tasks > 1 && !filters.fits_in_cache() && method.parts() >= tasks &&
      positions < tasks * method.band_positions()) {
    return ConvolveOneBand(context, method, op, filters, positions);
  }
  const auto convolve = [&](Band& band) HWY_ATTR {
    method.Gather(op.x, band.positions, band.inputs);
    method.Multiply(filters, band, {0, method.parts()});
    method.Finish(band.outputs, band.positions, Finisher(op));
  };
  context.Split(positions, kPaddedTileRows, cost, [&](Range part, int task) HWY_ATTR {
    method.ForBands(part, context.task_scratch(task), {op.y, op.x}, convolve);
  });
}

// Threads take whole images, because neighbouring positions add to the same pixels of dx. Each
// thread sums its own gradients of the parameters, and those are then added in a fixed order.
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
    SumRows(sums_, tasks_, sums_size_, op_.shape.out_channels, op_.dbias.Row(0), op_.dbias.adds());
    if (!op_.dweight) return;
    ForFilters(context_, op_.shape, op_.dweight, dfilters_, [this](const FilterRun& run) HWY_ATTR {
      method_.Unpack(FilterSums(0), tasks_, sums_size_, run, op_.dweight.adds());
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
      method_.Spread(OutputGradient(op_), band.positions, band.outputs, BiasSums(task));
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
  int64_t sums_size_;  // Per task: the bias's sums, and then the filters'.
  float* sums_;
};

void Run(Context& context, const op::Conv& op) {
  WithMethod(op.shape, [&](const ConvMethod& method) HWY_ATTR { Convolve(context, method, op); });
}

void Run(Context& context, const op::ConvBackward& op) {
  WithMethod(op.shape,
             [&](const ConvMethod& method) HWY_ATTR { BackwardPass(context, method, op).Run(); });
}

std::unique_ptr<op::ConvKernels> NewConvKernels(Context& context) {
  return op::ConvKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Conv)
#endif
