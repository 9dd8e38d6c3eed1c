#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace paddle_lite {

// Finds columns among the names of a header in logarithmic time, so that wide tables stay fast. An
// exact match wins; otherwise letter case and surrounding spaces are ignored. The index views the
// names. Once it has held as many, refilling it and finding exact matches allocate nothing.
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(const std::vector<std::string>& names);

  void Clear();
  // Names get the positions 0, 1, 2 and so on.
  void Add(std::string_view name);

  bool Contains(std::string_view name) { return Match(name).has_value(); }
  // Throws if several columns match.
  std::optional<size_t> Find(std::string_view name);
  // Also throws if none does.
  size_t At(std::string_view name);

 private:
  // The positions of the first and the last match.
  std::optional<std::pair<size_t, size_t>> Match(std::string_view name);

  std::vector<std::pair<std::string_view, size_t>> exact_;
  bool is_sorted_ = false;
  std::vector<std::pair<std::string, size_t>> folded_;  // Made at the first inexact search.
};

}  // namespace paddle_lite
