// Normalizers, which rewrite a text before it is split into words.

#include <utf8proc.h>

#include <string>

#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/pattern.h"
#include "paddle_lite/text/text_steps.h"

namespace paddle_lite::subwords {
namespace {

// `replace(code, replacement)` returns whether it replaces the character. `replacement` starts
// empty.
template <typename Replace>
void ReplaceCharacters(AlignedView word, AlignedWords& out, const Replace& replace) {
  std::string replacement;
  size_t copied = 0;
  for (size_t end = 0; end < word.text.size();) {
    const size_t begin = end;
    if (!replace(NextCharacter(word.text, end), replacement)) continue;
    out.Append(word.Slice(copied, begin));
    out.Append(replacement, word.OriginOf(begin, end));
    replacement.clear();
    copied = end;
  }
  out.Append(word.Slice(copied, word.text.size()));
}

TextStep RemoveCharacters(bool (*is_removed)(char32_t)) {
  return [is_removed](AlignedView word, AlignedWords& out) {
    ReplaceCharacters(
        word, out, [&](char32_t code, std::string&) { return code >= 0x80 && is_removed(code); });
  };
}

void CleanBertText(AlignedView word, AlignedWords& out) {
  ReplaceCharacters(word, out, [](char32_t code, std::string& replacement) {
    if (code >= ' ' && code <= '~') return false;
    if (IsBertControl(code)) return true;
    if (IsWhiteSpace(code)) replacement = " ";
    return !replacement.empty();
  });
}

void SpaceOutIdeographs(AlignedView word, AlignedWords& out) {
  ReplaceCharacters(word, out, [](char32_t code, std::string& replacement) {
    if (code < 0x80 || !IsBertIdeograph(code)) return false;
    replacement += ' ';
    AppendCharacter(code, replacement);
    replacement += ' ';
    return true;
  });
}

void AddBertNormalizer(const JsonOptions& step, TextSteps& steps) {
  step.AllowOnly({"clean_text", "handle_chinese_chars", "strip_accents", "lowercase"});
  const bool lowercase = step.Flag("lowercase", true);
  if (step.Flag("clean_text", true)) steps.emplace_back(CleanBertText);
  if (step.Flag("handle_chinese_chars", true)) steps.emplace_back(SpaceOutIdeographs);
  if (step.Flag("strip_accents", lowercase)) {
    steps.push_back(MakeUnicodeNormalizer(/*compatible=*/false, /*composed=*/false));
    steps.push_back(RemoveCharacters(IsBertAccent));
  }
  if (lowercase) steps.emplace_back(Lowercase);
}

TextStep MakeReplace(const JsonOptions& step) {
  step.AllowOnly({"pattern", "content"});
  return [pattern = Pattern::Of(step), content = step.Text("content")](AlignedView word,
                                                                       AlignedWords& out) {
    size_t copied = 0;
    while (const auto match = pattern.Find(word.text, copied)) {
      out.Append(word.Slice(copied, match->begin));
      out.Append(content, word.OriginOf(match->begin, match->end));
      copied = match->end;
    }
    out.Append(word.Slice(copied, word.text.size()));
  };
}

TextStep MakePrepend(const JsonOptions& step) {
  step.AllowOnly({"prepend"});
  return [prefix = step.Text("prepend")](AlignedView word, AlignedWords& out) {
    out.Append(prefix, word.origins[0]);
    out.Append(word);
  };
}

TextStep MakeStrip(const JsonOptions& step) {
  step.AllowOnly({"strip_left", "strip_right"});
  return [left = step.Flag("strip_left", true), right = step.Flag("strip_right", true)](
             AlignedView word, AlignedWords& out) {
    const size_t begin = left ? SkipWhiteSpace(word.text, 0) : 0;
    const size_t end = right ? SkipWhiteSpaceBack(word.text, word.text.size()) : word.text.size();
    if (begin < end) out.Append(word.Slice(begin, end));
  };
}

TextStep MakeNormalizer(const JsonOptions& step) {
  const std::string type = step.type();
  if (type == "Precompiled") return MakeCharsmapNormalizer(step);
  if (type == "Replace") return MakeReplace(step);
  if (type == "Prepend") return MakePrepend(step);
  if (type == "Strip") return MakeStrip(step);
  TextStep plain;
  if (type == "Lowercase") plain = Lowercase;
  if (type == "StripAccents")
    plain = RemoveCharacters([](char32_t code) { return MajorCategory(code) == 'M'; });
  if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD")
    plain = MakeUnicodeNormalizer(type[2] == 'K', type.back() == 'C');
  if (!plain) {
    step.FailOnType(
        "BertNormalizer, Lowercase, NFC, NFD, NFKC, NFKD, Precompiled, Prepend, Replace, Sequence, "
        "Strip and StripAccents");
  }
  step.AllowOnly({});
  return plain;
}

}  // namespace

void Lowercase(AlignedView word, AlignedWords& out) {
  ReplaceCharacters(word, out, [](char32_t code, std::string& replacement) {
    if (code < 0x80 && (code < 'A' || code > 'Z')) return false;
    const auto lower = static_cast<char32_t>(utf8proc_tolower(static_cast<int32_t>(code)));
    if (lower == code) return false;
    AppendCharacter(lower, replacement);
    if (code == 0x130) AppendCharacter(0x307, replacement);  // İ keeps its dot as a mark.
    return true;
  });
}

TextSteps MakeNormalizers(const Json& json) {
  TextSteps steps;
  ForEachStep(json, "normalizer", "normalizers", [&](const JsonOptions& step) {
    if (step.type() == "BertNormalizer") return AddBertNormalizer(step, steps);
    steps.push_back(MakeNormalizer(step));
  });
  return steps;
}

}  // namespace paddle_lite::subwords
