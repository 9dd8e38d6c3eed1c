#include "paddle_lite/data/word_cutter.h"

#include <utf8proc.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

constexpr size_t kMaxPatternMarks = 3;
constexpr size_t kMaxPatterns = 100'000;
constexpr size_t kMaxWholeWordPieces = 8;
constexpr size_t kMaxWholeWordBytes = 64;
constexpr int64_t kMaxWholeWords = 100'000;
constexpr char kMarkKind = '.';
constexpr const char* kNegation = "n't";

// A run of letters and digits, a character of a script without spaces, or one mark.
struct TextPiece {
  bool is_mark() const { return first == kMarkKind; }
  bool is_apostrophe() const { return text == "'" || text == "’"; }

  std::string_view text;
  // The kinds of its first and last characters: 'A' for a capital, 'a', '0' or kMarkKind.
  char first;
  char last;
  bool is_attached;        // Whether it touches the piece before it.
  bool is_joined = false;  // Whether it is in one word with that piece.
};

char KindOfCharacter(std::string_view text, size_t at) {
  while (at > 0 && (text[at] & 0xC0) == 0x80) --at;
  utf8proc_int32_t code = 0;
  utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + at),
                   std::ssize(text.substr(at)), &code);
  const std::string_view category = utf8proc_category_string(code);
  if (category[0] == 'L' || category[0] == 'M') return category == "Lu" ? 'A' : 'a';
  return category[0] == 'N' ? '0' : kMarkKind;
}

// Appends views of `text`.
void AppendTextPieces(std::string_view text, std::vector<TextPiece>& pieces) {
  const char* end = nullptr;
  while (!text.empty()) {
    std::string_view token = TakeToken(text, TokensConfig::WORDS, kLatestWordRules);
    for (size_t size = 0; !token.empty() && token != "\n"; token.remove_prefix(size)) {
      const auto apostrophe_at = [&token](size_t at) -> size_t {
        return token[at] == '\'' ? 1 : (token.substr(at).starts_with("’") ? 3 : 0);
      };
      size = apostrophe_at(0);
      if (size == 0) {
        while (size < token.size() && apostrophe_at(size) == 0) ++size;
      }
      const std::string_view piece = token.substr(0, size);
      pieces.push_back({piece, KindOfCharacter(piece, 0), KindOfCharacter(piece, size - 1),
                        piece.data() == end});
      end = piece.data() + size;
    }
  }
}

// The pieces from `first` up to `end`, with straight apostrophes.
std::string SpellPieces(std::span<const TextPiece> pieces, size_t first, size_t end) {
  std::string text;
  for (size_t i = first; i < end; ++i) text += pieces[i].is_apostrophe() ? "'" : pieces[i].text;
  return text;
}

// Marks and the runs that they stand between, or a mark and the one run beside it.
struct MarkPattern {
  std::string Exact() const { return before + marks + after; }
  // For marks that training did not have between these kinds of characters.
  std::string Loose() const {
    return (before == '^' ? '^' : '*') + marks + (after == '$' ? '$' : '*');
  }

  char before;  // '^' at the start of a word.
  std::string marks;
  char after;    // '$' at the end of a word.
  size_t first;  // The pieces that it covers.
  size_t end;
};

MarkPattern InfixPattern(std::span<const TextPiece> pieces, size_t first, size_t end) {
  return {pieces[first - 1].last, SpellPieces(pieces, first, end), pieces[end].first, first - 1,
          end + 1};
}

MarkPattern PrefixPattern(std::span<const TextPiece> pieces, size_t mark) {
  return {'^', std::string(pieces[mark].text), pieces[mark + 1].first, mark, mark + 2};
}

MarkPattern SuffixPattern(std::span<const TextPiece> pieces, size_t mark) {
  return {pieces[mark - 1].last, std::string(pieces[mark].text), '$', mark - 1, mark + 1};
}

// Calls body(first, end) for each run of marks.
template <typename Body>
void ForEachRunOfMarks(std::span<const TextPiece> pieces, bool across_spaces, const Body& body) {
  for (size_t first = 0, end = 0; first < pieces.size(); first = end) {
    end = first + 1;
    if (!pieces[first].is_mark()) continue;
    while (end < pieces.size() && pieces[end].is_mark() &&
           (across_spaces || pieces[end].is_attached))
      ++end;
    body(first, end);
  }
}

