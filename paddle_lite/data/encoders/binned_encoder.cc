// The `binned` block. Each number becomes a row of floats:
//
//   its standardized value, softly clipped; its rank, with unit variance; whether it is missing;
//   and for each quantile bin, the share of the bin that lies below it (a piecewise-linear
//   encoding).
//
// Each date gives several numbers.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <optional>

#include "layers/option_error.h"
#include "paddle_lite/data/encoders/column_statistics.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/field_parser.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/reservoir.h"

namespace paddle_lite {
namespace {

constexpr int kValuesBeforeBins = 3;

// In the order of BinnedConfig::DatePart.
std::array<double, BinnedConfig::DatePart_ARRAYSIZE> PartsOf(const DateTime& time) {
  const std::chrono::sys_days new_year = time.date().year() / 1 / 1;
  return {time.second_of_day, static_cast<double>(time.weekday()),
          static_cast<double>((time.day - new_year).count()), time.seconds()};
}

class BinnedEncoder : public Encoder {
 public:
  explicit BinnedEncoder(const LayerConfig& layer) {
    constexpr int kMaxBins = 1024;
    const BinnedConfig& config = layer.data().binned();
    bins_ = CheckedOption("data.binned.bins", config.bins(),
                          config.bins() >= 1 && config.bins() <= kMaxBins,
                          fmt::format("from 1 to {}", kMaxBins));
    std::vector<std::string> names(config.column().begin(), config.column().end());
    names.insert(names.end(), config.date().begin(), config.date().end());
    ChooseColumns(layer, "data.binned", names, {});
    first_date_ = columns().size() - config.date_size();
    for (size_t i = 0; i < columns().size(); ++i)
      mutable_columns()[i].type = i < first_date_ ? CellType::kNumber : CellType::kDate;
    if (!config.date_part().empty())
      date_parts_.assign(config.date_part().begin(), config.date_part().end());
    count_ = static_cast<int64_t>(first_date_) + config.date_size() * std::ssize(date_parts_);
    means_.resize(count_);
    deviations_.resize(count_);
    edges_.resize(count_ * (bins_ + 1));
  }

  void Learn(const Fields& fields, bool held_out) override {
    if (held_out) return;
    // A wide table's samples are smaller, which bounds their memory.
    const int64_t capacity = std::clamp<int64_t>((1 << 23) / count_, 1 << 10, 1 << 16);
    if (seen_.empty()) seen_.assign(count_, {{}, Reservoir<double>(capacity)});
    ForEachNumber(fields, [this](int64_t i, std::optional<double> value) {
      if (!value) return;
      seen_[i].statistics.Add(*value);
      if (double* slot = seen_[i].sample.NextSlot()) *slot = *value;
    });
  }

  // A column that is constant, or empty in these rows, keeps edges that are all equal.
  void FinishLearning() override {
    std::ranges::fill(deviations_, 1);
    for (int64_t i = 0; i < std::ssize(seen_); ++i) {
      const ColumnStatistics& statistics = seen_[i].statistics;
      if (statistics.count() == 0) continue;
      means_[i] = statistics.mean();
      deviations_[i] = statistics.Scale();
      if (!statistics.IsConstantUpToRounding()) ChooseEdges(i, seen_[i].sample.items());
    }
    seen_ = {};
  }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    SaveDoubles(prefix + "mean", means_, tensors);
    SaveDoubles(prefix + "deviation", deviations_, tensors);
    SaveDoubles(prefix + "edges", edges_, tensors);
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    LoadDoubles(file, prefix + "mean", means_);
    LoadDoubles(file, prefix + "deviation", deviations_);
    LoadDoubles(file, prefix + "edges", edges_);
  }

  void Describe(DataLayerConfig& data) const override {
    data.add_shape(count_);
    data.add_shape(kValuesBeforeBins + bins_);
  }

