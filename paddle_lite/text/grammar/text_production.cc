#include "paddle_lite/text/grammar/text_production.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <utility>

namespace paddle_lite::grammar {
namespace {

// A frame's `place` is the automaton's state, and its `count` the characters so far. `detail` has
// the bits of a character that is partly read.
enum TextStep : uint8_t {
  kTextStart,
  kBetweenCharacters,
  kTextClosed,
  kAfterBackslash,
  kSkippingUtf8,  // The character has been taken already. `detail` of its bytes are missing.
  kBeforeSecondBackslash,
  kBeforeSecondU,
  kInCodeUnits = 16,  // Plus the number of hexadecimal digits so far, up to 7 in a surrogate pair.
  kInUtf8 = 32,       // Plus four times the character's bytes, plus the number that are missing.
};

// The numbers that start with `bits` and have so many more.
CharRange RangeOfPrefix(uint32_t bits, uint32_t missing_bits) {
  return {bits << missing_bits, ((bits + 1) << missing_bits) - 1};
}

CharRange Overlap(CharRange a, CharRange b) {
  return {std::max(a.first, b.first), std::min(a.last, b.last)};
}

}  // namespace

TextProduction::TextProduction(SharedDfa texts, uint32_t min_length, uint32_t max_length,
                               Quoting quoting, Budget& budget)
    : dfa_(std::move(texts)),
      min_length_(min_length),
      max_length_(max_length),
      quoting_(quoting),
      escapes_freely_(quoting == Quoting::kJson && dfa_ == DfaOfAllTexts()) {
  if (quoting == Quoting::kCanonicalJson) {
    const CharSet without_short_escape({{0, 7}, {'\v', '\v'}, {0xE, 0x1F}});
    dfa_ = Intersect(dfa_, DfaOfAlphabet(without_short_escape.Complement()), budget);
  }
  FindDetours(budget);
}

void TextProduction::FindDetours(Budget& budget) {
  budget.Spend(50 + 4 * dfa_->edge_count());
  detours_.push_back(dfa_->Distances());
  for (const uint32_t distance : detours_[0]) longest_way_ = std::max(longest_way_, distance);
  while (detours_.size() <= min_length_) {
    budget.Spend(30 + dfa_->size() + dfa_->edge_count());
    std::vector<uint32_t> row(dfa_->size(), kUnbounded);
    for (uint32_t state = 0; state < row.size(); ++state) {
      for (const CharDfa::Edge& edge : dfa_->EdgesOf(state))
        row[state] = std::min(row[state], detours_.back()[edge.target]);
    }
    if (row == detours_.back()) break;
    detours_.push_back(std::move(row));
  }
}

bool TextProduction::CanFinish(uint32_t state, uint64_t count) const {
  const uint64_t lacking = count < min_length_ ? min_length_ - count : 0;
  const uint32_t detour = detours_[std::min<size_t>(lacking, detours_.size() - 1)][state];
  return detour != kUnbounded &&
         (max_length_ == kUnbounded || count + lacking + detour <= max_length_);
}

bool TextProduction::IsSatisfiable(const Satisfiable&) const {
  return dfa_->size() > 0 && CanFinish(0, 0);
}

bool TextProduction::IsComplete(const Frame& frame) const {
  return dfa_->accepts(frame.place) && frame.count >= min_length_;
}

bool TextProduction::Allows(const Frame& frame, CharRange range) const {
  return range.first <= range.last &&
         std::ranges::any_of(dfa_->EdgesOf(frame.place, range), [&](const CharDfa::Edge& edge) {
           return CanFinish(edge.target, uint64_t{frame.count} + 1);
         });
}

bool TextProduction::TakeCharacter(Frame& frame, char32_t code) const {
  const auto edges = dfa_->EdgesOf(frame.place, {code, code});
  if (edges.empty() || !CanFinish(edges[0].target, uint64_t{frame.count} + 1)) return false;
  frame.step = kBetweenCharacters;
  frame.place = edges[0].target;
  frame.detail = 0;
  // Counting stops once it decides nothing, so that states repeat.
  if (frame.count < min_length_ || max_length_ != kUnbounded) ++frame.count;
  return true;
}

bool TextProduction::Expand(const Frame& frame, Moves& moves) const {
  const bool is_quoted = quoting_ != Quoting::kNone;
  if (frame.step == kTextStart && !is_quoted) {
    moves.Go(frame.At(kBetweenCharacters));
    return false;
  }
  if (is_quoted ? frame.step == kTextClosed : frame.step == kBetweenCharacters && IsComplete(frame))
    moves.Return();
  return frame.step != kTextClosed;
}

bool TextProduction::Read(Frame& frame, uint8_t byte, StateTable&) const {
  const bool is_continuation = (byte & 0xC0) == 0x80;
  switch (frame.step) {
    case kTextStart:
      frame.step = kBetweenCharacters;
      return byte == '"';
    case kBetweenCharacters:
      return ReadFirstByte(frame, byte);
    case kAfterBackslash:
      return ReadEscape(frame, byte);
    case kSkippingUtf8:
      if (--frame.detail == 0) frame.step = kBetweenCharacters;
      return is_continuation;
    case kBeforeSecondBackslash:
      frame.step = kBeforeSecondU;
      return byte == '\\';
    case kBeforeSecondU:
      frame.step = kInCodeUnits + 4;
      return byte == 'u';
    default:
      break;
  }
  if (frame.step >= kInUtf8) {
    const uint32_t sizes = frame.step - kInUtf8;
    return is_continuation &&
           ContinueUtf8(frame, frame.detail << 6 | (byte & 0x3F), sizes / 4, sizes % 4 - 1);
  }
  const auto letter = static_cast<char>(byte);
  uint32_t digit = 0;
  return std::from_chars(&letter, &letter + 1, digit, 16).ec == std::errc() &&
         ContinueCodeUnits(frame, frame.detail << 4 | digit, frame.step - kInCodeUnits + 1);
}

bool TextProduction::ReadFirstByte(Frame& frame, uint8_t byte) const {
  if (byte >= 0x80) {
    const uint32_t length = byte < 0xE0 ? 2 : (byte < 0xF0 ? 3 : 4);
    return byte >= 0xC0 && byte < 0xF8 &&
           ContinueUtf8(frame, byte & (0x7F >> length), length, length - 1);
  }
  if (quoting_ == Quoting::kNone) return TakeCharacter(frame, byte);
  if (byte == '"') {
    const bool is_complete = IsComplete(frame);
    frame = {frame.rule, kTextClosed};
    return is_complete;
  }
  if (byte != '\\') return byte >= ' ' && TakeCharacter(frame, byte);
  frame.step = kAfterBackslash;
  return std::ranges::any_of(std::string_view("u\"\\bfnrt"), [&](char letter) {
    Frame trial = frame;
    return ReadEscape(trial, letter);
  });
}

bool TextProduction::ContinueUtf8(Frame& frame, uint32_t bits, uint32_t length,
                                  uint32_t missing) const {
  static constexpr std::array<CharRange, 3> kCodesByLength = {
      {{0x80, 0x7FF}, {0x800, 0xFFFF}, {0x10000, kLastCharacter}}};
  const CharRange spelled = RangeOfPrefix(bits, 6 * missing);
  const CharRange range = Overlap(spelled, kCodesByLength[length - 2]);
  if (!Allows(frame, range)) return false;
  const CharDfa::Edge& edge = dfa_->EdgesOf(frame.place, range)[0];
  if (range != spelled || edge.first > range.first || edge.last < range.last) {
    frame.step = kInUtf8 + 4 * length + missing;
    frame.detail = bits;
    return true;
  }
  // Whichever character this becomes, it leads to the same state.
  TakeCharacter(frame, range.first);
  frame.detail = missing;
  if (missing > 0) frame.step = kSkippingUtf8;
  return true;
}

bool TextProduction::ReadEscape(Frame& frame, uint8_t byte) const {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (byte == 'u') return quoting_ == Quoting::kJson && ContinueCodeUnits(frame, 0, 0);
  const size_t place = kLetters.find(static_cast<char>(byte));
  return place != std::string_view::npos && (byte != '/' || escapes_freely_) &&
         TakeCharacter(frame, kMeanings[place]);
}

bool TextProduction::ContinueCodeUnits(Frame& frame, uint32_t bits, uint32_t digits) const {
  CharRange highs = {bits >> 4 * (std::max(digits, 4U) - 4), 0};
  CharRange lows = {kLowSurrogates, kAfterSurrogates - 1};
  if (digits <= 4) {
    const CharRange units = RangeOfPrefix(bits, 4 * (4 - digits));
    highs = Overlap(units, {kHighSurrogates, kLowSurrogates - 1});
    // Surrogates are on no edge, so these ranges need not leave them out.
    if (Allows(frame, Overlap(units, {0, escapes_freely_ ? U'\x7E' : U'\x1F'})) ||
        Allows(frame, Overlap(units, {0x7F, 0xFFFF}))) {
      frame.step = kInCodeUnits + digits;
      frame.detail = bits;
      return digits < 4 || TakeCharacter(frame, bits);
    }
  } else {
    highs.last = highs.first;
    lows = Overlap(lows, RangeOfPrefix(bits & ((1U << 4 * (digits - 4)) - 1), 4 * (8 - digits)));
  }
  if (highs.first > highs.last || lows.first > lows.last) return false;
  const CharRange codes = {JoinSurrogates(highs.first, lows.first),
                           JoinSurrogates(highs.last, lows.last)};
  frame.step = digits == 4 ? uint32_t{kBeforeSecondBackslash} : kInCodeUnits + digits;
  frame.detail = bits;
  return digits == 8 ? TakeCharacter(frame, codes.first) : Allows(frame, codes);
}

Reach TextProduction::ReachIn(const Frame& frame, const CharSet& alphabet, uint32_t most,
                              const StateTable&) const {
  constexpr size_t kMostStates = 64;  // Past this, walking the tokens is as quick.
  if (frame.step != kBetweenCharacters) return {};
  std::vector<uint32_t> states = {frame.place};  // Where texts of `length` characters lead.
  std::vector<uint32_t> next;
  bool repeats = false;
  for (uint32_t length = 0; length < most; ++length) {
    const uint64_t count = uint64_t{frame.count} + length;
    if (count == max_length_) return {length, quoting_ != Quoting::kNone};
    if (!repeats) {
      next.clear();
      for (const uint32_t state : states) {
        for (auto [first, last] : alphabet.ranges()) {
          for (const CharDfa::Edge& edge : dfa_->EdgesOf(state, {first, last})) {
            if (edge.first > first || next.size() > kMostStates) return {length};
            first = edge.last + 1;
            if (std::ranges::count(next, edge.target) == 0) next.push_back(edge.target);
          }
          if (first <= last) return {length};
        }
      }
      repeats = next == states;
      states.swap(next);
    }
    for (const uint32_t state : states) {
      if (!CanFinish(state, count + 1)) return {length};
    }
  }
  return {most};
}

Frame TextProduction::Coarsen(const Frame& frame, uint32_t bytes, uint32_t) const {
  Frame coarse = frame;
  if (frame.count > min_length_ && uint64_t{frame.count} + bytes + longest_way_ <= max_length_)
    coarse.count = min_length_;
  return coarse;
}

}  // namespace paddle_lite::grammar
