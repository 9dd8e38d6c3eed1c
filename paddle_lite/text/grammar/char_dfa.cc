#include "paddle_lite/text/grammar/char_dfa.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "paddle_lite/text/characters.h"

namespace paddle_lite::grammar {

void CharDfa::AddState(bool accepts) {
  Require(size() < kMaxStates, "a pattern may need at most {} states", kMaxStates);
  accepts_.push_back(accepts);
  starts_.push_back(edges_.size());
}

void CharDfa::AddEdge(Edge edge) {
  if (!EdgesOf(size() - 1).empty() && edges_.back().target == edge.target &&
      edges_.back().last + 1 == edge.first) {
    edges_.back().last = edge.last;
    return;
  }
  edges_.push_back(edge);
  ++starts_.back();
}

std::vector<uint32_t> CharDfa::Distances() const {
  // The edges are sorted by their targets, to be followed backwards.
  std::vector<uint32_t> starts(size() + 1);
  for (const Edge& edge : edges_) ++starts[edge.target];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> sources(edges_.size());
  std::vector<uint32_t> distances(size(), kUnbounded);
  std::vector<uint32_t> queue;
  for (uint32_t state = 0; state < size(); ++state) {
    for (const Edge& edge : EdgesOf(state)) sources[--starts[edge.target]] = state;
    if (!accepts(state)) continue;
    distances[state] = 0;
    queue.push_back(state);
  }
  for (size_t next = 0; next < queue.size(); ++next) {
    const uint32_t state = queue[next];
    for (uint32_t i = starts[state]; i < starts[state + 1]; ++i) {
      if (distances[sources[i]] != kUnbounded) continue;
      distances[sources[i]] = distances[state] + 1;
      queue.push_back(sources[i]);
    }
  }
  return distances;
}

SharedDfa CharDfa::Finish() && {
  std::vector<uint32_t> numbers = Distances();
  auto live = std::make_shared<CharDfa>();
  if (numbers.empty() || numbers[0] == kUnbounded) return live;
  uint32_t count = 0;
  for (uint32_t& number : numbers) {
    if (number != kUnbounded) number = count++;
  }
  for (uint32_t state = 0; state < size(); ++state) {
    if (numbers[state] == kUnbounded) continue;
    live->AddState(accepts(state));
    for (const auto& [first, last, target] : EdgesOf(state)) {
      if (numbers[target] != kUnbounded) live->AddEdge({first, last, numbers[target]});
    }
  }
  return live;
}

std::span<const CharDfa::Edge> CharDfa::EdgesOf(uint32_t state, CharRange range) const {
  const std::span<const Edge> edges = EdgesOf(state);
  const auto begin = std::ranges::lower_bound(edges, range.first, {}, &Edge::last);
  auto end = begin;
  while (end != edges.end() && end->first <= range.last) ++end;
  return {begin, end};
}

bool CharDfa::Matches(std::string_view text) const {
  if (size() == 0) return false;
  uint32_t state = 0;
  for (size_t at = 0; at < text.size();) {
    const char32_t code = subwords::NextCharacter(text, at);
    const std::span<const Edge> edges = EdgesOf(state, {code, code});
    if (edges.empty()) return false;
    state = edges[0].target;
  }
  return accepts(state);
}

SharedDfa DfaOfAlphabet(const CharSet& alphabet) {
  CharDfa dfa;
  dfa.AddState(true);
  for (const CharRange& range : alphabet.ranges()) dfa.AddEdge({range.first, range.last, 0});
  return std::move(dfa).Finish();
}

const SharedDfa& DfaOfAllTexts() {
  static const SharedDfa kAll = DfaOfAlphabet(CharSet::All());
  return kAll;
}

SharedDfa DfaOfTexts(std::vector<std::string_view> texts, Budget& budget) {
  // A state stands for the texts from `begin` to `end`, which share their first `bytes`.
  struct Prefix {
    size_t begin, end, bytes;
  };
  std::ranges::sort(texts);
  std::vector<Prefix> states = {{0, texts.size(), 0}};
  CharDfa dfa;
  while (dfa.size() < states.size()) {
    auto [begin, end, bytes] = states[dfa.size()];
    budget.Spend(20 + end - begin);
    dfa.AddState(begin < end && texts[begin].size() == bytes);
    while (begin < end && texts[begin].size() == bytes) ++begin;
    while (begin < end) {
      Prefix next = {begin, begin, bytes};
      const char32_t code = subwords::NextCharacter(texts[begin], next.bytes);
      const std::string_view character = texts[begin].substr(bytes, next.bytes - bytes);
      while (next.end < end && texts[next.end].substr(bytes).starts_with(character)) ++next.end;
      dfa.AddEdge({code, code, static_cast<uint32_t>(states.size())});
      states.push_back(next);
      begin = next.end;
    }
  }
  return std::move(dfa).Finish();
}

SharedDfa Intersect(const SharedDfa& a, const SharedDfa& b, Budget& budget) {
  if (a == b || a->size() == 0 || b == DfaOfAllTexts()) return a;
  if (b->size() == 0 || a == DfaOfAllTexts()) return b;
  std::vector<std::pair<uint32_t, uint32_t>> states = {{0, 0}};
  std::unordered_map<uint64_t, uint32_t> numbers = {{0, 0}};
  CharDfa dfa;
  while (dfa.size() < states.size()) {
    const auto [in_a, in_b] = states[dfa.size()];
    budget.Spend(40 + 8 * (a->EdgesOf(in_a).size() + b->EdgesOf(in_b).size()));
    dfa.AddState(a->accepts(in_a) && b->accepts(in_b));
    for (const CharDfa::Edge& x : a->EdgesOf(in_a)) {
      for (const CharDfa::Edge& y : b->EdgesOf(in_b, {x.first, x.last})) {
        const auto [entry, is_new] =
            numbers.try_emplace(uint64_t{x.target} << 32 | y.target, states.size());
        if (is_new) states.emplace_back(x.target, y.target);
        dfa.AddEdge({std::max(x.first, y.first), std::min(x.last, y.last), entry->second});
      }
    }
  }
  return std::move(dfa).Finish();
}

SharedDfa Complement(const CharDfa& dfa, Budget& budget) {
  budget.Spend(40 * (dfa.size() + dfa.edge_count()));
  const uint32_t outside = dfa.size();  // The state of the texts that have left `dfa`.
  CharDfa result;
  for (uint32_t state = 0; state <= outside; ++state) {
    result.AddState(state == outside || !dfa.accepts(state));
    for (const CharDfa::Edge& all : DfaOfAllTexts()->EdgesOf(0)) {
      char32_t next = all.first;
      if (state != outside) {
        for (const CharDfa::Edge& edge : dfa.EdgesOf(state, {all.first, all.last})) {
          if (edge.first > next) result.AddEdge({next, edge.first - 1, outside});
          result.AddEdge(edge);
          next = edge.last + 1;
        }
      }
      if (next <= all.last) result.AddEdge({next, all.last, outside});
    }
  }
  return std::move(result).Finish();
}

}  // namespace paddle_lite::grammar
