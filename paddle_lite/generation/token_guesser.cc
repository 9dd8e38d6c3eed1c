#include "paddle_lite/generation/token_guesser.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr size_t kMostHistoryTokens = 16'384;
constexpr size_t kMostGuesses = 15;
constexpr size_t kMostVotes = 16;
constexpr size_t kMostForcedBytes = 256;
// A guess from the grammar looks this far ahead, so that its first token is cut as usual.
constexpr size_t kLookAheadBytes = 16;
// The tokens before a text that can change how it is cut.
constexpr size_t kContextTokens = 3;

// How often a match of 1, 2, 3... tokens goes on alike, until a sample has shown its own habits.
// Constrained text is mostly copied from the prompt.
constexpr std::array<float, 6> kFreeChances = {0.1F, 0.2F, 0.35F, 0.5F, 0.6F, 0.75F};
constexpr std::array<float, 6> kConstrainedChances = {0.5F, 0.6F, 0.7F, 0.8F, 0.85F, 0.9F};
constexpr float kTriesOfPrior = 4;  // How many of its own tries those figures are worth.

// Only text holds this byte, so where a grammar takes it, there is no structure to guess.
bool IsInFreeText(grammar::Matcher matcher) { return matcher.AcceptBytes("~"); }

}  // namespace

void AnswerHistory::Add(std::span<const int32_t> answer) {
  ids_.insert(ids_.end(), answer.begin(), answer.end());
  ids_.push_back(-1);
  if (ids_.size() > kMostHistoryTokens)
    ids_.erase(ids_.begin(), ids_.end() - kMostHistoryTokens / 2);
}

std::string TokenGuesser::BytesOf(std::span<const int32_t> ids, bool starts_answer) const {
  std::string bytes;
  for (const int32_t id : ids)
    bytes += rules_.trie->BytesOf(id, std::exchange(starts_answer, false));
  return bytes;
}

std::vector<int32_t> TokenGuesser::Tokenize(std::span<const int32_t> answer,
                                            std::string_view bytes) const {
  bytes = bytes.substr(0, bytes.find('\xFF'));  // Special tokens are left to the masks.
  bytes = bytes.substr(0, SizeOfWholeCharacters(bytes));
  std::string text = BytesOf(answer.last(std::min(answer.size(), kContextTokens)), false);
  text.erase(0, text.rfind('\xFF') + 1);
  text += bytes;
  if (bytes.empty() || !IsValidUtf8(text)) return {};
  std::vector<int32_t> ids = codec_.EncodeText(text);
  if (std::ranges::any_of(ids, [&](int32_t id) { return id >= rules_.trie->size(); })) return {};
  auto first = ids.end();
  for (size_t size = 0; size < bytes.size() && first != ids.begin();)
    size += rules_.trie->BytesOf(*--first, /*is_first=*/false).size();
  ids.erase(ids.begin(), first);
  // Normalizers and unknown tokens can change a text.
  if (BytesOf(ids, /*starts_answer=*/false) != bytes) ids.clear();
  return ids;
}

std::vector<int32_t> TokenGuesser::Forced(std::span<const int32_t> answer,
                                          grammar::Matcher& matcher) const {
  const std::string bytes = matcher.ForcedBytes(kMostForcedBytes);
  if (bytes.size() < 2) return {};
  std::vector<int32_t> ids = Tokenize(answer, bytes);
  if (!ids.empty()) ids.pop_back();
  grammar::Matcher ahead = matcher;
  ids.erase(std::ranges::find_if_not(ids, [&](int32_t id) { return ahead.Accept(id); }), ids.end());
  return ids;
}

