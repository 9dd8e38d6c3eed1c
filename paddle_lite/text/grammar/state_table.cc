#include "paddle_lite/text/grammar/state_table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

namespace paddle_lite::grammar {

// Follows all moves from some stacks, to those stacks that read a byte.
class StateTable::Closure : public Moves {
 public:
  explicit Closure(StateTable& table) : table_(table), scratch_(TakeScratch(table)) {}
  Closure(const Closure&) = delete;
  ~Closure() override { --table_.closure_depth_; }

  void Add(const Stack& stack) { scratch_.open.push_back(stack); }

  StateId Finish() {
    if (scratch_.open.empty()) return kDead;
    const uint64_t visit = ++table_.closure_count_;
    while (!scratch_.open.empty()) {
      const Stack stack = scratch_.open.back();
      scratch_.open.pop_back();
      const StackId id = table_.Push(stack);
      if (std::exchange(table_.visits_[id], visit) == visit) continue;
      below_ = stack.below;
      if (stack.top.rule == kEither) {
        ReturnTo(stack.top.place);
        ReturnTo(stack.below);
      } else if (table_.grammar_.productions[stack.top.rule]->Expand(stack.top, *this)) {
        scratch_.reading.push_back(id);
      }
    }
    table_.JoinEqualTops(scratch_.reading);
    Require(scratch_.reading.size() <= kMaxReadings,
            "the constraint is too ambiguous: the text so far can go on in over {} ways",
            kMaxReadings);
    return table_.MakeState(scratch_.reading, can_end_);
  }

  void Go(const Frame& frame) override { Add({frame, below_}); }
  void Call(RuleId rule, const Frame& afterwards) override {
    Add({{rule}, table_.Push({afterwards, below_})});
  }
  void Return() override { ReturnTo(below_); }
  StateTable& table() override { return table_; }

 private:
  void ReturnTo(StackId id) {
    if (id == kEmptyStack) {
      can_end_ = true;
    } else {
      Add(table_.StackOf(id));
    }
  }

  static Scratch& TakeScratch(StateTable& table) {
    constexpr size_t kMaxDepth = 32;
    Require(table.closure_depth_ < kMaxDepth,
            "arrays with uniqueItems may be nested less than {} deep", kMaxDepth);
    if (table.closure_depth_ == table.scratch_.size()) table.scratch_.emplace_back();
    Scratch& scratch = table.scratch_[table.closure_depth_++];
    scratch.open.clear();
    scratch.reading.clear();
    return scratch;
  }

