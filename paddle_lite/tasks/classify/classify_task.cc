// Classification: of one class among several, of two classes, or of many labels at once.

#include "paddle_lite/tasks/classify/class_metrics.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

class ClassifyTask : public Task {
 public:
  Claim ClaimOn(const Graph& /*graph*/, const Node& loss) const override {
    const LossKind kind = loss.spec.loss;
    return kind == LossKind::kClasses || kind == LossKind::kBinary ? Claim::kByLoss : Claim::kNone;
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return MakeClassMetrics(network, loss);
  }
};

REGISTER_TASK(classify, ClassifyTask);

}  // namespace
}  // namespace paddle_lite
