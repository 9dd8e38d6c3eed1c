// Forecasting: estimating the next steps of a series.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/forecast/forecast_decoder.h"
#include "paddle_lite/tasks/forecast/forecast_task.h"
#include "paddle_lite/tasks/forecast/seasonal_guess.h"
#include "paddle_lite/tasks/regress/number_decoder.h"
#include "paddle_lite/tasks/regress/number_scores.h"
#include "paddle_lite/tasks/regress/quantiles.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

// Adds the name of each series and the times of its steps to the columns that the user keeps.
class KeptSeriesColumns : public KeptColumns {
 public:
  KeptSeriesColumns(const KeptColumns& kept, int horizon, const DataConfig& options)
      : KeptColumns(kept) {
    fields_.next_times = std::max(fields_.next_times, horizon);
    const std::vector<ColumnRef> keys = SeriesKeyColumns(options);
    time_name_ = keys[0].name;
    std::erase_if(fields_.columns, [&](const ColumnRef& column) {
      return std::ranges::any_of(
          keys, [&](const ColumnRef& key) { return FoldCase(column.name) == FoldCase(key.name); });
    });
    shown_ = fields_.columns.size();
    fields_.columns.insert(fields_.columns.end(), keys.begin() + 1, keys.end());
  }

  // The column of the series is left out if the data has none.
  void ChooseShown(const Batch& batch, std::span<const int64_t> samples) override {
    if (samples.size() > 1 || !batch.kept.at(samples[0]).at(shown_).empty())
      shown_ = fields_.columns.size();
  }

  std::string JsonMembers(const Batch& batch, int64_t sample) const override {
    std::string text = KeptColumns::JsonMembers(batch, sample) + JsonString(time_name_) + ':';
    for (int step = 0; step < fields_.next_times; ++step)
      text += (step == 0 ? '[' : ',') + JsonString(TimeOf(batch, sample, step));
    return text + "],";
  }

  std::string CsvHeader() const override {
    return KeptColumns::CsvHeader() + CsvField(time_name_) + ',';
  }

  std::string CsvFields(const Batch& batch, int64_t sample, int row) const override {
    return KeptColumns::CsvFields(batch, sample, row) + CsvField(TimeOf(batch, sample, row)) + ',';
  }

 private:
  const std::string& TimeOf(const Batch& batch, int64_t sample, int step) const {
    return batch.kept[sample][fields_.columns.size() + step];
  }

  std::string time_name_;
};

// Gives the steps to come of each series. Its JSON is declared as ForecastRow, and in CSV each step
// has a row.
class ForecastOutputDecoder : public NumberDecoder {
 public:
  ForecastOutputDecoder(const DecoderRequest& request, ForecastDecoder forecast)
      : NumberDecoder(request, forecast.target()),
        graph_(request.model.graph),
        forecast_(std::move(forecast)) {}

  void Prepare(FilePass& pass) override {
    if (!AreRows(graph_.config(), pass.files)) return;
    // Intervals adapt to earlier forecasts, which are made too and compared with the target.
    reads_backtests_ = forecast_.adapts() && std::ranges::none_of(pass.goal.targets, [&](int each) {
                         return graph_.node(each).type().sequence;
                       });
    if (reads_backtests_) {
      pass.files.options.cuts_backtests = true;
      pass.goal.targets.push_back(graph_.Find(forecast_.target().name()));
    }
    if (ReadsWindows(graph_, Plan(graph_, pass.goal)))
      pass.kept =
          std::make_unique<KeptSeriesColumns>(*pass.kept, csv_rows(), pass.files.options.config);
  }

  bool Answers(const Batch& inputs, int64_t sample) const override {
    return !reads_backtests_ || std::isnan(forecast_.ActualAt(inputs, sample, 0));
  }

  void Decode(RowPredictor& /*predictor*/, const Batch& inputs, DecodedValues& values,
              Output& /*output*/) override {
    forecast_.Decode(inputs, values.column);
  }

  onnx::Value ExportOnnx(onnx::GraphWriter& writer, const onnx::Value& raw) const override {
    const onnx::Value restored =
        InTargetsUnits(writer, WithCalibratedIntervals(writer, WithSortedQuantiles(writer, raw)));
    return forecast_.default_scale().floor == 0 ? writer.Op("Relu", {restored}) : restored;
  }

  int csv_rows() const override { return static_cast<int>(forecast_.horizon()); }

  void AppendCsv(const Output& output, int64_t sample, int row, std::string& text) const override {
    if (row < csv_rows()) return NumberDecoder::AppendCsv(output, sample, row, text);
    text.append(forecast_.levels(), ',');  // Another output looks further ahead.
  }

 private:
  bool is_scalar() const override { return false; }
  // A forecast may be of a series that training did not see, at any level.
  bool prints_doubles() const override { return gives_doubles() || !forecast_.has_first_rules(); }

