#include "paddle_lite/tasks/drafting/network_size.h"

#include <algorithm>
#include <cmath>

namespace paddle_lite {
namespace {

// The bound on a run's work, which two cores get through in under a minute.
constexpr double kMostOperations = 2e12;
// Binning and embedding a number take as long as this many operations of a matrix product.
constexpr double kOperationsForNumber = 10'000;
constexpr double kStepsOfPatience = 1000;
constexpr double kMostValidationRows = 8000;
constexpr double kFewRareRows = 170;

int Clamped(double value, double least, double most) {
  return static_cast<int>(std::clamp(value, least, most));
}

}  // namespace

NetworkSize::NetworkSize(const TableSize& table) {
  const int64_t columns = table.numbers + table.categories;
  const auto rows = static_cast<double>(table.rows);
  embedding = columns <= 40 ? 12 : (columns <= 100 ? 8 : 4);
  batch_size = Clamped(std::exp2(std::round(std::log2(rows / 30))), 16, 256);
  validation_share = Clamped(std::round(100 * kMostValidationRows / rows), 1, 15) / 100.0;

  // A network that is quick to learn, and has fine bins, learns a few rare rows by heart.
  if (table.minority_share < 0.2 && table.minority_share * rows < kFewRareRows) {
    bins = 16;
    learning_rate = 0.001;
  }

  const auto inputs = static_cast<double>(columns * embedding + table.texts * kTextEmbedding);
  const double operations_for_row =
      6 * (inputs + kHidden) * kHidden + kOperationsForNumber * static_cast<double>(table.numbers);
  passes = Clamped(kMostOperations / (operations_for_row * rows), 8, 300);
  patience = Clamped(kStepsOfPatience * batch_size / rows, 5, 50);

  const auto bytes_in_row =
      static_cast<double>(32 + 12 * table.numbers + 8 * table.categories + 400 * table.texts);
  buffer_mb =
      Clamped(std::exp2(std::ceil(std::log2(1.5 * rows * bytes_in_row / (1 << 20)))), 64, 2048);
}

}  // namespace paddle_lite
