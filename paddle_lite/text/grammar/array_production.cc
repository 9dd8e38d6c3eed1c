#include "paddle_lite/text/grammar/array_production.h"

#include <algorithm>

#include "paddle_lite/text/grammar/distinct_values.h"
#include "paddle_lite/text/grammar/state_table.h"

namespace paddle_lite::grammar {
namespace {

// A frame's `count` is the number of items so far, and its `place` that of the counted ones.
enum ArrayStep : uint8_t {
  kArrayStart,
  kAfterBracket,
  kBeforeItem,
  kInUniqueItem,
  kAfterItem,
  kAfterItemComma,
  kArrayClosed
};

}  // namespace

ArrayProduction::Room ArrayProduction::FindRoom(const Satisfiable& rules) const {
  Room room = {layout_.max_items,
               layout_.counted && rules[*layout_.counted] ? layout_.max_counted : 0,
               rules[layout_.rest]};
  const auto impossible =
      std::ranges::find_if(layout_.prefix, [&](RuleId item) { return !rules[item]; });
  if (impossible != layout_.prefix.end() || (!room.has_rest && !layout_.counted))
    room.items = std::min<size_t>(room.items, impossible - layout_.prefix.begin());
  return room;
}

bool ArrayProduction::CanFinish(const Room& room, uint64_t items, uint64_t counted) const {
  const uint64_t lacking = std::max<uint64_t>(counted, layout_.min_counted) - counted;
  const uint64_t fewest = std::max<uint64_t>(items + lacking, layout_.min_items);
  const bool only_counted = layout_.counted && !room.has_rest;
  return fewest <= room.items &&
         counted + (only_counted ? fewest - items : lacking) <= room.counted;
}

bool ArrayProduction::IsSatisfiable(const Satisfiable& rules) const {
  return CanFinish(FindRoom(rules), 0, 0);
}

void ArrayProduction::Prune(const Satisfiable& rules) { room_ = FindRoom(rules); }

void ArrayProduction::Verify(StateTable& table) const {
  if (!layout_.is_unique || layout_.min_items < 2) return;
  Require(HasDistinctValues(layout_.rest, layout_.min_items, table),
          "{}: uniqueItems cannot be enforced, since minItems is {} and fewer different items fit",
          layout_.place, layout_.min_items);
}

bool ArrayProduction::CanAdd(const Frame& frame, bool is_counted) const {
  if (!is_counted && !room_.has_rest && frame.count >= layout_.prefix.size()) return false;
  return CanFinish(room_, uint64_t{frame.count} + 1, uint64_t{frame.place} + (is_counted ? 1 : 0));
}

bool ArrayProduction::CanAddAny(Frame frame, StateTable& table) const {
  return (CanAdd(frame, false) || CanAdd(frame, true)) &&
         (!layout_.is_unique || BeginDistinctValue(layout_.rest, frame, table));
}

// Counting stops once it decides nothing, so that states repeat.
Frame ArrayProduction::AfterItem(Frame frame, bool is_counted) const {
  if (room_.items != kUnbounded ||
      frame.count < std::max<size_t>(layout_.min_items, layout_.prefix.size()))
    ++frame.count;
  if (is_counted && (room_.counted != kUnbounded || frame.place < layout_.min_counted))
    ++frame.place;
  return frame.At(kAfterItem);
}

void ArrayProduction::BeginItem(const Frame& frame, Moves& moves) const {
  if (CanAdd(frame, true)) moves.Call(*layout_.counted, AfterItem(frame, true));
  if (!CanAdd(frame, false)) return;
  if (!layout_.is_unique) {
    moves.Call(frame.count < layout_.prefix.size() ? layout_.prefix[frame.count] : layout_.rest,
               AfterItem(frame, false));
  } else if (Frame item = frame.At(kInUniqueItem);
             BeginDistinctValue(layout_.rest, item, moves.table())) {
    moves.Go(item);
  }
}

bool ArrayProduction::Expand(const Frame& frame, Moves& moves) const {
  switch (frame.step) {
    case kAfterBracket:
    case kAfterItemComma:
    case kBeforeItem:
      BeginItem(frame, moves);
      return frame.step != kBeforeItem;
    case kInUniqueItem:
      if (Frame after = frame; EndDistinctValue(after, moves.table()))
        moves.Go(AfterItem(after, false));
      return true;
    case kArrayClosed:
      moves.Return();
      return false;
    default:
      return true;
  }
}

bool ArrayProduction::Read(Frame& frame, uint8_t byte, StateTable& table) const {
  switch (frame.step) {
    case kArrayStart:
      frame.step = kAfterBracket;
      return byte == '[';
    case kInUniqueItem:
      return ReadDistinctValue(frame, byte, table);
    case kAfterItemComma:
      frame.step = kBeforeItem;
      return byte == ' ';
    default:
      break;
  }
  if (byte == ',' && frame.step == kAfterItem) {
    frame.step = kAfterItemComma;
    return CanAddAny(frame, table);
  }
  const bool is_complete = frame.count >= layout_.min_items && frame.place >= layout_.min_counted;
  frame = {frame.rule, kArrayClosed};
  return byte == ']' && is_complete;
}

Reach ArrayProduction::ReachIn(const Frame& frame, const CharSet& alphabet, uint32_t most,
                               const StateTable& table) const {
  return ReachInDistinctValue(frame, alphabet, most, table);
}

Frame ArrayProduction::Coarsen(const Frame& frame, uint32_t, uint32_t forgotten) const {
  return ForgetDistinctValues(frame, forgotten);
}

}  // namespace paddle_lite::grammar
