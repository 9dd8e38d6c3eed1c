// The CPU kernels of math/ops/loss.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/loss.cc"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "base/check.h"
#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

// With label smoothing s over C classes of weights w, the loss is the sum of -target[c] log p[c],
// where target[c] = w[c] (s / C + (1 - s) [c is the label]). Its gradient is p[c] sum(target) -
// target[c].
void SoftmaxCrossEntropyRow(const op::SoftmaxCrossEntropy& op, int64_t row, float weights_sum) {
  const int64_t classes = op.logits.cols();
  const int32_t id = *op.labels.Row<int32_t>(row);
  const IdRange range{op.first_id, static_cast<int32_t>(classes)};
  if (!range.Contains(id)) {
    if (id != kIgnoredId) throw Error(DescribeBadId(row, id, range));
    *op.losses.Row(row) = 0;
    if (op.row_weights) *op.row_weights.Row(row) = 0;
    if (op.slopes) std::fill_n(op.slopes.Row(row), classes, 0.0F);
    return;
  }
  const int64_t label = int64_t{id} - op.first_id;

  const float* x = op.logits.Row(row);
  const float* weights = op.class_weights.Row(0);
  float* slopes = op.slopes.Row(row);
  const float largest = Largest(x, classes);
  const double total = Sum(classes, [=](auto chunk) HWY_ATTR {
    const Real exponentials = Exp(chunk.Load(x) - largest);
    if (slopes != nullptr) chunk.Store(exponentials, slopes);
    return exponentials;
  });
  // This is the logsumexp of x - largest.
  const double logsumexp = std::log(total);

  const float label_weight = weights != nullptr ? weights[label] : 1;
  const float on_label = (1 - op.label_smoothing) * label_weight;
  const float spread = op.label_smoothing / static_cast<float>(classes);
  const auto on_each = [=](auto chunk) HWY_ATTR {
    return weights != nullptr ? spread * chunk.Load(weights) : spread;
  };
  double loss = on_label * (logsumexp + (largest - x[label]));
  if (spread > 0) {
    loss += spread * weights_sum * logsumexp + Sum(classes, [=](auto chunk) HWY_ATTR {
              return on_each(chunk) * (largest - chunk.Load(x));
            });
  }
  *op.losses.Row(row) = static_cast<float>(loss);
  if (op.row_weights) *op.row_weights.Row(row) = label_weight;
  if (slopes == nullptr) return;

  const Real scale = static_cast<float>((on_label + spread * weights_sum) / total);
  ForChunks(classes, [=](auto chunk) HWY_ATTR {
    chunk.Store(chunk.Load(slopes) * scale - on_each(chunk), slopes);
  });
  slopes[label] -= on_label;
}

void Run(Context& context, const op::SoftmaxCrossEntropy& op) {
  const auto weights_sum = static_cast<float>(Sum(op.logits.cols(), [&](auto chunk) HWY_ATTR {
    return op.class_weights ? chunk.Load(op.class_weights.Row(0)) : 1.0F;
  }));
  ForRows(context, op.logits, 8, [op, weights_sum](int64_t row) HWY_ATTR {
    SoftmaxCrossEntropyRow(op, row, weights_sum);
  });
}

void Run(Context& context, const op::PairLoss& op) {
  ForRows(context, op.x, 8, [op](int64_t row) HWY_ATTR {
    const Real share = 1 / static_cast<float>(op.x.cols());
    *op.losses.Row(row) = Mean(op.x.cols(), [&](auto chunk) HWY_ATTR {
      const LossAndSlope pair =
          LossOfPair(op.kind, chunk.Load(op.x.Row(row)), chunk.Load(op.targets.Row(row)),
                     op.settings ? chunk.Load(op.settings.Row(0)) : Real(0.0F));
      if (op.slopes) chunk.Store(pair.slope * share, op.slopes.Row(row));
      return pair.loss;
    });
  });
}

void Run(Context& /*context*/, const op::SumLosses& op) {
  double loss = 0;
  double weight = 0;
  for (int64_t row = 0; row < op.losses.rows(); ++row) {
    loss += *op.losses.Row(row);
    weight += op.row_weights ? *op.row_weights.Row(row) : 1;
  }
  op.totals.Row<double>(0)[0] = loss;
  op.totals.Row<double>(0)[1] = weight;
}

void Run(Context& /*context*/, const op::TallyLoss& op) { op.Apply(); }

void Run(Context& context, const op::LossBackward& op) {
  const double weight = op.totals.Row<double>(0)[1];
  const auto scale = static_cast<float>(weight == 0 ? 0 : op.factor / weight);
  ForElements(context, op.slopes, 2, [op, scale](int64_t row, auto chunk) HWY_ATTR {
    chunk.Write(chunk.Load(op.slopes.Row(row)) * scale, op.dx, row);
  });
}

std::unique_ptr<op::LossKernels> NewLossKernels(Context& context) {
  return op::LossKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Loss)
#endif