size_t CountAttached(std::span<const TextPiece> pieces, const MarkPattern& pattern) {
  return std::ranges::count_if(pieces.subspan(pattern.first + 1, pattern.end - pattern.first - 1),
                               &TextPiece::is_attached);
}

bool IsAllAttached(std::span<const TextPiece> pieces, const MarkPattern& pattern) {
  return CountAttached(pieces, pattern) == pattern.end - pattern.first - 1;
}

// Decides which pieces of one text are joined.
class PieceJoiner {
 public:
  PieceJoiner(const Vocabulary& rules, std::string_view text) : rules_(rules) {
    AppendTextPieces(text, pieces_);
    ForEachRunOfMarks(pieces_, /*across_spaces=*/false,
                      [this](size_t first, size_t end) { ApplyPatterns(first, end); });
    JoinAddresses("@", "._-+%@'");
    JoinAddresses("://", "._-+%@/:?=&#~");
    JoinWholeWords();
  }

  const std::vector<TextPiece>& pieces() const { return pieces_; }

 private:
  bool Has(char kind, const std::string& rule) const {
    return rules_.Find(kind + rule) != Vocabulary::kUnknown;
  }

  void Join(size_t first, size_t end) {
    for (size_t i = first + 1; i < end; ++i) pieces_[i].is_joined = true;
  }

  bool Apply(const MarkPattern& pattern) {
    const bool joins =
        Has('+', pattern.Exact()) || (!Has('-', pattern.Exact()) && Has('+', pattern.Loose()));
    if (joins) Join(pattern.first, pattern.end);
    return joins;
  }

  void ApplyPatterns(size_t first, size_t end) {
    const bool follows_run = pieces_[first].is_attached;
    const bool precedes_run = end < pieces_.size() && pieces_[end].is_attached;
    if (follows_run && precedes_run) {
      if (end - first <= kMaxPatternMarks && Apply(InfixPattern(pieces_, first, end))) return;
      // An apostrophe that joins nothing starts a word, as in the "'s" of CoNLL's data.
      if (end - first == 1 && pieces_[first].is_apostrophe()) return Join(first, end + 1);
    }
    if (follows_run && Apply(SuffixPattern(pieces_, first))) return;
    if (precedes_run) Apply(PrefixPattern(pieces_, end - 1));
  }

  // Joins each stretch of runs and `marks` in which `sign` has joined, up to its last run
  // or a slash after that.
  void JoinAddresses(std::string_view sign, std::string_view marks) {
    for (size_t first = 0, next = 0; first < pieces_.size(); first = next) {
      next = first + 1;
      if (pieces_[first].is_mark()) continue;
      size_t end = next;
      bool has_sign = false;
      for (; next < pieces_.size() && pieces_[next].is_attached; ++next) {
        const TextPiece& piece = pieces_[next];
        // Two runs touch only in a script without spaces, where the address has ended.
        if (piece.is_mark() ? marks.find(piece.text) == std::string_view::npos : end == next) break;
        if (piece.is_mark()) continue;
        has_sign = has_sign || (piece.is_joined && SpellPieces(pieces_, end, next).ends_with(sign));
        if (has_sign && pieces_[end].is_apostrophe()) break;
        end = next + 1;
      }
      if (has_sign) Join(first, end < next && pieces_[end].text == "/" ? end + 1 : end);
    }
  }

  // The longest known word wins.
  void JoinWholeWords() {
    for (size_t first = 0, end = 0; first < pieces_.size(); first = end) {
      end = first + 1;
      if (pieces_[first].is_joined) continue;
      std::string word = SpellPieces(pieces_, first, end);
      for (size_t last = end; last < std::min(pieces_.size(), first + kMaxWholeWordPieces) &&
                              pieces_[last].is_attached && word.size() < kMaxWholeWordBytes;
           ++last) {
        word += SpellPieces(pieces_, last, last + 1);
        if (Has('=', word)) end = last + 1;
      }
      Join(first, end);
      // The apostrophe of a word such as "l'" does not also start the next one.
      if (end > first + 1 && end < pieces_.size() && pieces_[end - 1].is_apostrophe())
        pieces_[end].is_joined = false;
    }
  }

