#include "paddle_lite/search/store/chunker.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "base/portable.h"
#include "paddle_lite/data/encoders/subword_encoder.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

// One vector says little about any part of a longer text.
constexpr int64_t kMostTokensInChunk = 512;
constexpr int64_t kWordsInChunk = 256;
constexpr size_t kLongestHeading = 300;  // In bytes. Each chunk has a copy.

enum class BreakKind : uint8_t { kInWord, kSpace, kClause, kLine, kSentence, kParagraph };

bool EndsWithOneOf(std::string_view text, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view each) { return text.ends_with(each); });
}

// The break between the text before `at` and the word that starts there.
BreakKind KindOfBreak(std::string_view text, size_t at) {
  std::string_view before = text.substr(0, subwords::SkipWhiteSpaceBack(text, at));
  const std::string_view gap = text.substr(before.size(), at - before.size());
  const int64_t lines = std::max(std::ranges::count(gap, '\n'), std::ranges::count(gap, '\r'));
  if (lines > 1) return BreakKind::kParagraph;
  if (EndsWithOneOf(before, {"。", "！", "？", "।", "؟"})) return BreakKind::kSentence;
  if (gap.empty())
    return EndsWithOneOf(before, {"，", "、", "；"}) ? BreakKind::kClause : BreakKind::kInWord;
  if (EndsWithOneOf(before, {")", "\"", "'"})) before.remove_suffix(1);
  // After an abbreviation, the next word mostly has no capital.
  const bool goes_on = at < text.size() && lines == 0 && text[at] >= 'a' && text[at] <= 'z';
  if (EndsWithOneOf(before, {".", "!", "?", "”"}) && !goes_on) return BreakKind::kSentence;
  if (lines > 0) return BreakKind::kLine;
  return EndsWithOneOf(before, {".", ",", ";", ":"}) ? BreakKind::kClause : BreakKind::kSpace;
}

// Gives the chunks their places in characters and lines.
void LocateChunks(const DocumentText& document, std::vector<Chunk>& chunks) {
  const std::string_view text = document.text;
  size_t counted = 0;
  size_t begin = 0;
  int64_t characters = 0;
  int64_t line = 1;
  for (Chunk& chunk : chunks) {
    for (; counted < begin + chunk.body; ++counted) {
      characters += subwords::IsContinuationByte(text[counted]) ? 0 : 1;
      const bool is_lone_return =
          text[counted] == '\r' && !text.substr(counted).starts_with("\r\n");
      line += text[counted] == '\n' || is_lone_return ? 1 : 0;
    }
    const auto later =
        std::ranges::upper_bound(document.lines, counted, {}, &std::pair<size_t, int64_t>::first);
    chunk.start = characters;
    chunk.line = later == document.lines.begin() ? line : std::prev(later)->second;
    begin += chunk.text.size();
  }
}

}  // namespace

std::string JoinHeadings(const std::vector<std::string>& headings) {
  return fmt::format("{}", fmt::join(headings, " > "));
}

std::string_view Chunk::Body() const { return Trim(std::string_view(text).substr(body)); }

std::string Chunk::EmbeddedText() const {
  std::string joined = fmt::format("{}{}{}", context, context.empty() ? "" : "\n", Body());
  std::ranges::replace(joined, kListMark, ' ');
  std::erase(joined, '\r');
  return joined;
}

Chunker::Chunker(const Node& input, std::string_view prompt)
    : subwords_(input.encoder->traits().subwords), room_(kWordsInChunk) {
  if (subwords_ == nullptr) return;
  // These are for the special tokens, and for words that are cut otherwise at a chunk's start.
  constexpr int64_t kSpareTokens = 4;
  constexpr int64_t kLeastRoom = 8;
  const int64_t limit = subwords_->max_length() > 0 ? subwords_->max_length() : kMostTokensInChunk;
  room_ = std::max(kLeastRoom, std::min(limit, kMostTokensInChunk) - kSpareTokens -
                                   std::ssize(TokenStarts(prompt)));
}

