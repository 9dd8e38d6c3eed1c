// Pre-tokenizers, which split a text into the words that the subword model then encodes one by one.

#include <map>
#include <string>

#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/pattern.h"
#include "paddle_lite/text/text_steps.h"

namespace paddle_lite::subwords {
namespace {

// What becomes of the delimiters that a word is split at.
enum class SplitBehavior : uint8_t {
  kRemoved,
  kIsolated,
  kMergedWithPrevious,
  kMergedWithNext,
  kContiguous
};

SplitBehavior BehaviorOf(const JsonOptions& step) {
  static const std::map<std::string, SplitBehavior> kBehaviors = {
      {"Removed", SplitBehavior::kRemoved},
      {"Isolated", SplitBehavior::kIsolated},
      {"MergedWithPrevious", SplitBehavior::kMergedWithPrevious},
      {"MergedWithNext", SplitBehavior::kMergedWithNext},
      {"Contiguous", SplitBehavior::kContiguous}};
  const auto found = kBehaviors.find(step.Text("behavior", "Isolated"));
  if (found == kBehaviors.end())
    step.FailOn("behavior", "Removed, Isolated, MergedWithPrevious, MergedWithNext or Contiguous");
  return found->second;
}

// Takes the parts of a word in order, and decides where new words start.
class SplitWriter {
 public:
  SplitWriter(AlignedView word, SplitBehavior behavior, AlignedWords& out)
      : word_(word), behavior_(behavior), out_(out) {}

  // The part runs from the end of the last one to `end`.
  void Add(size_t end, bool is_delimiter) {
    if (end == begin_) return;
    if (!JoinsLastPart(is_delimiter)) out_.EndWord();
    if (!is_delimiter || behavior_ != SplitBehavior::kRemoved)
      out_.Append(word_.Slice(begin_, end));
    begin_ = end;
    last_was_delimiter_ = is_delimiter;
  }

 private:
  bool JoinsLastPart(bool is_delimiter) const {
    if (behavior_ == SplitBehavior::kMergedWithPrevious)
      return is_delimiter && !last_was_delimiter_;
    if (behavior_ == SplitBehavior::kMergedWithNext) return !is_delimiter && last_was_delimiter_;
    return behavior_ == SplitBehavior::kContiguous && is_delimiter == last_was_delimiter_;
  }

