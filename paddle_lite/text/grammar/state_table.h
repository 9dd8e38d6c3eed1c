#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "paddle_lite/text/grammar/interner.h"
#include "paddle_lite/text/grammar/production.h"

namespace paddle_lite::grammar {

// A deterministic automaton over bytes for a grammar, which is built only as far as texts go. A
// state is the set of all stacks of frames that the text so far can have led to. Stacks with the
// same top are joined, as in a GLL parser, so that ambiguity at each level does not multiply them.
class StateTable {
 public:
  static constexpr StateId kDead = 0;
  static constexpr size_t kMaxReadings = 10'000;

  // The grammar must outlive this.
  explicit StateTable(const Grammar& grammar);

  // The state before a text of a satisfiable rule.
  StateId Start(RuleId rule);
  StateId Next(StateId state, uint8_t byte) {
    const StateId known = transitions_[rows_[state] + byte];
    return known != kUnknown ? known : FindNext(state, byte);
  }
  bool CanEnd(StateId state) const { return states_[state].back() != 0; }

  // As Production has these, for all of a state's stacks together.
  Reach ReachIn(StateId state, const CharSet& alphabet, uint32_t most) const;
  StateId Coarsen(StateId state, uint32_t bytes, uint32_t forgotten);
  // Whether the top of one of the state's stacks passes the test.
  bool HasFrame(StateId state, bool (*test)(const Frame&)) const;

  // A Frame's memory is a number that stands for some bytes; 0 stands for none.
  uint32_t Remember(uint32_t memory, uint8_t byte);
  // The result is valid until the next call.
  const std::string& Recall(uint32_t memory);

  // Gives a state of another table for the same grammar its number in this one.
  StateId CopyFrom(StateTable& other, StateId state);

  // It limits the work of building states, until it is refilled.
  Budget& budget() { return budget_; }
  size_t bytes() const;

 private:
  using StackId = uint32_t;
  class Closure;

  static constexpr StateId kUnknown = UINT32_MAX;
  static constexpr StackId kEmptyStack = 0;

  // A frame with this rule stands for two stacks: the one in its `place`, and the one below it.
  static constexpr RuleId kEither = UINT32_MAX;

  struct Stack {
    Frame top;
    StackId below;
  };
  struct Scratch {
    std::vector<Stack> open;
    std::vector<StackId> reading;
  };

  StackId Push(const Stack& stack);
  Stack StackOf(StackId id) const;
  std::vector<StackId> StacksOf(StateId state) const;
  void JoinEqualTops(std::vector<StackId>& stacks);
  // This sorts `stacks`, and appends to it.
  StateId MakeState(std::vector<StackId>& stacks, bool can_end);
  StateId FindNext(StateId state, uint8_t byte);

  const Grammar& grammar_;
  Budget budget_;
  Interner stacks_;
  Interner states_;    // A state's stacks, and then whether the text can end.
  Interner memories_;  // A shorter memory, and the byte after it.
  // By state, where its 256 transitions start. A state that has hardly been used has the first row,
  // in which all are unknown.
  std::vector<uint32_t> rows_;
  std::vector<uint8_t> uses_;
  std::vector<StateId> transitions_;

  std::vector<uint64_t> visits_;  // By stack, the latest closure to have reached it.
  uint64_t closure_count_ = 0;
  std::deque<Scratch> scratch_;  // Closures nest, since a frame can have an inner state.
  size_t closure_depth_ = 0;
  uint32_t recalled_memory_ = 0;
  std::string recalled_;
};

}  // namespace paddle_lite::grammar
