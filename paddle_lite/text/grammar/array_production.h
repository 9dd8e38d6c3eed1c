#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/text/grammar/production.h"

namespace paddle_lite::grammar {

// An array has at most one of a prefix, unique items and counted items.
struct ArrayLayout {
  std::vector<RuleId> prefix;  // The first items.
  RuleId rest = 0;             // The others. It is canonical if they are unique.
  uint32_t min_items = 0;
  uint32_t max_items = kUnbounded;
  bool is_unique = false;
  // For `contains`: items that may come in place of `rest`, and how many of them must.
  std::optional<RuleId> counted;
  uint32_t min_counted = 0;
  uint32_t max_counted = kUnbounded;
  std::string place;  // For errors.
};

class ArrayProduction : public Production {
 public:
  explicit ArrayProduction(ArrayLayout layout) : layout_(std::move(layout)) {}

  bool IsSatisfiable(const Satisfiable& rules) const override;
  void Prune(const Satisfiable& rules) override;
  void Verify(StateTable& table) const override;
  bool Expand(const Frame& frame, Moves& moves) const override;
  bool Read(Frame& frame, uint8_t byte, StateTable& table) const override;
  Reach ReachIn(const Frame& frame, const CharSet& alphabet, uint32_t most,
                const StateTable& table) const override;
  Frame Coarsen(const Frame& frame, uint32_t bytes, uint32_t forgotten) const override;

 private:
  // How many items there is room for, given which rules are satisfiable.
  struct Room {
    uint32_t items = 0;
    uint32_t counted = 0;
    bool has_rest = false;
  };

  Room FindRoom(const Satisfiable& rules) const;
  bool CanFinish(const Room& room, uint64_t items, uint64_t counted) const;
  bool CanAdd(const Frame& frame, bool is_counted) const;
  bool CanAddAny(Frame frame, StateTable& table) const;
  Frame AfterItem(Frame frame, bool is_counted) const;
  void BeginItem(const Frame& frame, Moves& moves) const;

  ArrayLayout layout_;
  Room room_;
};

}  // namespace paddle_lite::grammar
