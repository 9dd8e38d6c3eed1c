#include "paddle_lite/text/grammar/basic_productions.h"

#include <algorithm>

namespace paddle_lite::grammar {

LiteralsProduction::LiteralsProduction(std::vector<std::string> texts) : texts_(std::move(texts)) {
  std::ranges::sort(texts_);
  texts_.erase(std::unique(texts_.begin(), texts_.end()), texts_.end());
}

// `step` bytes have been read. They rule out the first `place` texts, and the last `count`.
bool LiteralsProduction::Expand(const Frame& frame, Moves& moves) const {
  if (texts_[frame.place].size() > frame.step) return true;
  moves.Return();
  return frame.place + 1 + frame.count < texts_.size();
}

bool LiteralsProduction::Read(Frame& frame, uint8_t byte, StateTable&) const {
  const auto next_byte = [&](const std::string& text) {
    return text.size() > frame.step ? text[frame.step] & 0xFF : -1;
  };
  const auto left = std::ranges::equal_range(texts_.begin() + frame.place,
                                             texts_.end() - frame.count, int{byte}, {}, next_byte);
  ++frame.step;
  frame.place = left.begin() - texts_.begin();
  frame.count = texts_.end() - left.end();
  return !left.empty();
}

bool SequenceProduction::IsSatisfiable(const Satisfiable& rules) const {
  return std::ranges::all_of(parts_, [&](RuleId part) { return rules[part]; });
}

bool SequenceProduction::Expand(const Frame& frame, Moves& moves) const {
  frame.step < parts_.size() ? moves.Call(parts_[frame.step], frame.At(frame.step + 1))
                             : moves.Return();
  return false;
}

bool ChoiceProduction::IsSatisfiable(const Satisfiable& rules) const {
  return std::ranges::any_of(choices_, [&](RuleId choice) { return rules[choice]; });
}

void ChoiceProduction::Prune(const Satisfiable& rules) {
  std::erase_if(choices_, [&](RuleId choice) { return !rules[choice]; });
}

bool ChoiceProduction::Expand(const Frame&, Moves& moves) const {
  for (const RuleId choice : choices_) moves.Go({choice});
  return false;
}

bool RepeatProduction::Expand(const Frame& frame, Moves& moves) const {
  if (can_repeat_) moves.Call(rule_, frame);
  moves.Return();
  return false;
}

}  // namespace paddle_lite::grammar
