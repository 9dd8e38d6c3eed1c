// Forecasting: estimating the next steps of a series.

#include "paddle_lite/tasks/forecast/forecast_decoder.h"
#include "paddle_lite/tasks/forecast/forecast_metrics.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

class ForecastTask : public Task {
 public:
  Claim ClaimOn(const Graph& graph, const Node& loss) const override {
    return ForecastDecoder::Of(graph, loss) ? Claim::kByTarget : Claim::kNone;
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return MakeForecastMetrics(network, loss);
  }
};

REGISTER_TASK(forecast, ForecastTask);

}  // namespace
}  // namespace paddle_lite