  AlignedView word_;
  SplitBehavior behavior_;
  AlignedWords& out_;
  size_t begin_ = 0;
  bool last_was_delimiter_ = false;
};

TextStep SplitAtCharacters(bool (*is_delimiter)(char32_t), SplitBehavior behavior) {
  return [is_delimiter, behavior](AlignedView word, AlignedWords& out) {
    SplitWriter writer(word, behavior, out);
    for (size_t end = 0; end < word.text.size();) {
      const size_t begin = end;
      if (!is_delimiter(NextCharacter(word.text, end))) continue;
      writer.Add(begin, false);
      writer.Add(end, true);
    }
    writer.Add(word.text.size(), false);
  };
}

// With `invert`, the delimiters are what lies between the matches.
TextStep SplitAtMatches(const Pattern& pattern, SplitBehavior behavior, bool invert) {
  return [pattern, behavior, invert](AlignedView word, AlignedWords& out) {
    SplitWriter writer(word, behavior, out);
    size_t from = 0;
    while (const auto match = pattern.Find(word.text, from)) {
      writer.Add(match->begin, invert);
      writer.Add(match->end, !invert);
      from = match->end;
    }
    writer.Add(word.text.size(), invert);
  };
}

void StartWithSpace(AlignedView word, AlignedWords& out) {
  if (!word.text.starts_with(' ')) out.Append(" ", word.origins[0]);
  out.Append(word);
}

void SpellBytesAsCharacters(AlignedView word, AlignedWords& out) {
  std::string spelling;
  size_t copied = 0;
  for (size_t at = 0; at < word.text.size(); ++at) {
    const char32_t code = CharacterOfByte(word.text[at]);
    if (code < 0x80) continue;
    spelling.clear();
    AppendCharacter(code, spelling);
    if (at > copied) out.Append(word.Slice(copied, at));
    out.Append(spelling, word.origins[at]);
    copied = at + 1;
  }
  out.Append(word.Slice(copied, word.text.size()));
}

void AddByteLevel(const JsonOptions& step, TextSteps& steps) {
  // GPT-2's pattern, which a ByteLevel step implies.
  constexpr std::string_view kWords =
      R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
  step.AllowOnly({"add_prefix_space", "trim_offsets", "use_regex"});
  if (step.Flag("add_prefix_space", true)) steps.emplace_back(StartWithSpace);
  if (step.Flag("use_regex", true))
    steps.push_back(SplitAtMatches(Pattern(kWords), SplitBehavior::kIsolated, /*invert=*/false));
  steps.emplace_back(SpellBytesAsCharacters);
}

TextStep MakeMetaspace(const JsonOptions& step) {
  return [options = MetaspaceOptions(step)](AlignedView word, AlignedWords& out) {
    const auto has_space_at = [&](size_t at) {
      return word.text[at] == ' ' || (word.text[at] == options.replacement[0] &&
                                      word.text.substr(at).starts_with(options.replacement));
    };
    if (options.prepends && !has_space_at(0) &&
        (!options.prepends_only_first || word.origins[0].begin == 0))
      out.Append(options.replacement, word.origins[0]);
    size_t copied = 0;
    for (size_t at = 0; at < word.text.size(); ++at) {
      if (!has_space_at(at)) continue;
      out.Append(word.Slice(copied, at));
      if (options.splits) out.EndWord();
      out.Append(options.replacement, word.origins[at]);
      copied = at + (word.text[at] == ' ' ? 1 : options.replacement.size());
    }
    out.Append(word.Slice(copied, word.text.size()));
  };
}

void AddPreTokenizer(const JsonOptions& step, TextSteps& steps) {
  const std::string type = step.type();
  if (type == "ByteLevel") {
    AddByteLevel(step, steps);
  } else if (type == "Metaspace") {
    steps.push_back(MakeMetaspace(step));
  } else if (type == "Split") {
    step.AllowOnly({"pattern", "behavior", "invert"});
    steps.push_back(
        SplitAtMatches(Pattern::Of(step), BehaviorOf(step), step.Flag("invert", false)));
  } else if (type == "Digits") {
    step.AllowOnly({"individual_digits"});
    steps.push_back(SplitAtCharacters([](char32_t code) { return MajorCategory(code) == 'N'; },
                                      step.Flag("individual_digits", false)
                                          ? SplitBehavior::kIsolated
                                          : SplitBehavior::kContiguous));
  } else if (type == "Punctuation") {
    step.AllowOnly({"behavior"});
    steps.push_back(SplitAtCharacters(IsBertPunctuation, BehaviorOf(step)));
  } else if (type == "WhitespaceSplit" || type == "BertPreTokenizer") {
    step.AllowOnly({});
    steps.push_back(SplitAtCharacters(IsWhiteSpace, SplitBehavior::kRemoved));
    if (type == "BertPreTokenizer")
      steps.push_back(SplitAtCharacters(IsBertPunctuation, SplitBehavior::kIsolated));
  } else {
    step.FailOnType(
        "BertPreTokenizer, ByteLevel, Digits, Metaspace, Punctuation, Sequence, Split and "
        "WhitespaceSplit");
  }
}

}  // namespace

MetaspaceOptions::MetaspaceOptions(const JsonOptions& step)
    : replacement(step.Text("replacement")), splits(step.Flag("split", true)) {
  // Older files have add_prefix_space, and repeat the replacement as str_rep.
  step.AllowOnly({"replacement", "prepend_scheme", "split", "add_prefix_space", "str_rep"});
  if (CountCharacters(replacement) != 1) step.FailOn("replacement", "one character");
  const std::string scheme = step.Text("prepend_scheme", "always");
  if (scheme != "always" && scheme != "first" && scheme != "never")
    step.FailOn("prepend_scheme", "always, first or never");
  prepends = scheme != "never" && step.Flag("add_prefix_space", true);
  prepends_only_first = scheme == "first";
}

TextSteps MakePreTokenizers(const Json& json) {
  TextSteps steps;
  ForEachStep(json, "pre_tokenizer", "pretokenizers",
              [&](const JsonOptions& step) { AddPreTokenizer(step, steps); });
  return steps;
}

}  // namespace paddle_lite::subwords
