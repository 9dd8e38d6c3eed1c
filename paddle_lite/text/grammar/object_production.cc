#include "paddle_lite/text/grammar/object_production.h"

#include <algorithm>

#include "paddle_lite/text/grammar/distinct_values.h"
#include "paddle_lite/text/grammar/state_table.h"

namespace paddle_lite::grammar {
namespace {

// A frame's `count` is the number of members so far. Within a member, its `place` is that member's
// number, with the extra ones after the declared. Between members it is the next declared one's.
enum ObjectStep : uint8_t {
  kObjectStart,
  kAfterBrace,
  kBeforeKey,
  kInDistinctKey,
  kAfterKey,
  kAfterColon,
  kBeforeValue,
  kAfterValue,
  kAfterMemberComma,
  kObjectClosed
};

bool IsPossibleMember(const ObjectLayout::Member& member, const Satisfiable& rules) {
  return rules[member.key] && rules[member.value];
}

}  // namespace

bool ObjectProduction::IsSatisfiable(const Satisfiable& rules) const {
  uint32_t required = 0;
  uint32_t possible = 0;
  for (const ObjectLayout::Member& member : layout_.declared) {
    if (IsPossibleMember(member, rules)) {
      ++possible;
      required += member.is_required ? 1 : 0;
    } else if (member.is_required) {
      return false;
    }
  }
  for (const ObjectLayout::Member& member : layout_.extra) {
    if (IsPossibleMember(member, rules)) possible = kUnbounded;
  }
  return std::max(required, layout_.min_members) <= std::min(possible, layout_.max_members);
}

void ObjectProduction::Prune(const Satisfiable& rules) {
  const auto is_impossible = [&](const ObjectLayout::Member& member) {
    return !IsPossibleMember(member, rules);
  };
  std::erase_if(layout_.declared, is_impossible);
  std::erase_if(layout_.extra, is_impossible);
  required_from_.assign(layout_.declared.size() + 1, 0);
  for (size_t i = layout_.declared.size(); i-- > 0;)
    required_from_[i] = required_from_[i + 1] + (layout_.declared[i].is_required ? 1 : 0);
}

void ObjectProduction::Verify(StateTable& table) const {
  if (layout_.min_members < 2 || layout_.extra.empty()) return;
  const auto has_enough_keys = [&](const ObjectLayout::Member& member) {
    return HasDistinctValues(member.key, layout_.min_members, table);
  };
  Require(std::ranges::any_of(layout_.extra, has_enough_keys),
          "{}: minProperties cannot be enforced, since it is {} and fewer further names fit",
          layout_.place, layout_.min_members);
}

bool ObjectProduction::CanFinish(size_t next, uint64_t count) const {
  return count + required_from_[next] <= layout_.max_members &&
         (!layout_.extra.empty() || count + layout_.declared.size() - next >= layout_.min_members);
}

void ObjectProduction::BeginKey(const Frame& frame, Moves& moves) const {
  const uint64_t count = uint64_t{frame.count} + 1;
  Frame key = frame.At(kAfterKey);
  for (; key.place < layout_.declared.size(); ++key.place) {
    if (CanFinish(key.place + 1, count)) moves.Call(layout_.declared[key.place].key, key);
    if (layout_.declared[key.place].is_required) return;
  }
  if (count > layout_.max_members) return;
  // A repeated key does no harm, unless it would count towards minProperties.
  const bool must_differ = layout_.min_members > 1 && count <= layout_.min_members;
  for (const ObjectLayout::Member& member : layout_.extra) {
    if (!must_differ) {
      moves.Call(member.key, key);
    } else if (Frame distinct = key.At(kInDistinctKey);
               BeginDistinctValue(member.key, distinct, moves.table())) {
      moves.Go(distinct);
    }
    ++key.place;
  }
}

void ObjectProduction::BeginValue(Frame frame, Moves& moves) const {
  const uint32_t declared = layout_.declared.size();
  const RuleId value = frame.place < declared ? layout_.declared[frame.place].value
                                              : layout_.extra[frame.place - declared].value;
  frame.place = std::min(frame.place + 1, declared);
  // Counting stops once it decides nothing, so that states repeat.
  if (frame.count < layout_.min_members || layout_.max_members != kUnbounded) ++frame.count;
  if (frame.count >= layout_.min_members) frame.memory = 0;
  moves.Call(value, frame.At(kAfterValue));
}

bool ObjectProduction::Expand(const Frame& frame, Moves& moves) const {
  switch (frame.step) {
    case kAfterBrace:
    case kAfterMemberComma:
    case kBeforeKey:
      BeginKey(frame, moves);
      return frame.step != kBeforeKey;
    case kInDistinctKey:
      if (Frame after = frame.At(kAfterKey); EndDistinctValue(after, moves.table()))
        moves.Go(after);
      return true;
    case kAfterColon:
    case kBeforeValue:
      BeginValue(frame, moves);
      return frame.step != kBeforeValue;
    case kObjectClosed:
      moves.Return();
      return false;
    default:
      return true;
  }
}

bool ObjectProduction::Read(Frame& frame, uint8_t byte, StateTable& table) const {
  const auto expect = [&](uint8_t expected, ObjectStep next) {
    frame.step = next;
    return byte == expected;
  };
  switch (frame.step) {
    case kObjectStart:
      return expect('{', kAfterBrace);
    case kInDistinctKey:
      return ReadDistinctValue(frame, byte, table);
    case kAfterKey:
      return expect(':', kAfterColon);
    case kAfterColon:
      return expect(' ', kBeforeValue);
    case kAfterMemberComma:
      return expect(' ', kBeforeKey);
    default:
      break;
  }
  if (byte == ',' && frame.step == kAfterValue) {
    frame.step = kAfterMemberComma;
    return frame.count < layout_.max_members &&
           (frame.place < layout_.declared.size() || !layout_.extra.empty());
  }
  const bool is_complete = required_from_[frame.place] == 0 && frame.count >= layout_.min_members;
  frame = {frame.rule, kObjectClosed};
  return byte == '}' && is_complete;
}

Reach ObjectProduction::ReachIn(const Frame& frame, const CharSet& alphabet, uint32_t most,
                                const StateTable& table) const {
  return ReachInDistinctValue(frame, alphabet, most, table);
}

Frame ObjectProduction::Coarsen(const Frame& frame, uint32_t, uint32_t forgotten) const {
  return ForgetDistinctValues(frame, forgotten);
}

}  // namespace paddle_lite::grammar
