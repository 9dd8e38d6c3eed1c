// Forecasting: estimating the next steps of a series.

#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/tasks/forecast/draft_forecast.h"
#include "paddle_lite/tasks/forecast/forecast_decoder.h"
#include "paddle_lite/tasks/forecast/forecast_output.h"
#include "paddle_lite/tasks/forecast/forecast_scores.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

class ForecastTask : public Task {
 public:
  Claim ClaimOn(const Graph& graph, const Node& loss) const override {
    return ForecastDecoder::Of(graph, loss) ? Claim::kByTarget : Claim::kNone;
  }

  std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& request) const override {
    return MakeForecastOutputDecoder(request);
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return MakeForecastMetrics(network, loss);
  }

  MetricTraits TraitsOf(std::string_view metric) const override {
    return {.is_lower_better = metric != "coverage"};
  }

  std::unique_ptr<Scorecard> MakeScorecard(const Graph& graph, const Node& loss) const override {
    return MakeForecastScorecard(graph, loss);
  }

  bool Calibrate(const Calibration& calibration) const override {
    return CalibrateIntervals(calibration);
  }

  void UnshareCalibration(Encoders& encoders) const override {
    for (auto& [name, encoder] : encoders) {
      if (const auto* window = encoder->traits().series)
        encoder = std::make_shared<WindowEncoder>(*window);
    }
  }

  std::optional<std::string> DraftConfig(const DraftRequest& request) const override {
    const schema::Drafting& options = request.options;
    if (!options.has_horizon() && options.time().empty() && options.series().empty() &&
        options.known().empty())
      return std::nullopt;
    return DraftForecastConfig(request);
  }
};

REGISTER_TASK(forecast, ForecastTask);

}  // namespace
}  // namespace paddle_lite