  const Vocabulary& rules_;
  std::vector<TextPiece> pieces_;
};

// The Penn Treebank cuts "don't" into "do" and "n't", which is inside a run of letters.
std::optional<size_t> FindNegation(std::string_view text, Sentence::Word before,
                                   Sentence::Word word) {
  const std::string_view suffix = text.substr(word.begin, word.end - word.begin);
  if (before.end != word.begin || before.end - before.begin < 2 || text[before.end - 1] != 'n' ||
      (suffix != "'t" && suffix != "’t"))
    return std::nullopt;
  return before.end - 1;
}

}  // namespace

void WordCutter::Learn(const Sentence& sentence) {
  std::vector<TextPiece> pieces;
  for (int64_t i = 0; i < sentence.size(); ++i) {
    const size_t first = pieces.size();
    AppendTextPieces(sentence[i], pieces);
    const auto word = std::span(pieces).subspan(first);
    if (word.size() > 1 && word.size() <= kMaxWholeWordPieces &&
        sentence[i].size() <= kMaxWholeWordBytes &&
        std::ranges::all_of(word.subspan(1), &TextPiece::is_attached))
      words_.Count(SpellPieces(pieces, first, pieces.size()), kMaxWholeWords);
  }
  const auto vote = [&](const MarkPattern& pattern) {
    for (const std::string& form : {pattern.Exact(), pattern.Loose()}) {
      if (votes_.size() < kMaxPatterns || votes_.contains(form))
        votes_[form] += IsAllAttached(pieces, pattern) ? 1 : -1;
    }
  };
  ForEachRunOfMarks(pieces, /*across_spaces=*/true, [&](size_t first, size_t end) {
    const bool is_inner = first > 0 && end < pieces.size();
    if (is_inner && end - first <= kMaxPatternMarks) {
      const MarkPattern infix = InfixPattern(pieces, first, end);
      if (SpellPieces(pieces, infix.first, infix.end) == kNegation) return;
      // In "Mr. Lee" and "a #tag" there was most likely a space, so they say nothing of "a.b".
      const bool is_whole = IsAllAttached(pieces, infix);
      if (is_whole || CountAttached(pieces, infix) == 0 || infix.marks == "'") vote(infix);
      if (is_whole) return;
    }
    // An apostrophe at a word's end may as well be a quotation mark, so whole words decide there.
    if (first > 0 && !pieces[first].is_apostrophe()) vote(SuffixPattern(pieces, first));
    if (end < pieces.size() && !pieces[end - 1].is_apostrophe())
      vote(PrefixPattern(pieces, end - 1));
  });
}

void WordCutter::FinishLearning() {
  Vocabulary rules;
  for (const auto& [pattern, votes] : votes_)
    rules.Count((votes > 0 ? '+' : '-') + pattern, INT32_MAX);
  for (int32_t number = 0; number < rules_.size(); ++number) {
    const std::string_view rule = rules_[number];
    if (rule.starts_with('=') || (!rule.empty() && !votes_.contains(std::string(rule.substr(1)))))
      rules.Count(rule, INT32_MAX);
  }
  rules_ = std::move(rules);
  votes_.clear();
  words_.KeepCommonest(/*min_count=*/2, kMaxWholeWords);
  for (int32_t number = 0; number < words_.size(); ++number) {
    const std::string word(words_[number]);
    if (word == kNegation || Cut(word).size() > 1) rules_.Count('=' + word, INT32_MAX);
  }
  words_ = {};
}

Sentence WordCutter::Cut(std::string_view text) const {
  Sentence sentence{std::string(text)};
  std::vector<Sentence::Word>& words = sentence.words;
  const PieceJoiner joiner(rules_, text);
  for (const TextPiece& piece : joiner.pieces()) {
    const auto begin = static_cast<size_t>(piece.text.data() - text.data());
    if (!piece.is_joined) words.push_back({begin, begin});
    words.back().end = begin + piece.text.size();
  }
  if (rules_.Find(std::string("=") + kNegation) == Vocabulary::kUnknown) return sentence;
  for (size_t i = 1; i < words.size(); ++i) {
    if (const std::optional<size_t> at = FindNegation(text, words[i - 1], words[i]))
      words[i - 1].end = words[i].begin = *at;
  }
  return sentence;
}

}  // namespace paddle_lite
