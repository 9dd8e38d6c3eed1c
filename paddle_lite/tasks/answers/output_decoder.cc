#include "paddle_lite/tasks/answers/output_decoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

void OutputDecoder::AppendJson(const Output& output, int64_t sample, std::string_view key,
                               std::string& text) const {
  text.append(key) += ':';
  if (!output.is_sequence) return AppendJsonStep(output, sample, text);
  int64_t step = output.offsets[sample];
  const int64_t steps = output.offsets[sample + 1] - step;
  AppendJsonLists({&steps, 1}, text, [&] { AppendJsonStep(output, step++, text); });
}

void OutputDecoder::AppendJsonStep(const Output& output, int64_t step, std::string& text) const {
  int64_t at = step * node_.type().width();
  AppendJsonLists(output.shape, text, [&] {
    text += output.ids.empty() ? JsonNumber(output.floats[at]) : std::to_string(output.ids[at]);
    ++at;
  });
}

int64_t OutputDecoder::JsonBytesOfStep() const {
  constexpr int64_t kBytesOfNumber = 16;
  return (node_.type().width() + 2) * kBytesOfNumber;
}

std::vector<std::string> OutputDecoder::CsvColumns() const {
  std::vector<std::string> names(node_.type().width(), std::string(name_));
  for (size_t i = 0; names.size() > 1 && i < names.size(); ++i) names[i] += fmt::format("_{}", i);
  return names;
}

void OutputDecoder::AppendCsv(const Output& output, int64_t sample, int /*row*/,
                              std::string& text) const {
  for (const float value : output.FloatsOf(sample)) text += fmt::format("{},", value);
  for (const int32_t id : output.IdsOf(sample)) text += fmt::format("{},", id);
}

Goal GoalOf(const OutputDecoders& decoders) {
  Goal goal;
  for (const auto& decoder : decoders) goal.targets.push_back(decoder->index());
  return goal;
}

}  // namespace paddle_lite
