#include "paddle_lite/text/grammar/distinct_values.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/text/grammar/state_table.h"

namespace paddle_lite::grammar {
namespace {

// A frame's `detail` is one of the first three, plus kIsNew once no earlier value starts like this
// one.
enum LexicalPlace : uint8_t { kOutsideString, kInsideString, kInsideEscape, kIsNew = 4 };

// It ends each value in a frame's memory. No value has it.
constexpr char kValueEnd = '\n';

uint32_t PlaceAfter(uint32_t place, int byte) {
  if (place == kInsideEscape) return kInsideString;
  if (place == kInsideString && byte == '\\') return kInsideEscape;
  return byte == '"' ? kInsideString - place : place;
}

bool IsOptionalSpace(uint32_t place, int byte) { return place == kOutsideString && byte == ' '; }

// How the earlier values go on that start like the current one, in order. They are copies, since
// the table may recall something else while they are in use.
std::vector<std::string> RivalsIn(std::string_view memory) {
  const std::string_view current = memory.substr(memory.rfind(kValueEnd) + 1);
  std::vector<std::string> rivals;
  for (size_t at = 0, end = 0; at + current.size() < memory.size(); at = end + 1) {
    end = memory.find(kValueEnd, at);
    const std::string_view value = memory.substr(at, end - at);
    if (value.starts_with(current)) rivals.emplace_back(value.substr(current.size()));
  }
  std::ranges::sort(rivals);
  return rivals;
}

// Searches along the rivals for a byte that the rule allows and that none of them has.
bool CanBecomeNew(Frame& frame, StateTable& table) {
  struct Branch {
    StateId state;
    uint32_t place;
    size_t begin, end;  // The rivals that come this way.
    size_t depth;
  };
  const std::string& memory = table.Recall(frame.memory);
  table.budget().Spend(memory.size() / 4);
  const std::vector<std::string> rivals = RivalsIn(memory);
  if (rivals.empty()) {
    frame.detail |= kIsNew;
    return true;
  }
  for (std::vector<Branch> open = {{frame.inner, frame.detail, 0, rivals.size(), 0}};
       !open.empty();) {
    auto [state, place, rival, end, depth] = open.back();
    open.pop_back();
    table.budget().Spend(100);
    if (rivals[rival].size() == depth) {
      ++rival;
    } else if (table.CanEnd(state)) {
      return true;
    }
    for (int byte = ' '; byte < 256; ++byte) {
      const size_t begin = rival;
      while (rival < end && (rivals[rival][depth] & 0xFF) == byte) ++rival;
      const StateId next =
          IsOptionalSpace(place, byte) ? StateTable::kDead : table.Next(state, byte);
      if (next == StateTable::kDead) continue;
      if (begin == rival) return true;
      open.push_back({next, PlaceAfter(place, byte), begin, rival, depth + 1});
    }
  }
  return false;
}

}  // namespace

bool BeginDistinctValue(RuleId rule, Frame& frame, StateTable& table) {
  frame.inner = table.Start(rule);
  frame.detail = IsForgotten(frame.memory) ? kIsNew : kOutsideString;
  return IsForgotten(frame.memory) ? frame.memory == kHopefulMemory : CanBecomeNew(frame, table);
}

bool ReadDistinctValue(Frame& frame, uint8_t byte, StateTable& table) {
  frame.inner = table.Next(frame.inner, byte);
  if (frame.inner == StateTable::kDead) return false;
  const uint32_t is_new = frame.detail & kIsNew;
  const uint32_t place = frame.detail - is_new;
  if (IsOptionalSpace(place, byte)) return true;
  frame.detail = is_new + PlaceAfter(place, byte);
  frame.memory = table.Remember(frame.memory, byte);
  return is_new != 0 || CanBecomeNew(frame, table);
}

bool EndDistinctValue(Frame& frame, StateTable& table) {
  if (!table.CanEnd(frame.inner)) return false;
  if ((frame.detail & kIsNew) == 0 && RivalsIn(table.Recall(frame.memory)).at(0).empty())
    return false;
  frame.memory = table.Remember(frame.memory, kValueEnd);
  frame.inner = StateTable::kDead;
  frame.detail = 0;
  return true;
}

bool MayRepeatValue(const Frame& frame) {
  return frame.inner != StateTable::kDead && (frame.detail & kIsNew) == 0;
}

Reach ReachInDistinctValue(const Frame& frame, const CharSet& alphabet, uint32_t most,
                           const StateTable& table) {
  if (frame.inner == StateTable::kDead || MayRepeatValue(frame)) return {};
  return table.ReachIn(frame.inner, alphabet, most);
}

Frame ForgetDistinctValues(Frame frame, uint32_t forgotten) {
  if (frame.inner == StateTable::kDead) return frame;
  frame.detail |= kIsNew;
  frame.memory = forgotten;
  return frame;
}

// No prefix is a dead end, so there are at least as many values as prefixes of one length.
bool HasDistinctValues(RuleId rule, uint32_t count, StateTable& table) {
  using Prefixes = std::map<std::pair<StateId, uint32_t>, uint64_t>;
  uint64_t values = 0;
  for (Prefixes prefixes = {{{table.Start(rule), kOutsideString}, 1}}; !prefixes.empty();) {
    Prefixes longer;
    uint64_t open = 0;
    for (const auto& [key, ways] : prefixes) {
      const auto [state, place] = key;
      table.budget().Spend(500);
      if (table.CanEnd(state)) values += ways;
      for (int byte = ' '; byte < 256; ++byte) {
        const StateId next =
            IsOptionalSpace(place, byte) ? StateTable::kDead : table.Next(state, byte);
        if (next == StateTable::kDead) continue;
        longer[{next, PlaceAfter(place, byte)}] += ways;
        open += ways;
      }
    }
    if (values + open >= count) return true;
    prefixes = std::move(longer);
  }
  return false;
}

}  // namespace paddle_lite::grammar
