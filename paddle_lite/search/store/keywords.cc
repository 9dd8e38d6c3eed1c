#include "paddle_lite/search/store/keywords.h"

#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <set>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

enum class TermPart : uint8_t { kSeparator, kLetter, kMark, kUnspaced };

TermPart PartInTerm(char32_t code) {
  if (code < 0x80) {
    const bool is_letter = (code | 0x20) >= 'a' && (code | 0x20) <= 'z';
    return is_letter || (code >= '0' && code <= '9') ? TermPart::kLetter : TermPart::kSeparator;
  }
  const char category = subwords::MajorCategory(code);
  const bool is_half_width_voicing = code == 0xFF9E || code == 0xFF9F;
  if (category == 'M' || is_half_width_voicing || IsInvisible(static_cast<int32_t>(code)) ||
      (code >= 0x1160 && code <= 0x11FF))  // The rest of a decomposed Korean syllable.
    return TermPart::kMark;
  if (category != 'L' && category != 'N') return TermPart::kSeparator;
  // Korean has spaces, but its particles are written onto its nouns.
  const bool is_korean = (code >= 0xAC00 && code <= 0xD7A3) || (code >= 0x1100 && code < 0x1160);
  return is_korean || IsOfUnspacedScript(static_cast<int32_t>(code)) ? TermPart::kUnspaced
                                                                     : TermPart::kLetter;
}

// An accent, or a vowel point of Hebrew or Arabic, which writers mostly leave out.
bool IsOptionalMark(char32_t code) {
  return (code >= 0x300 && code < 0x370) || (code >= 0x591 && code <= 0x5C7) ||
         (code >= 0x64B && code <= 0x65F) || code == 0x670;
}

std::string FormOfTerm(std::string_view word) {
  std::string folded;
  Normalize(word, {.fold_case = true, .invisible = Invisible::kDrop}, folded);
  std::string form;
  for (size_t at = 0; at < folded.size();) {
    char32_t code = subwords::NextCharacter(folded, at);
    if (PartInTerm(code) == TermPart::kSeparator || IsOptionalMark(code)) continue;
    // These have a stroke, which Unicode does not take apart.
    if (const size_t at_stroke = std::u32string_view(U"øłđħı").find(code);
        at_stroke != std::u32string_view::npos)
      code = std::u32string_view(U"oldhi")[at_stroke];
    if ((code >= 0xC0 && code < 0x400) || (code >= 0x1E00 && code < 0x2000)) {
      std::array<utf8proc_int32_t, 4> parts{};
      utf8proc_decompose_char(static_cast<int32_t>(code), parts.data(), parts.size(),
                              UTF8PROC_DECOMPOSE, nullptr);
      code = parts[0];
    }
    subwords::AppendCharacter(code, form);
  }
  return form;
}

void AppendForms(std::span<const Term> terms, std::string& forms) {
  for (const Term& term : terms) (forms += forms.empty() ? "" : " ") += term.form;
}

// The words, and as phrases those that marks join, such as "ERR-4021" or "v1.2".
std::vector<std::string> PhrasesOfQuery(std::string_view text) {
  constexpr size_t kMostTerms = 256;
  std::vector<Term> terms = FindTerms(text);
  terms.resize(std::min(terms.size(), kMostTerms));
  std::set<std::string> phrases;
  for (size_t first = 0, last = 0; last < terms.size(); ++last) {
    phrases.insert(terms[last].form);
    if (last + 1 < terms.size() && !terms[last].is_unspaced && !terms[last + 1].is_unspaced) {
      const std::string_view gap =
          text.substr(terms[last].end, terms[last + 1].begin - terms[last].end);
      if (gap.size() <= 2 && gap.find_first_not_of("-_./:@#") == std::string_view::npos) continue;
    }
    std::string phrase;
    AppendForms(std::span(terms).subspan(first, last + 1 - first), phrase);
    phrases.insert(std::move(phrase));
    first = last + 1;
  }
  std::vector<std::string> quoted;
  quoted.reserve(phrases.size());
  for (const std::string& phrase : phrases) quoted.push_back('"' + phrase + '"');
  return quoted;
}

void DropCommonPhrases(Database& database, int64_t chunks, std::vector<std::string>& phrases) {
  std::vector<std::string> rare;
  for (const std::string& phrase : phrases) {
    const int64_t count =
        database
            .Find("SELECT count(*) FROM (SELECT 1 FROM keywords WHERE keywords MATCH ? LIMIT ?)",
                  phrase, chunks / 10)
            .value_or(0);
    if (count > 0 && count < chunks / 10) rare.push_back(phrase);
  }
  if (!rare.empty()) phrases = std::move(rare);
}

}  // namespace

