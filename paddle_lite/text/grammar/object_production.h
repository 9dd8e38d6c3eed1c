#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/text/grammar/production.h"

namespace paddle_lite::grammar {

struct ObjectLayout {
  struct Member {
    RuleId key;
    RuleId value;
    bool is_required = false;
  };

  // Each of these comes at most once, and they come in this order.
  std::vector<Member> declared;
  // Any number of these follow. No two members' rules share a key. If min_members is above 1, the
  // keys' rules are canonical.
  std::vector<Member> extra;
  uint32_t min_members = 0;
  uint32_t max_members = kUnbounded;
  std::string place;  // For errors.
};

class ObjectProduction : public Production {
 public:
  explicit ObjectProduction(ObjectLayout layout) : layout_(std::move(layout)) {}

  bool IsSatisfiable(const Satisfiable& rules) const override;
  void Prune(const Satisfiable& rules) override;
  void Verify(StateTable& table) const override;
  bool Expand(const Frame& frame, Moves& moves) const override;
  bool Read(Frame& frame, uint8_t byte, StateTable& table) const override;
  Reach ReachIn(const Frame& frame, const CharSet& alphabet, uint32_t most,
                const StateTable& table) const override;
  Frame Coarsen(const Frame& frame, uint32_t bytes, uint32_t forgotten) const override;

 private:
  // Whether an object of `count` members can be completed from the declared member `next` on.
  bool CanFinish(size_t next, uint64_t count) const;
  void BeginKey(const Frame& frame, Moves& moves) const;
  void BeginValue(Frame frame, Moves& moves) const;

  ObjectLayout layout_;
  std::vector<uint32_t> required_from_;  // How many declared members from each on are required.
};

}  // namespace paddle_lite::grammar
