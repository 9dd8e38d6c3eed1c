// A grammar is a list of productions. Each is a small state machine, which reads bytes and may call
// others. A stack of their frames is one reading of the text so far.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "paddle_lite/text/grammar/budget.h"
#include "paddle_lite/text/grammar/char_set.h"

namespace paddle_lite::grammar {

class StateTable;

using RuleId = uint32_t;
using StateId = uint32_t;

// These memories stand for bytes that have been forgotten. A hopeful frame then allows whatever any
// bytes would, and a wary one starts nothing that depends on them.
inline constexpr uint32_t kHopefulMemory = 1;
inline constexpr uint32_t kWaryMemory = 2;

inline bool IsForgotten(uint32_t memory) {
  return memory == kHopefulMemory || memory == kWaryMemory;
}

// Where a production stands. It starts with zeros, and gives most fields a meaning of its own.
struct Frame {
  RuleId rule = 0;
  uint32_t step = 0;
  uint32_t place = 0;
  uint32_t count = 0;
  uint32_t detail = 0;
  StateId inner = 0;    // A state of the StateTable.
  uint32_t memory = 0;  // Bytes that the StateTable remembers.

  Frame At(uint32_t next_step) const {
    Frame moved = *this;
    moved.step = next_step;
    return moved;
  }
  bool operator==(const Frame&) const = default;
};

// The ways on from a frame that read no byte.
class Moves {
 public:
  virtual ~Moves() = default;

  // Replaces the frame, with one of the same production or of another.
  virtual void Go(const Frame& frame) = 0;
  virtual void Call(RuleId rule, const Frame& afterwards) = 0;
  virtual void Return() = 0;
  virtual StateTable& table() = 0;
};

// How much text of some alphabet a frame is sure to read.
struct Reach {
  uint32_t length = 0;    // It reads any text of at most so many characters.
  bool is_exact = false;  // Whether it reads no longer one.
};

// By rule: whether any text fits it.
using Satisfiable = std::vector<bool>;

// A production must never read a byte, or make a move, after which it cannot finish.
class Production {
 public:
  virtual ~Production() = default;

  // Whether a text fits, given the rules that are so far known to have one.
  virtual bool IsSatisfiable(const Satisfiable& rules) const = 0;
  // Drops the options that no text fits. This is called once, before any text is read.
  virtual void Prune(const Satisfiable& /*rules*/) {}
  // Throws if, after pruning, the production could still run into a dead end.
  virtual void Verify(StateTable& /*table*/) const {}

  // Makes the frame's moves, and returns whether the frame can also read a byte.
  virtual bool Expand(const Frame& frame, Moves& moves) const = 0;
  // Advances the frame. If it returns false, the byte is not allowed and the frame is spoilt.
  virtual bool Read(Frame& /*frame*/, uint8_t /*byte*/, StateTable& /*table*/) const {
    return false;
  }

  // The next two only make masks faster. The alphabet has nothing that JSON would escape, and no
  // length above `most` is of interest.
  virtual Reach ReachIn(const Frame& /*frame*/, const CharSet& /*alphabet*/, uint32_t /*most*/,
                        const StateTable& /*table*/) const {
    return {};
  }
  // A frame that is likelier to have been seen. It reads the same texts of up to `bytes` bytes,
  // unless its memory has become `forgotten`.
  virtual Frame Coarsen(const Frame& frame, uint32_t /*bytes*/, uint32_t /*forgotten*/) const {
    return frame;
  }
};

class Grammar {
 public:
  template <typename Kind, typename... Args>
  RuleId Add(Args&&... args) {
    productions.push_back(std::make_unique<Kind>(std::forward<Args>(args)...));
    return productions.size() - 1;
  }

  std::vector<std::unique_ptr<Production>> productions;
  RuleId start = 0;
};

}  // namespace paddle_lite::grammar
