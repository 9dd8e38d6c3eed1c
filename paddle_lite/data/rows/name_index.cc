#include "paddle_lite/data/rows/name_index.h"

#include <algorithm>

#include "base/check.h"
#include "base/suggestion.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

template <typename Entry>
std::optional<std::pair<size_t, size_t>> PositionsOfName(const std::vector<Entry>& sorted,
                                                         std::string_view name) {
  const auto found = std::ranges::equal_range(
      sorted, name, {}, [](const Entry& entry) { return std::string_view(entry.first); });
  if (found.empty()) return std::nullopt;
  return std::pair(found.front().second, found.back().second);
}

}  // namespace

NameIndex::NameIndex(const std::vector<std::string>& names) {
  for (const std::string& name : names) Add(name);
}

void NameIndex::Clear() {
  exact_.clear();
  folded_.clear();
}

void NameIndex::Add(std::string_view name) {
  exact_.emplace_back(name, exact_.size());
  is_sorted_ = false;
  folded_.clear();
}

std::optional<std::pair<size_t, size_t>> NameIndex::Match(std::string_view name) {
  if (!std::exchange(is_sorted_, true)) std::ranges::sort(exact_);
  if (const auto found = PositionsOfName(exact_, name)) return found;
  if (folded_.empty()) {
    for (const auto& [each, position] : exact_) folded_.emplace_back(LooseForm(each), position);
    std::ranges::sort(folded_);
  }
  return PositionsOfName(folded_, LooseForm(name));
}

std::optional<size_t> NameIndex::Find(std::string_view name) {
  const auto found = Match(name);
  if (!found) return std::nullopt;
  Require(found->first == found->second,
          "columns {} and {} are both called \"{}\"; rename one, or choose one with `position`",
          found->first + 1, found->second + 1, name);
  return found->first;
}

size_t NameIndex::At(std::string_view name) {
  if (const std::optional<size_t> position = Find(name)) return *position;
  std::vector<std::string> names(exact_.size());
  for (const auto& [each, position] : exact_) names[position] = each;
  Fail("there is no column \"{}\"{}", name, Suggest(name, names));
}

}  // namespace paddle_lite