TokenGuesser::Candidate TokenGuesser::LookUp(std::span<const int32_t> ids,
                                             const grammar::Matcher* matcher) const {
  // A value that is copied into quotes loses the space that its first token has in the prompt.
  int32_t spaced = ids.back();
  if (matcher != nullptr) {
    const std::vector<int32_t> found = Tokenize({}, ' ' + BytesOf(ids.last(1), false));
    if (found.size() == 1) spaced = found[0];
  }
  // The latest of the longest matches vote on what follows.
  int longest = 0;
  std::vector<int32_t> votes;
  int32_t refused = -1;
  for (const std::span<const int32_t> text : {ids, history_.ids()}) {
    for (int64_t next = std::ssize(text) - 1; next > 0; --next) {
      if (text[next - 1] != ids.back() && text[next - 1] != spaced) continue;
      const int64_t most = std::min<int64_t>({kLongestMatch, next, std::ssize(ids)});
      int length = 1;
      while (length < most && text[next - 1 - length] == ids[ids.size() - 1 - length]) ++length;
      const bool counts = length > longest || (length == longest && votes.size() < kMostVotes);
      if (!counts || text[next] < 0 || text[next] == refused) continue;
      if (matcher != nullptr && !grammar::Matcher(*matcher).Accept(text[next])) {
        refused = text[next];
        continue;
      }
      if (std::exchange(longest, length) < length) votes.clear();
      votes.push_back(text[next]);
      if (longest == kLongestMatch && votes.size() == kMostVotes) break;
    }
  }
  if (votes.empty()) return {};
  const auto votes_for = [&](int32_t id) {
    return static_cast<float>(std::ranges::count(votes, id));
  };
  const int32_t id = std::ranges::max(votes, {}, votes_for);
  // How this sample's single matches have fared counts as two more votes.
  const float prior = (matcher != nullptr ? kConstrainedChances : kFreeChances)[longest - 1];
  const Tally& tally = tallies_[longest - 1];
  const float alone = (tally.hits + prior * kTriesOfPrior) / (tally.tries + kTriesOfPrior);
  const float chance = (votes_for(id) - 1 + 2 * alone) / static_cast<float>(votes.size() + 1);
  return {id, chance, longest};
}

// Where the grammar leaves a choice, a record most often goes on with its next property.
TokenGuesser::Candidate TokenGuesser::FollowGrammar(std::span<const int32_t> answer,
                                                    grammar::Matcher matcher) const {
  const std::string start = BytesOf(answer.first(std::min<size_t>(answer.size(), 16)), false);
  const size_t colon = start.find("\":");
  const bool is_compact =
      colon != std::string::npos && colon + 2 < start.size() && start[colon + 2] != ' ';
  const std::string last = BytesOf(answer.last(std::min<size_t>(answer.size(), 1)), false);
  const bool follows_digit = !last.empty() && last.back() >= '0' && last.back() <= '9';

  std::string bytes;
  std::vector<float> chances;  // For each byte, that it and those before it are right.
  const auto take = [&](std::string_view next, float chance) {
    if (next.empty() || !matcher.AcceptBytes(next)) return false;
    bytes += next;
    chances.resize(bytes.size(), chance * (chances.empty() ? 1 : chances.back()));
    return true;
  };
  const auto take_name = [&](const std::string& name) { return take(name + '"', 0.65F); };
  while (bytes.size() < kLookAheadBytes) {
    if (take(matcher.ForcedBytes(kLookAheadBytes), 0.99F)) continue;
    if (IsInFreeText(matcher)) break;
    if (!(!is_compact && take(" ", 0.97F)) && !take(",", follows_digit ? 0.5F : 0.85F) &&
        !take("\"", 0.95F) && std::ranges::none_of(rules_.property_names, take_name))
      break;
  }
  const std::vector<int32_t> ids = Tokenize(answer, bytes);
  if (ids.empty()) return {};
  return {ids[0], chances[std::max<size_t>(BytesOf({ids.data(), 1}, false).size(), 1) - 1]};
}

void TokenGuesser::Guess(std::vector<int32_t>& ids, size_t answer_size,
                         const grammar::Matcher* matcher, float least_chance,
                         std::vector<int32_t>& guesses) {
  guesses.clear();
  expected_.clear();
  if (least_chance >= 1) return;
  std::optional<grammar::Matcher> ahead;
  if (matcher != nullptr) ahead = *matcher;
  for (float chance = 1; guesses.size() < kMostGuesses;) {
    Candidate next = LookUp(ids, ahead ? &*ahead : nullptr);
    if (ahead) {
      const size_t size = std::min(answer_size + guesses.size(), ids.size());
      const Candidate usual = FollowGrammar(std::span(ids).last(size), *ahead);
      // Where the same tokens have come before, they know more than a rule of thumb.
      const bool is_overruled = next.match_length == kLongestMatch && usual.id != next.id;
      if (usual.chance > next.chance && !is_overruled) next = usual;
    }
    if (next.id < 0 || (ahead && !ahead->Accept(next.id))) break;
    expected_.push_back(next);
    chance *= next.chance;
    if (chance < least_chance) break;
    guesses.push_back(next.id);
    ids.push_back(next.id);
  }
  ids.resize(ids.size() - guesses.size());
  std::ranges::reverse(expected_);
}

void TokenGuesser::Learn(int32_t id) {
  if (expected_.empty()) return;
  const Candidate guess = expected_.back();
  expected_.resize(guess.id == id ? expected_.size() - 1 : 0);
  if (guess.match_length == 0) return;
  Tally& tally = tallies_[guess.match_length - 1];
  tally.hits += guess.id == id ? 1 : 0;
  ++tally.tries;
}

}  // namespace paddle_lite
