// Sets of texts, as deterministic automata over Unicode characters.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "paddle_lite/text/grammar/budget.h"
#include "paddle_lite/text/grammar/char_set.h"

namespace paddle_lite::grammar {

class CharDfa;
using SharedDfa = std::shared_ptr<const CharDfa>;

// State 0 is the start. Once it is finished, each state leads to an accepting one, so an automaton
// that accepts nothing has no states.
class CharDfa {
 public:
  static constexpr uint32_t kMaxStates = 100'000;

  struct Edge {
    char32_t first;
    char32_t last;
    uint32_t target;
  };

  // The edges that are added next belong to this state, and must come in order.
  void AddState(bool accepts);
  void AddEdge(Edge edge);
  // Removes the states from which nothing is accepted.
  SharedDfa Finish() &&;

  uint32_t size() const { return accepts_.size(); }
  size_t edge_count() const { return edges_.size(); }
  bool accepts(uint32_t state) const { return accepts_[state]; }
  std::span<const Edge> EdgesOf(uint32_t state) const {
    return {edges_.data() + starts_[state], edges_.data() + starts_[state + 1]};
  }
  // Those edges of a state that have a character of the range.
  std::span<const Edge> EdgesOf(uint32_t state, CharRange range) const;
  // For each state, the fewest characters that lead from it to an accepting one, or kUnbounded.
  std::vector<uint32_t> Distances() const;
  bool Matches(std::string_view text) const;

 private:
  std::vector<bool> accepts_;
  std::vector<uint32_t> starts_ = {0};
  std::vector<Edge> edges_;
};

// All texts that are made of these characters.
SharedDfa DfaOfAlphabet(const CharSet& alphabet);
const SharedDfa& DfaOfAllTexts();
SharedDfa DfaOfTexts(std::vector<std::string_view> texts, Budget& budget);
SharedDfa Intersect(const SharedDfa& a, const SharedDfa& b, Budget& budget);
SharedDfa Complement(const CharDfa& dfa, Budget& budget);

}  // namespace paddle_lite::grammar