  StateTable& table_;
  Scratch& scratch_;
  StackId below_ = kEmptyStack;  // What lies under the frame that is being expanded.
  bool can_end_ = false;
};

StateTable::StateTable(const Grammar& grammar)
    : grammar_(grammar),
      budget_("the constraint is too ambiguous: one token takes too many steps"),
      transitions_(256, kUnknown),
      visits_(1) {
  stacks_.Intern({});
  for (const uint32_t reserved : {0U, kHopefulMemory, kWaryMemory})
    memories_.Intern(std::array{reserved});
  std::vector<StackId> none;
  MakeState(none, /*can_end=*/false);
}

StateTable::StackId StateTable::Push(const Stack& stack) {
  budget_.Spend(20);
  std::array<uint32_t, sizeof(Stack) / 4> words;
  std::memcpy(words.data(), &stack, sizeof(Stack));
  const StackId id = stacks_.Intern(words);
  if (id == visits_.size()) visits_.push_back(0);
  return id;
}

StateTable::Stack StateTable::StackOf(StackId id) const {
  Stack stack;
  std::memcpy(static_cast<void*>(&stack), stacks_[id].data(), sizeof(Stack));
  return stack;
}

std::vector<StateTable::StackId> StateTable::StacksOf(StateId state) const {
  return {states_[state].begin(), states_[state].end() - 1};
}

void StateTable::JoinEqualTops(std::vector<StackId>& stacks) {
  std::ranges::sort(stacks, [&](StackId a, StackId b) {
    return std::ranges::lexicographical_compare(stacks_[a], stacks_[b]);
  });
  size_t kept = 0;
  for (size_t begin = 0, end = 0; begin < stacks.size(); begin = end) {
    auto [top, below] = StackOf(stacks[begin]);
    for (end = begin + 1; end < stacks.size() && StackOf(stacks[end]).top == top; ++end)
      below = Push({{.rule = kEither, .place = StackOf(stacks[end]).below}, below});
    stacks[kept++] = end == begin + 1 ? stacks[begin] : Push({top, below});
  }
  stacks.resize(kept);
}

StateId StateTable::MakeState(std::vector<StackId>& stacks, bool can_end) {
  std::ranges::sort(stacks);
  stacks.erase(std::unique(stacks.begin(), stacks.end()), stacks.end());
  stacks.push_back(can_end ? 1 : 0);
  const StateId state = states_.Intern(stacks);
  if (state == rows_.size()) {
    rows_.push_back(0);
    uses_.push_back(0);
  }
  return state;
}

StateId StateTable::Start(RuleId rule) {
  Closure closure(*this);
  closure.Add({{rule}, kEmptyStack});
  return closure.Finish();
}

StateId StateTable::FindNext(StateId state, uint8_t byte) {
  constexpr uint8_t kUsesWorthRow = 4;
  Closure closure(*this);
  const size_t count = states_[state].size() - 1;
  budget_.Spend(3 * count);
  for (size_t i = 0; i < count; ++i) {
    Stack stack = StackOf(states_[state][i]);
    if (grammar_.productions[stack.top.rule]->Read(stack.top, byte, *this)) closure.Add(stack);
  }
  const StateId next = closure.Finish();
  if (rows_[state] == 0 && ++uses_[state] >= kUsesWorthRow) {
    transitions_.resize(transitions_.size() + 256, kUnknown);
    rows_[state] = transitions_.size() - 256;
  }
  if (rows_[state] != 0) transitions_[rows_[state] + byte] = next;
  return next;
}

Reach StateTable::ReachIn(StateId state, const CharSet& alphabet, uint32_t most) const {
  Reach all = {.is_exact = true};
  for (const StackId id : states_[state].first(states_[state].size() - 1)) {
    const Frame top = StackOf(id).top;
    const Reach reach = grammar_.productions[top.rule]->ReachIn(top, alphabet, most, *this);
    all = {std::max(all.length, reach.length), all.is_exact && reach.is_exact};
    if (all.length >= most) return {most};
  }
  return all;
}

StateId StateTable::Coarsen(StateId state, uint32_t bytes, uint32_t forgotten) {
  std::vector<StackId> stacks = StacksOf(state);
  for (StackId& id : stacks) {
    const auto [top, below] = StackOf(id);
    const Frame coarse = grammar_.productions[top.rule]->Coarsen(top, bytes, forgotten);
    if (coarse != top) id = Push({coarse, below});
  }
  return MakeState(stacks, CanEnd(state));
}

bool StateTable::HasFrame(StateId state, bool (*test)(const Frame&)) const {
  return std::any_of(states_[state].begin(), states_[state].end() - 1,
                     [&](StackId id) { return test(StackOf(id).top); });
}

uint32_t StateTable::Remember(uint32_t memory, uint8_t byte) {
  if (IsForgotten(memory)) return memory;
  return memories_.Intern(std::array<uint32_t, 2>{memory, byte});
}

const std::string& StateTable::Recall(uint32_t memory) {
  if (std::exchange(recalled_memory_, memory) == memory) return recalled_;
  recalled_.clear();
  for (; memory != 0; memory = memories_[memory][0])
    recalled_ += static_cast<char>(memories_[memory][1]);
  std::ranges::reverse(recalled_);
  return recalled_;
}

StateId StateTable::CopyFrom(StateTable& other, StateId state) {
  std::vector<StackId> stacks = other.StacksOf(state);
  std::map<StackId, StackId> copies;
  for (std::vector<StackId> open = stacks; !open.empty();) {
    const StackId id = open.back();
    open.pop_back();
    if (!copies.emplace(id, kEmptyStack).second || id == kEmptyStack) continue;
    const auto [top, below] = other.StackOf(id);
    open.push_back(below);
    if (top.rule == kEither) open.push_back(top.place);
  }
  // A stack has a higher number than those that it refers to.
  for (auto& [id, copy] : copies) {
    if (id == kEmptyStack) continue;
    auto [top, below] = other.StackOf(id);
    if (top.rule == kEither) top.place = copies.at(top.place);
    if (top.inner != kDead) top.inner = CopyFrom(other, top.inner);
    for (const char byte : other.Recall(std::exchange(top.memory, 0)))
      top.memory = Remember(top.memory, byte);
    copy = Push({top, copies.at(below)});
  }
  for (StackId& id : stacks) id = copies.at(id);
  return MakeState(stacks, other.CanEnd(state));
}

size_t StateTable::bytes() const {
  return stacks_.bytes() + states_.bytes() + memories_.bytes() + 8 * visits_.size() +
         5 * rows_.size() + 4 * transitions_.size();
}

}  // namespace paddle_lite::grammar