std::vector<Term> FindTerms(std::string_view text) {
  std::vector<Term> terms;
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const TermPart first = PartInTerm(subwords::NextCharacter(text, at));
    if (first == TermPart::kSeparator || first == TermPart::kMark) continue;
    for (size_t next = at; next < text.size(); at = next) {
      const TermPart part = PartInTerm(subwords::NextCharacter(text, next));
      if (part != TermPart::kMark && (part != TermPart::kLetter || first != part)) break;
    }
    Term term{FormOfTerm(text.substr(begin, at - begin)), begin, at, first == TermPart::kUnspaced};
    if (term.form.empty()) continue;
    // The version v2.3 is also written 2.3.
    if (term.form.size() > 1 && term.form[0] == 'v' &&
        term.form.find_first_not_of("0123456789", 1) == std::string::npos && text.size() > at + 1 &&
        text[at] == '.' && text[at + 1] >= '0' && text[at + 1] <= '9')
      term.form.erase(0, 1);
    if (term.is_unspaced && !terms.empty() && terms.back().is_unspaced && terms.back().end == begin)
      terms.push_back({terms.back().form + term.form, terms.back().begin, at, true});
    terms.push_back(std::move(term));
  }
  return terms;
}

void AddKeywords(Database& database, int64_t chunk, std::string_view context,
                 std::string_view text) {
  std::string forms;
  AppendForms(FindTerms(context), forms);
  AppendForms(FindTerms(text), forms);
  database.Run("INSERT INTO keywords(rowid, terms) VALUES(?, ?)", chunk, forms);
}

void RemoveKeywords(Database& database, int64_t document) {
  database.Run("DELETE FROM keywords WHERE rowid >= ? AND rowid < ?", FirstChunkOf(document),
               FirstChunkOf(document + 1));
}

KeywordQuery::KeywordQuery(Database& database, int64_t chunks, std::string_view text,
                           int64_t keeps_all_up_to)
    : database_(database) {
  std::vector<std::string> phrases = PhrasesOfQuery(text);
  const size_t count = phrases.size();
  if (chunks > keeps_all_up_to && phrases.size() > 1) DropCommonPhrases(database, chunks, phrases);
  has_dropped_words_ = phrases.size() < count;
  expression_ = fmt::format("{}", fmt::join(phrases, " OR "));
}

std::vector<ScoredChunk> KeywordQuery::Match(const std::vector<bool>* documents) const {
  std::vector<ScoredChunk> found;
  if (expression_.empty()) return found;
  Cursor row = database_.Query(
      "SELECT rowid, -bm25(keywords) FROM keywords WHERE keywords MATCH ? ORDER BY rowid",
      expression_);
  while (row.Next()) {
    const auto document = static_cast<size_t>(DocumentOfChunk(row.Integer(0)));
    if (documents == nullptr || (document < documents->size() && (*documents)[document]))
      found.push_back({static_cast<float>(row.Real(1)), row.Integer(0)});
  }
  return found;
}

std::vector<std::pair<int64_t, int64_t>> KeywordQuery::Highlights(int64_t chunk,
                                                                  std::string_view text) const {
  std::vector<std::pair<int64_t, int64_t>> spans;
  if (expression_.empty()) return spans;
  Cursor row = database_.Query(
      "SELECT highlight(keywords, 0, '[', ']') FROM keywords WHERE keywords MATCH ? AND rowid = ?",
      expression_, chunk);
  if (!row.Next()) return spans;
  const std::vector<std::string> forms = SplitList(row.Text(0), ' ');
  const std::vector<Term> terms = FindTerms(text);
  const auto characters = [&](size_t bytes) {
    return static_cast<int64_t>(subwords::CountCharacters(text.substr(0, bytes)));
  };
  // The forms of the context come first.
  int64_t place = std::ssize(terms) - std::ssize(forms);
  bool is_marked = false;
  for (const std::string& form : forms) {
    is_marked = is_marked || form.starts_with('[');
    if (is_marked && place >= 0) {
      const int64_t start = characters(terms[place].begin);
      if (spans.empty() || start > spans.back().second) spans.emplace_back(start, 0);
      spans.back().second = characters(terms[place].end);
    }
    is_marked = is_marked && !form.ends_with(']');
    ++place;
  }
  return spans;
}

}  // namespace paddle_lite
