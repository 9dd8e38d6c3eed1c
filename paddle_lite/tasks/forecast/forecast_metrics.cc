// The errors of forecasts, as predict gives them.

#include "paddle_lite/tasks/forecast/forecast_decoder.h"
#include "paddle_lite/tasks/forecast/forecast_scores.h"
#include "paddle_lite/tasks/regress/error_totals.h"
#include "paddle_lite/tasks/regress/quantiles.h"

namespace paddle_lite {
namespace {

class ForecastMetrics : public Metrics {
 public:
  ForecastMetrics(const Network& network, int loss, const ForecastDecoder& decoder)
      : backend_(network.backend),
        loss_(loss),
        decoder_(decoder),
        median_(IndexOfMedian(QuantileLevelsOf(network.graph.node(loss)))) {}

  void Add(const Executor& executor, const Batch& batch) override {
    Column forecasts{backend_.Download(executor.Scores(loss_))};
    decoder_.Decode(batch, forecasts);
    const int64_t horizon = decoder_.horizon();
    for (int64_t sample = 0; sample < batch.samples; ++sample) {
      const double* lowest = &forecasts.doubles[sample * decoder_.levels() * horizon];
      const double* highest = lowest + (decoder_.levels() - 1) * horizon;
      for (int64_t step = 0; step < horizon; ++step) {
        const double actual = decoder_.ActualAt(batch, sample, step);
        const double error = lowest[median_ * horizon + step] - actual;
        totals_.Add(error, lowest[step] <= actual && actual <= highest[step]);
      }
    }
  }

  // An adaptive interval needs the windows before it.
  bool can_be_summed() const override { return !decoder_.adapts(); }

  void SumOverRanks(const Ranks& ranks) override { totals_.SumOverRanks(ranks); }

  MetricValues Results() override {
    return totals_.Results(/*has_interval=*/decoder_.levels() > 1);
  }

 private:
  Backend& backend_;
  int loss_;
  ForecastDecoder decoder_;
  int64_t median_;
  ErrorTotals totals_;
};

}  // namespace

std::unique_ptr<Metrics> MakeForecastMetrics(const Network& network, int loss) {
  return std::make_unique<ForecastMetrics>(
      network, loss, ForecastDecoder::Of(network.graph, network.graph.node(loss)).value());
}

}  // namespace paddle_lite
