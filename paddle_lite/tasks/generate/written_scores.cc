#include "paddle_lite/tasks/generate/written_scores.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"

namespace paddle_lite {
namespace {

std::u32string WithoutWhiteSpace(std::string_view text) {
  const std::string valid = subwords::RepairUtf8(text);
  std::u32string characters;
  for (size_t at = 0; at < valid.size();) {
    const char32_t code = subwords::NextCharacter(valid, at);
    if (!subwords::IsWhiteSpace(code)) characters += code;
  }
  return characters;
}

std::vector<std::u32string_view> SortedNgrams(std::u32string_view text, size_t length) {
  std::vector<std::u32string_view> ngrams;
  for (size_t at = 0; at + length <= text.size(); ++at) ngrams.push_back(text.substr(at, length));
  std::ranges::sort(ngrams);
  return ngrams;
}

// JSON that is past the reader's limits counts as text.
Json ParseAnswer(std::string_view text) {
  try {
    return TryParseJson(text);
  } catch (const Error&) {
    return Json::value_t::discarded;
  }
}

bool IsToolCall(const Json& value) {
  return value.is_object() && value.size() == 2 && value.value("name", Json()).is_string() &&
         value.value("arguments", Json()).is_object();
}

using NamedValues = std::vector<std::pair<std::string, Json>>;

// Nothing if the text is neither a JSON object or list, nor has calls on its last lines.
std::optional<NamedValues> FieldsOfAnswer(std::string_view text) {
  NamedValues fields;
  if (const Json whole = ParseAnswer(text); whole.is_structured() && !IsToolCall(whole)) {
    for (const auto& [key, value] : whole.items())
      fields.emplace_back(whole.is_array() ? "(items)" : key, value);
    return fields;
  }
  for (const std::string& line : SplitList(text, '\n')) {
    const Json call = ParseAnswer(line);
    if (!IsToolCall(call)) {
      fields.clear();
      continue;
    }
    fields.emplace_back("(function)", call["name"]);
    for (const auto& [key, value] : call["arguments"].items())
      fields.emplace_back(call["name"].get<std::string>() + '.' + key, value);
  }
  return fields.empty() ? std::nullopt : std::optional(std::move(fields));
}

}  // namespace

NgramCounts::NgramCounts(std::string_view expected, std::string_view answer) {
  const std::u32string reference = WithoutWhiteSpace(expected);
  const std::u32string hypothesis = WithoutWhiteSpace(answer);
  for (size_t length = 1; length <= std::min(orders.size(), reference.size()); ++length) {
    const std::vector<std::u32string_view> wanted = SortedNgrams(reference, length);
    const std::vector<std::u32string_view> written = SortedNgrams(hypothesis, length);
    std::vector<std::u32string_view> shared;
    std::ranges::set_intersection(wanted, written, std::back_inserter(shared));
    orders[length - 1] = {static_cast<double>(wanted.size()), static_cast<double>(written.size()),
                          static_cast<double>(shared.size())};
  }
}

void NgramCounts::Add(const NgramCounts& other) {
  for (size_t i = 0; i < orders.size(); ++i) {
    orders[i].expected += other.orders[i].expected;
    orders[i].written += other.orders[i].written;
    orders[i].shared += other.orders[i].shared;
  }
}

double NgramCounts::ChrF() const {
  constexpr double kBetaSquared = 4;
  double precision = 0;
  double recall = 0;
  double count = 0;
  for (const auto& [expected, written, shared] : orders) {
    if (expected == 0 || written == 0) continue;
    precision += shared / written;
    recall += shared / expected;
    ++count;
  }
  if (precision == 0) return 0;
  return (1 + kBetaSquared) * precision * recall / (kBetaSquared * precision + recall) / count;
}

AnswerScore::AnswerScore(std::string_view expected, std::string_view answer)
    : is_exact(Trim(expected) == Trim(answer)), ngrams(expected, answer) {
  const std::optional<NamedValues> wanted = FieldsOfAnswer(expected);
  const std::optional<NamedValues> written = FieldsOfAnswer(answer);
  expects_json = wanted.has_value();
  is_json = written.has_value();
  // A call where a text is expected is a mistake in the fields too.
  if (!expects_json && !(is_json && !written->empty() && written->front().first == "(function)"))
    return;
  is_exact = is_exact || (is_json && wanted == written);
  NamedValues missing = wanted.value_or(NamedValues());
  for (const auto& [name, value] : missing) ++fields[name].expected;
  for (const auto& field : written.value_or(NamedValues())) {
    ++fields[field.first].written;
    const auto found = std::ranges::find(missing, field);
    if (found == missing.end()) continue;
    ++fields[field.first].right;
    missing.erase(found);
  }
  for (const auto& [name, counts] : fields) all_fields.Add(counts);
}

}  // namespace paddle_lite
