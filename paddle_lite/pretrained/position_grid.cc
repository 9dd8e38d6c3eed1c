#include "paddle_lite/pretrained/position_grid.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/check.h"
#include "paddle_lite/io/limits.h"

namespace paddle_lite {
namespace {

struct CubicTap {
  int64_t index;
  double weight;
};

// The four old positions that new position `at` is made of, by Keys' kernel with a = -0.75.
std::array<CubicTap, 4> CubicTaps(int64_t at, int64_t old_size, int64_t new_size) {
  constexpr double kA = -0.75;
  const double scale = static_cast<double>(old_size) / static_cast<double>(new_size);
  const double centre = (static_cast<double>(at) + 0.5) * scale - 0.5;
  std::array<CubicTap, 4> taps{};
  int64_t index = std::lround(std::floor(centre)) - 1;
  for (CubicTap& tap : taps) {
    const double x = std::abs(static_cast<double>(index) - centre);
    tap.weight = x <= 1 ? ((kA + 2) * x - (kA + 3)) * x * x + 1 : kA * (((x - 5) * x + 8) * x - 4);
    tap.index = std::clamp<int64_t>(index++, 0, old_size - 1);
  }
  return taps;
}

}  // namespace

Tensor ResizePositionGrid(const Tensor& table, int64_t rows, int64_t columns) {
  if (table.shape.size() != 2 || table.shape[0] < 2 || rows < 1 || columns < 1) return table;
  const int64_t side = std::lround(std::sqrt(table.shape[0] - 1));
  if (side * side != table.shape[0] - 1 || (rows == side && columns == side)) return table;

  const int64_t width = table.shape[1];
  const Shape shape = {1 + rows * columns, width};
  Require(ElementCount(shape) <= kAlwaysMadeBytes / SizeOf(ElementType::kF32),
          "a grid of {} by {} patches is too large", rows, columns);
  std::vector<float> old(table.size());
  table.Read(0, table.size(), old.data());
  const auto values = std::make_shared<std::vector<float>>(ElementCount(shape));
  std::copy_n(old.begin(), width, values->begin());
  for (int64_t patch = 0; patch < rows * columns; ++patch) {
    for (const CubicTap& y : CubicTaps(patch / columns, side, rows)) {
      for (const CubicTap& x : CubicTaps(patch % columns, side, columns)) {
        const auto weight = static_cast<float>(y.weight * x.weight);
        for (int64_t i = 0; i < width; ++i)
          (*values)[(1 + patch) * width + i] +=
              weight * old[(1 + y.index * side + x.index) * width + i];
      }
    }
  }
  return {ElementType::kF32, shape, reinterpret_cast<const char*>(values->data()), values};
}

}  // namespace paddle_lite
