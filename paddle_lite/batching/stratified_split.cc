#include "paddle_lite/batching/stratified_split.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace paddle_lite {
namespace {

constexpr size_t kMostListedUnits = 1 << 18;
constexpr int64_t kRowsForChance = 4096;
constexpr size_t kMostCellsForChance = 64;

// The probability that two of the rows are equal, if their columns are independent.
double ChanceOfEqualRows(const std::vector<std::vector<uint64_t>>& rows) {
  if (rows.size() < 2) return 0;
  const auto count = static_cast<double>(rows.size());
  double chance = 1;
  for (size_t column = 0; column < rows[0].size(); ++column) {
    std::map<uint64_t, double> seen;
    double pairs = 0;
    for (const std::vector<uint64_t>& row : rows) pairs += seen[row[column]]++;
    chance *= pairs / (count * (count - 1) / 2);
  }
  return chance;
}

}  // namespace

StratifiedSplit::StratifiedSplit(Match match, const Holdout& holdout, std::vector<Part>& parts)
    : match_(match), holdout_(holdout), parts_(parts), some_rows_(kRowsForChance) {}

template <typename Body>
void StratifiedSplit::ForEachSample(const Body& body) {
  auto unit = unit_of_sample_.begin();
  for (int64_t sample = 0; sample < next_; ++sample) {
    if (parts_[sample] == Part::kTrain) body(sample, units_[*unit++]);
  }
}

void StratifiedSplit::Add(std::span<const uint64_t> cells, uint64_t stratum) {
  const int64_t sample = next_++;
  if (sample == std::ssize(parts_)) parts_.push_back(Part::kTrain);
  if (parts_[sample] != Part::kTrain) return;
  const uint64_t hash =
      cells.empty() ? Draw64(0, sample, 0) : XXH3_64bits(cells.data(), cells.size_bytes());
  if (draws_lots_) {
    parts_[sample] = DrawLot(sample, hash);
    return;
  }
  if (match_ == Match::kCopyOrChance && cells.size() <= kMostCellsForChance) {
    if (auto* slot = some_rows_.NextSlot()) slot->assign(cells.begin(), cells.end());
  }
  const int32_t own = CountStratum(stratum);
  const auto [found, is_new] = unit_of_hash_.try_emplace(hash, static_cast<int32_t>(units_.size()));
  Unit& unit = is_new ? units_.emplace_back(Unit{hash, 0, own}) : units_[found->second];
  ++unit.samples;
  if (stratum_sizes_[own] < stratum_sizes_[unit.stratum]) unit.stratum = own;
  unit_of_sample_.push_back(found->second);
  if (units_.size() == kMostListedUnits) StartDrawingLots(!AreMatchesByChance());
}

int32_t StratifiedSplit::CountStratum(uint64_t hash) {
  const auto [found, is_new] =
      stratum_of_hash_.try_emplace(hash, static_cast<int32_t>(stratum_sizes_.size()));
  if (is_new) stratum_sizes_.push_back(0);
  ++stratum_sizes_[found->second];
  return found->second;
}

bool StratifiedSplit::Finish() {
  if (draws_lots_) return true;
  const bool is_fold = holdout_.fold.count > 0;
  const bool has_too_few = HasTooFewDistinctRows();
  if (has_too_few && !is_fold) return false;
  if (has_too_few || AreMatchesByChance()) {
    if (unit_of_sample_.size() >= kMostListedUnits) {
      StartDrawingLots(/*keeps_units=*/false);
      return true;
    }
    SeparateCopies();
  }
  is_fold ? ChooseFoldUnits(RarestStrataFirst()) : ChooseValidationUnits(RarestStrataFirst());
  ForEachSample([this](int64_t sample, const Unit& unit) { parts_[sample] = unit.part; });
  return true;
}

// Where a few rows are repeated many times, the model needs every one of them, and new rows will be
// the same ones again.
bool StratifiedSplit::HasTooFewDistinctRows() const {
  if (match_ == Match::kGroup) return false;
  const auto distinct = static_cast<double>(units_.size());
  const auto samples = static_cast<double>(unit_of_sample_.size());
  return distinct < 10 || (holdout_.fold.count == 0 && holdout_.share * distinct < 0.5) ||
         (distinct < 50 && samples >= 2 * distinct) ||
         (distinct < 1000 && samples >= 25 * distinct && !AreMatchesByChance());
}