  // Widens sorted quantiles around their center, as ForecastDecoder::Decode does.
  onnx::Value WithCalibratedIntervals(onnx::GraphWriter& writer, const onnx::Value& sorted) const {
    if (forecast_.widening().empty()) return sorted;
    const int64_t levels = forecast_.levels();
    const int64_t horizon = forecast_.horizon();
    std::vector<float> shares(levels);  // Of each level in the center, times their number.
    for (const int64_t level : {(levels - 1) / 2, levels / 2})
      shares[level] += static_cast<float>(levels) / 2;
    std::vector<float> factors(levels * horizon, 1);
    for (int64_t at = 0; const double factor : forecast_.widening()) {
      factors[at] = factors[(levels - 1 - at / horizon) * horizon + at % horizon] =
          static_cast<float>(factor);
      ++at;
    }
    const onnx::Value by_level = writer.Reshape(sorted, {-1, levels, horizon});
    const onnx::Value weighted = writer.Op("Mul", {by_level, writer.Floats({levels, 1}, shares)});
    const onnx::Value center = writer.Op("ReduceMean", {weighted}, {{"axes", Shape{1}}});
    const onnx::Value reach = writer.Op(
        "Mul", {writer.Op("Sub", {by_level, center}), writer.Floats({levels, horizon}, factors)});
    const onnx::Value widened = writer.Op("Add", {center, reach});
    return WithSortedQuantiles(writer,
                               writer.Op("Reshape", {widened, writer.Op("Shape", {sorted})}));
  }

  const Graph& graph_;
  ForecastDecoder forecast_;
  bool reads_backtests_ = false;
};

// The errors of forecasts, as predict gives them.
class ForecastMetrics : public NumberMetrics {
 public:
  ForecastMetrics(const Network& network, int loss)
      : NumberMetrics(network, loss),
        decoder_(ForecastDecoder::Of(network.graph, network.graph.node(loss)).value()),
        median_(IndexOfMedian(QuantileLevelsOf(network.graph.node(loss)))),
        seasons_(SeasonsToRepeat(decoder_)) {}

  void Add(const Executor& executor, const Batch& batch) override {
    Column forecasts{ScoresOf(executor)};
    decoder_.Decode(batch, forecasts);
    const int64_t horizon = decoder_.horizon();
    for (int64_t sample = 0; sample < batch.samples; ++sample) {
      const double* lowest = &forecasts.doubles[sample * decoder_.levels() * horizon];
      const double* highest = lowest + (decoder_.levels() - 1) * horizon;
      // Overlapping windows err together, so those of two horizons count as one sample.
      const int64_t block = windows_++ / (2 * horizon);
      Record* record = NextRecord();
      if (record != nullptr) record->assign(kFirstSeason + seasons_.size(), 0);
      for (int64_t step = 0; step < horizon; ++step) {
        const double actual = decoder_.ActualAt(batch, sample, step);
        const double error = lowest[median_ * horizon + step] - actual;
        AddError(error, lowest[step] <= actual && actual <= highest[step]);
        if (record == nullptr) continue;
        (*record)[kBlock] = static_cast<double>(block);
        (*record)[kModel] += std::abs(error);
        for (size_t i = 0; i < seasons_.size(); ++i)
          (*record)[kFirstSeason + i] +=
              ErrorOfRepeating(decoder_, seasons_[i], batch, sample, step);
      }
    }
  }

  // An adaptive interval needs the windows before it.
  bool can_be_summed() const override { return !decoder_.adapts(); }

  std::optional<Judgement> Judge() const override {
    if (seasons_.empty()) return std::nullopt;
    std::vector<double> totals(seasons_.size());
    for (const Record& record : records()) {
      for (size_t i = 0; i < totals.size(); ++i) totals[i] += record[kFirstSeason + i];
    }
    const size_t best = std::ranges::min_element(totals) - totals.begin();
    std::map<double, std::array<double, 3>> blocks;  // Both errors, and the number of steps.
    for (const Record& record : records()) {
      auto& [model, trivial, steps] = blocks[record[kBlock]];
      model += record[kModel];
      trivial += record[kFirstSeason + best];
      steps += static_cast<double>(decoder_.horizon());
    }
    Judgement judgement =
        NewJudgement("mae", SampleScores::Form::kError, DescribeRepeating(seasons_[best]));
    judgement.model.kept_share = judgement.trivial.kept_share = 1;
    for (const auto& [block, sums] : blocks) {
      judgement.model.Add(sums[0], sums[2]);
      judgement.trivial.Add(sums[1], sums[2]);
    }
    return judgement;
  }

 private:
  // A window's record has its block, and then the summed errors of the model and of each season.
  enum RecordField : uint8_t { kBlock, kModel, kFirstSeason };

  ForecastDecoder decoder_;
  int64_t median_;
  std::vector<int64_t> seasons_;
  int64_t windows_ = 0;
};

class ForecastTask : public Task {
 public:
  Claim ClaimOn(const Graph& graph, const Node& loss) const override {
    return ForecastDecoder::Of(graph, loss) ? Claim::kByTarget : Claim::kNone;
  }

  std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& request) const override {
    std::optional<ForecastDecoder> forecast =
        ForecastDecoder::Of(request.model.graph, request.loss);
    if (!forecast || !request.IsScored(request.output)) return nullptr;
    return std::make_unique<ForecastOutputDecoder>(request, *std::move(forecast));
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return std::make_unique<ForecastMetrics>(network, loss);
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
