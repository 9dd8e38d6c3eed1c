#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "paddle_lite/batching/split_parts.h"
#include "paddle_lite/data/reservoir.h"

namespace paddle_lite {

// Sets random samples aside, with the same share of each class. Samples that belong together form a
// unit, which stays on one side: the copies of a row, or the rows of a group. The choice depends on
// the order of the samples, and on neither the seed nor the spelling of their values.
class StratifiedSplit {
 public:
  // What it means that two samples have equal cells.
  enum class Match : uint8_t {
    kGroup,
    kCopy,
    // In a table of a few columns with a few values each, different observations are often equal.
    // New rows will be too, so such rows are not taken for copies.
    kCopyOrChance,
  };

  // `parts` has each sample's part so far, or is empty. Only training samples are set aside.
  StratifiedSplit(Match match, const Holdout& holdout, std::vector<Part>& parts);

  // Takes the next sample, as hashes of its cells and of its class. One without cells is unique.
  void Add(std::span<const uint64_t> cells, uint64_t stratum);
  // Returns false, and sets nothing aside, if too few rows are distinct for a validation split.
  bool Finish();

 private:
  struct Unit {
    uint64_t hash = 0;
    int64_t samples = 0;
    int32_t stratum = 0;  // The rarest class among its samples.
    Part part = Part::kTrain;
  };
  using Stratum = std::vector<Unit*>;

  int32_t CountStratum(uint64_t hash);
  bool AreMatchesByChance() const;
  bool HasTooFewDistinctRows() const;
  // Calls body(the sample's index, its unit) for each sample that has one.
  template <typename Body>
  void ForEachSample(const Body& body);
  void SeparateCopies();

  std::vector<Stratum> RarestStrataFirst();
  void ChooseValidationUnits(std::vector<Stratum> strata) const;
  void ChooseFoldUnits(std::vector<Stratum> strata) const;

  void StartDrawingLots(bool keeps_units);
  Part DrawLot(int64_t sample, uint64_t hash) const;

  Match match_;
  Holdout holdout_;
  std::vector<Part>& parts_;
  int64_t next_ = 0;
  std::vector<Unit> units_;
  std::vector<int32_t> unit_of_sample_;  // Of the training samples only.
  std::unordered_map<uint64_t, int32_t> unit_of_hash_;
  std::unordered_map<uint64_t, int32_t> stratum_of_hash_;
  std::vector<int64_t> stratum_sizes_;
  Reservoir<std::vector<uint64_t>> some_rows_;
  // With very many units, chance is even enough, and needs no memory for them.
  bool draws_lots_ = false;
  bool lots_keep_units_ = true;
};

}  // namespace paddle_lite