  // The compact form of a number is three floats: its value, its position among its bins, and the
  // number of those. A missing number has the position NaN.
  void Encode(const Fields& fields, EncodingTally& /*tally*/,
              std::vector<int32_t>& words) const override {
    ForEachNumber(fields, [&](int64_t i, std::optional<double> value) {
      constexpr double kClip = 3;  // The value approaches this many deviations, as in RealMLP.
      const std::span<const double> edges = UsedEdges(i);
      const double standard = value ? (*value - means_[i]) / deviations_[i] : 0;
      for (const double word :
           {kClip * std::sin(std::atan(standard / kClip)),
            value ? PositionAmong(edges, *value) : NAN, static_cast<double>(edges.size() - 1)})
        words.push_back(std::bit_cast<int32_t>(static_cast<float>(word)));
    });
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    const int64_t width = kValuesBeforeBins + bins_;
    const size_t start = column.floats.size();
    column.floats.resize(start + count_ * width, 0);
    for (int64_t i = 0; i < count_; ++i) {
      float* row = &column.floats[start + i * width];
      const auto position = std::bit_cast<float>(words[3 * i + 1]);
      const auto bins = std::bit_cast<float>(words[3 * i + 2]);
      row[0] = std::bit_cast<float>(words[3 * i]);
      row[2] = std::isnan(position) ? 1 : 0;
      if (std::isnan(position) || bins == 0) continue;
      row[1] = (2 * position / bins - 1) * std::numbers::sqrt3_v<float>;
      // Each bin's mean is subtracted. Otherwise the bins of a column would all learn its bias.
      for (int bin = 0; bin < static_cast<int>(bins); ++bin) {
        const auto below = static_cast<float>(bin);
        row[kValuesBeforeBins + bin] =
            std::min(std::max(position - below, 0.0F), 1.0F) - (1 - (below + 0.5F) / bins);
      }
    }
  }

 private:
  struct Seen {
    ColumnStatistics statistics;
    Reservoir<double> sample;
  };

  // Calls body(index, value) for each of the row's numbers.
  template <typename Body>
  void ForEachNumber(const Fields& fields, const Body& body) const {
    int64_t next = 0;
    for (size_t i = 0; i < first_date_; ++i)
      body(next++, ParseNumber(fields.values[i], columns()[i]));
    for (size_t i = first_date_; i < columns().size(); ++i) {
      const std::optional<DateTime> time = ParseDate(fields.values[i], columns()[i]);
      const auto parts = PartsOf(time.value_or(DateTime()));
      for (const int part : date_parts_)
        body(next++, time ? std::optional(parts[part]) : std::nullopt);
    }
  }

  // The edges are all the distinct values if there is room for them, and otherwise quantiles. The
  // last edge is repeated to fill the room that is left.
  void ChooseEdges(int64_t i, std::vector<double>& sample) {
    std::ranges::sort(sample);
    std::vector<double> edges;
    std::ranges::unique_copy(sample, std::back_inserter(edges));
    if (std::ssize(edges) > bins_ + 1) {
      edges.clear();
      for (int64_t bin = 0; bin <= bins_; ++bin) {
        const double quantile = sample[(std::ssize(sample) - 1) * bin / bins_];
        if (edges.empty() || quantile > edges.back()) edges.push_back(quantile);
      }
    }
    edges.resize(bins_ + 1, edges.back());
    std::ranges::copy(edges, edges_.begin() + i * (bins_ + 1));
  }

  std::span<const double> UsedEdges(int64_t i) const {
    std::span<const double> edges = std::span(edges_).subspan(i * (bins_ + 1), bins_ + 1);
    while (edges.size() > 1 && edges.back() == edges[edges.size() - 2])
      edges = edges.first(edges.size() - 1);
    return edges;
  }

  // From 0 at the first edge to the number of bins at the last.
  static double PositionAmong(std::span<const double> edges, double value) {
    const auto above = std::ranges::upper_bound(edges, value);
    if (above == edges.begin()) return 0;
    const auto bin = static_cast<double>(above - edges.begin() - 1);
    return above == edges.end() ? bin : bin + (value - above[-1]) / (above[0] - above[-1]);
  }

  int bins_;
  size_t first_date_;  // The index of the first column of dates.
  std::vector<int> date_parts_ = {BinnedConfig::TIME_OF_DAY, BinnedConfig::WEEKDAY,
                                  BinnedConfig::DAY_OF_YEAR, BinnedConfig::TREND};
  int64_t count_;           // Of numbers in a row.
  std::vector<Seen> seen_;  // Only while learning.
  std::vector<double> means_;
  std::vector<double> deviations_;
  std::vector<double> edges_;  // [count_, bins_ + 1]
};

}  // namespace

std::unique_ptr<Encoder> MakeBinnedEncoder(const LayerConfig& layer) {
  return std::make_unique<BinnedEncoder>(layer);
}

}  // namespace paddle_lite
