#include "paddle_lite/data/encoders/series_scales.h"

#include <algorithm>
#include <numeric>

#include "math/philox.h"
#include "paddle_lite/data/encoders/learned_tensors.h"

namespace paddle_lite {
namespace {

constexpr const char* kSeriesScalesTensor = "series_scales";
constexpr int64_t kDoublesInScaleEntry = 4;

// A hash of 53 bits, which a double holds exactly.
double IdOfSeries(std::string_view key) { return static_cast<double>(RandomKey(0, key) >> 11); }

// The deviation is 0 if the values differ only by rounding.
SeriesScale MomentsOfPast(std::span<const double> past) {
  const auto count = static_cast<double>(past.size());
  const double mean = std::accumulate(past.begin(), past.end(), 0.0) / count;
  double squares = 0;
  for (const double value : past) squares += (value - mean) * (value - mean);
  const double deviation = std::sqrt(squares / count);
  return {mean, deviation > 1e-13 * std::abs(mean) ? deviation : 0};
}

// Whether float32 keeps the shape of a window that is standardized by its series' scale.
bool KeepsShapeOfWindow(const SeriesScale& series, const SeriesScale& window) {
  constexpr double kWidestRatio = 1e4;
  const double distance = std::abs(window.mean - series.mean);
  if (window.deviation == 0) return distance <= kWidestRatio * series.deviation;
  return distance + series.deviation <= kWidestRatio * window.deviation &&
         window.deviation <= kWidestRatio * series.deviation;
}

}  // namespace

void SeriesScales::Learn(std::string_view key, std::span<const double> window, bool has_negative) {
  Seen& seen = seen_[IdOfSeries(key)];
  for (const double value : seen.statistics.count() == 0 ? window : window.last(1))
    seen.statistics.Add(value);
  seen.has_negative = seen.has_negative || has_negative;
}

bool SeriesScales::FinishLearning() {
  entries_.clear();
  for (const auto& [id, seen] : seen_) {
    entries_.push_back(
        {id, seen.statistics.mean(), seen.statistics.Scale(), seen.has_negative ? -INFINITY : 0.0});
  }
  seen_.clear();
  if (entries_.size() == 1) default_ = {entries_[0].mean, entries_[0].deviation};
  NoteFloors();
  return !entries_.empty();
}

void SeriesScales::NoteFloors() {
  has_negative_ = std::ranges::any_of(entries_, [](const Entry& entry) { return entry.floor < 0; });
}

void SeriesScales::Save(const std::string& prefix, NamedTensors& tensors) const {
  static_assert(sizeof(Entry) == kDoublesInScaleEntry * sizeof(double));
  SaveDoubles(prefix + "scale", default_, tensors);
  if (is_pooled_) return;
  tensors.emplace_back(prefix + kSeriesScalesTensor,
                       Tensor{ElementType::kF64,
                              {std::ssize(entries_), kDoublesInScaleEntry},
                              reinterpret_cast<const char*>(entries_.data())});
}

void SeriesScales::Load(const std::string& prefix, const Safetensors& file) {
  LoadDoubles(file, prefix + "scale", default_);
  const std::string name = prefix + kSeriesScalesTensor;
  is_pooled_ = !file.tensors.contains(name);
  if (is_pooled_) return;
  const int64_t count = file.tensors.at(name).size() / kDoublesInScaleEntry;
  std::vector<double> values(count * kDoublesInScaleEntry);
  LoadDoubles(file, name, values);
  entries_.clear();
  for (auto at = values.begin(); at != values.end(); at += kDoublesInScaleEntry) {
    Require(at[0] > (entries_.empty() ? -1 : entries_.back().id) && std::isfinite(at[1]) &&
                at[2] > 0 && std::isfinite(at[2]),
            "tensor \"{}\" should have ascending ids, each with a finite mean and deviation", name);
    entries_.push_back({at[0], at[1], at[2], at[3]});
  }
  NoteFloors();
}

SeriesScale SeriesScales::Default() const {
  return {default_[0], default_[1], entries_.size() == 1 ? entries_[0].floor : -INFINITY};
}

// One series needs no name, neither in training nor later.
const SeriesScales::Entry* SeriesScales::Find(std::string_view key) const {
  if (entries_.size() == 1 && (key.empty() || entries_[0].id == IdOfSeries("")))
    return entries_.data();
  const double id = IdOfSeries(key);
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return found != entries_.end() && found->id == id ? &*found : nullptr;
}

SeriesScale SeriesScales::For(std::string_view key, std::span<const double> past,
                              bool has_negative) const {
  if (is_pooled_) return Default();
  const Entry* entry = Find(key);
  SeriesScale scale = Default();
  if (entry != nullptr) scale = {entry->mean, entry->deviation};
  if (!past.empty()) {
    const SeriesScale own = MomentsOfPast(past);
    if (entry == nullptr || !KeepsShapeOfWindow(scale, own))
      scale = {own.mean, own.deviation > 0 ? own.deviation : 1};
  }
  // A window without a name may be of any series.
  const bool was_negative = entry != nullptr ? entry->floor < 0 : key.empty() && has_negative_;
  scale.floor = has_negative || was_negative ? -INFINITY : 0;
  return scale;
}

bool SeriesScales::AnyNeedsDoubles() const {
  return NeedsDoubles(default_[0], default_[1]) ||
         std::ranges::any_of(entries_, [](const Entry& entry) {
           return NeedsDoubles(entry.mean, entry.deviation);
         });
}

}  // namespace paddle_lite