// It takes both: the distinct rows fill a fair share of the combinations that the columns allow,
// and equal rows are not much commoner than independent columns would make them.
bool StratifiedSplit::AreMatchesByChance() const {
  constexpr double kLeastFilledShare = 0.02;
  constexpr double kMostExcess = 2;
  double pairs = 0;
  for (const Unit& unit : units_)
    pairs += static_cast<double>(unit.samples) * static_cast<double>(unit.samples - 1);
  const auto samples = static_cast<double>(unit_of_sample_.size());
  std::vector<std::vector<uint64_t>> rows = some_rows_.items();
  if (pairs == 0 || pairs > kMostExcess * ChanceOfEqualRows(rows) * samples * (samples - 1))
    return false;
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return ChanceOfEqualRows(rows) * static_cast<double>(units_.size()) >= kLeastFilledShare;
}

void StratifiedSplit::SeparateCopies() {
  std::vector<Unit> singles;
  singles.reserve(unit_of_sample_.size());
  for (int32_t& unit : unit_of_sample_) {
    singles.push_back({0, 1, units_[unit].stratum});
    unit = static_cast<int32_t>(singles.size() - 1);
  }
  units_ = std::move(singles);
}

std::vector<StratifiedSplit::Stratum> StratifiedSplit::RarestStrataFirst() {
  // Classes that mostly have one unit each cannot be divided.
  const bool has_classes = 2 * stratum_sizes_.size() <= units_.size();
  std::vector<Stratum> strata(has_classes ? stratum_sizes_.size() : 1);
  for (Unit& unit : units_) strata[has_classes ? unit.stratum : 0].push_back(&unit);
  std::erase_if(strata, [](const Stratum& units) { return units.empty(); });
  std::ranges::stable_sort(strata, {}, [](const Stratum& units) { return units.size(); });
  return strata;
}

void StratifiedSplit::ChooseValidationUnits(std::vector<Stratum> strata) const {
  const auto samples = static_cast<double>(unit_of_sample_.size());
  const double quota = holdout_.share * static_cast<double>(units_.size());
  if (strata.size() == 1 && units_.size() == unit_of_sample_.size() && quota >= 1) {
    // As for data of which nothing is known beforehand.
    for (int64_t i = 0; Unit * unit : strata[0]) unit->part = Split{holdout_.share}.PartOf(i++);
    return;
  }
  // A unit that would outweigh the rest of the split stays in training.
  const double largest = samples * std::max(holdout_.share, 4 / static_cast<double>(units_.size()));
  const bool has_room_for_each = static_cast<double>(strata.size()) <= std::max(quota, 2.0);
  double owed = 0;  // What rounding has left over for the next class.
  for (int64_t number = 0; Stratum & units : strata) {
    const int64_t most = std::ssize(units) - 1;
    std::erase_if(units,
                  [&](const Unit* unit) { return static_cast<double>(unit->samples) > largest; });
    const int64_t count = std::ssize(units);
    owed += holdout_.share * static_cast<double>(count);
    const int64_t taken =
        std::min({std::max<int64_t>(std::llround(owed), has_room_for_each ? 1 : 0), most, count});
    owed -= static_cast<double>(taken);
    // One from each run of consecutive units, which spreads them over the file.
    for (int64_t run = 0; run < taken; ++run) {
      const int64_t start = run * count / taken;
      const int64_t length = (run + 1) * count / taken - start;
      units[start + Below(length, Draw64(0, number++, 0))]->part = Part::kValidation;
    }
  }
}

// Each unit, the largest first, goes to the fold with the fewest samples of its class.
void StratifiedSplit::ChooseFoldUnits(std::vector<Stratum> strata) const {
  std::vector<std::pair<int64_t, int64_t>> loads(holdout_.fold.count);  // Of this class, and all.
  for (Stratum& units : strata) {
    std::ranges::sort(units, {}, [this](const Unit* unit) {
      return std::pair(-unit->samples, Draw64(1, unit - units_.data(), 0));
    });
    for (auto& load : loads) load.first = 0;
    for (Unit* unit : units) {
      const auto lightest = std::ranges::min_element(loads);
      lightest->first += unit->samples;
      lightest->second += unit->samples;
      if (lightest - loads.begin() == holdout_.fold.index) unit->part = Part::kTest;
    }
  }
}

void StratifiedSplit::StartDrawingLots(bool keeps_units) {
  lots_keep_units_ = keeps_units;
  draws_lots_ = true;
  ForEachSample(
      [this](int64_t sample, const Unit& unit) { parts_[sample] = DrawLot(sample, unit.hash); });
}

Part StratifiedSplit::DrawLot(int64_t sample, uint64_t hash) const {
  const uint64_t key = lots_keep_units_ ? hash : static_cast<uint64_t>(sample);
  if (const Fold& fold = holdout_.fold; fold.count > 0) {
    return std::cmp_equal(Below(fold.count, Draw64(key, 0, 0)), fold.index) ? Part::kTest
                                                                            : Part::kTrain;
  }
  return static_cast<double>(Draw64(key, 1, 0)) * 0x1p-64 < holdout_.share ? Part::kValidation
                                                                           : Part::kTrain;
}

}  // namespace paddle_lite