std::vector<size_t> Chunker::TokenStarts(std::string_view text) const {
  std::vector<size_t> starts;
  if (subwords_ == nullptr) {
    for (std::string_view rest = text, word;
         !(word = TakeToken(rest, TokensConfig::WORDS, kLatestWordRules)).empty();) {
      if (word != "\n") starts.push_back(word.data() - text.data());
    }
    return starts;
  }
  TokenizeOptions options = subwords_->Options();
  options.max_length = 0;
  options.applies_template = false;
  TokenizedText tokenized;
  subwords_->tokenizer().Encode(text, {}, options, tokenized);
  starts.reserve(tokenized.tokens.size());
  for (const auto& token : tokenized.tokens) {
    size_t start = std::min<size_t>(token.offsets.begin, text.size());
    while (start < text.size() && subwords::IsContinuationByte(text[start])) ++start;
    // A token may begin with the space before its word.
    starts.push_back(starts.empty() || start >= starts.back()
                         ? subwords::SkipWhiteSpace(text, start)
                         : starts.back());
  }
  return starts;
}

int64_t Chunker::FitHeadings(std::vector<std::string>& headings) const {
  const int64_t most = room_ / 4;
  int64_t tokens = 0;
  // The innermost headings say the most.
  for (size_t place = headings.size(); place > 0; --place) {
    std::string& heading = headings[place - 1];
    const std::vector<size_t> starts = TokenStarts(heading);
    const int64_t left = most - tokens - 1;
    if (std::ssize(starts) > left) {
      heading.resize(left > 0 ? starts[left] : 0);
      heading = Trim(heading);
    }
    tokens += std::clamp<int64_t>(left, 0, std::ssize(starts)) + 1;
  }
  std::erase(headings, "");
  return tokens;
}

std::vector<size_t> Chunker::FindEnds(std::string_view body, int64_t room) const {
  const std::vector<size_t> starts = TokenStarts(body);
  std::vector<size_t> ends;
  for (int64_t first = 0, left = 0; (left = std::ssize(starts) - first) > room;) {
    const int64_t even = first + left / DivideRoundingUp(left, room);
    const auto merit = [&](int64_t token) {
      return std::pair(KindOfBreak(body, starts[token]), -std::abs(token - even));
    };
    // Neither this chunk nor the rest may be a scrap.
    const int64_t last = std::min(first + room, std::ssize(starts) - 1 - room / 8);
    int64_t best = last;
    auto best_merit = merit(best);
    for (int64_t token = first + std::max<int64_t>(1, room / 3); token < last; ++token) {
      if (starts[token] == starts[token - 1]) continue;
      if (const auto found = merit(token); found > best_merit) {
        best = token;
        best_merit = found;
      }
    }
    first = best;
    if (starts[best] > (ends.empty() ? 0 : ends.back()) && starts[best] < body.size())
      ends.push_back(starts[best]);
  }
  ends.push_back(body.size());
  return ends;
}

std::vector<Chunk> Chunker::Cut(const DocumentText& document) const {
  const std::string_view text = document.text;
  std::vector<Chunk> chunks;
  std::vector<const Heading*> open;
  size_t begin = 0;
  for (size_t next = 0; next <= document.headings.size(); ++next) {
    const Heading* own = next > 0 ? &document.headings[next - 1] : nullptr;
    const Heading* following = next < document.headings.size() ? &document.headings[next] : nullptr;
    if (own != nullptr) {
      while (!open.empty() && open.back()->level >= own->level) open.pop_back();
      open.push_back(own);
    }
    const size_t end = following != nullptr ? following->begin : text.size();
    size_t body = 0;
    // A heading that is too long to be kept whole, as one that was never closed is, stays in the
    // body.
    if (own != nullptr) body = own->title.size() > kLongestHeading ? own->begin : own->end;
    body = std::min(end, text.find_first_not_of(" \t\r\n", body));
    // A heading without a text of its own goes with the one below it.
    if (body == end && following != nullptr && (own == nullptr || following->level > own->level))
      continue;
    if (body == end && own == nullptr && document.title.empty()) break;
    if (body == end && own != nullptr) body = own->begin;

    std::vector<std::string> headings;
    const auto add = [&](std::string_view title) {
      headings.emplace_back(
          title.substr(0, SizeOfWholeCharacters(title.substr(0, kLongestHeading))));
    };
    if (open.empty() || open[0]->title != document.title) add(document.title);
    for (const Heading* heading : open) add(heading->title);
    std::erase(headings, "");
    std::vector<std::string> fitted = headings;
    const int64_t room = std::max<int64_t>(room_ / 2, room_ - FitHeadings(fitted));
    for (const size_t length : FindEnds(text.substr(body, end - body), room)) {
      chunks.push_back({.text = std::string(text.substr(begin, body + length - begin)),
                        .body = std::max(body, begin) - begin,
                        .headings = headings,
                        .context = JoinHeadings(fitted)});
      begin = body + length;
    }
  }
  LocateChunks(document, chunks);
  return chunks;
}

}  // namespace paddle_lite
