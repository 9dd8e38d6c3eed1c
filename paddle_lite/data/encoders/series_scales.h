#pragma once

#include <array>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/encoders/column_statistics.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

// How one window's values are standardized, and the least that its forecast may be.
struct SeriesScale {
  double mean = 0;
  double deviation = 1;
  double floor = -INFINITY;

  double Standardize(double value) const { return (value - mean) / deviation; }
  double Restore(double standard) const { return standard * deviation + mean; }
};

// The mean and the deviation of each series of the training data, by the key of its name.
class SeriesScales {
 public:
  // Windows overlap, so only a series' first one counts whole, and of the others the last value.
  void Learn(std::string_view key, std::span<const double> window, bool has_negative);
  // Returns false if there was nothing to learn from.
  bool FinishLearning();
  void Save(const std::string& prefix, NamedTensors& tensors) const;
  void Load(const std::string& prefix, const Safetensors& file);

  // True of a model from a release that scaled all series alike, and set no floor.
  bool is_pooled() const { return is_pooled_; }
  // For values that come without a name and a past. It changes nothing if there are several series.
  SeriesScale Default() const;
  // A series that training did not see, or that has left its scale far behind, is scaled by `past`,
  // which may be empty.
  SeriesScale For(std::string_view key, std::span<const double> past, bool has_negative) const;
  bool AnyNeedsDoubles() const;

 private:
  // As the model file has it.
  struct Entry {
    double id;
    double mean;
    double deviation;
    double floor;
  };

  struct Seen {
    ColumnStatistics statistics;
    bool has_negative = false;
  };

  const Entry* Find(std::string_view key) const;
  void NoteFloors();

  std::map<double, Seen> seen_;  // Only while learning.
  std::vector<Entry> entries_;   // By id.
  std::array<double, 2> default_ = {0, 1};
  bool has_negative_ = false;  // In any series.
  bool is_pooled_ = false;
};

}  // namespace paddle_lite
