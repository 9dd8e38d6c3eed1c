#include "math/ops/random.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {

void FillUniform::Check(Device device) const { OperandCheck("FillUniform", device).Holds("y", y); }

void FillNormal::Check(Device device) const { OperandCheck("FillNormal", device).Holds("y", y); }

void Dropout::Check(Device device) const {
  const OperandCheck check("Dropout", device);
  check.Is("step", random.step, 1, 1, DType::kInt64);
  check.That(rate >= 0 && rate < 1, "rate should be at least 0 and below 1");
  check.Holds("x", x);
  check.IsLike("y", y, x);
}

void SampleIds::Check(Device device) const {
  const OperandCheck check("SampleIds", device);
  check.Is("step", random.step, 1, 1, DType::kInt64);
  check.That(options.temperature >= 0 && options.top_k >= 0 && options.top_p > 0,
             "temperature and top_k should not be negative, and top_p should be above 0");
  check.Holds("weights", weights);
  check.That(weights.cols() > 0 && weights.cols() <= INT32_MAX,
             "a row should have 1 to 2^31 - 1 weights");
  check.Is("ids", ids, weights.rows(), 1, DType::kInt32);
}

}  // namespace paddle_lite::op
