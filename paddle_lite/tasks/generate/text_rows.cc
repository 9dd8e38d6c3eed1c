#include "paddle_lite/tasks/generate/text_rows.h"

#include <algorithm>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/tasks/answers/answer_files.h"
#include "paddle_lite/tasks/generate/generate.h"

namespace paddle_lite {

TextRows::TextRows(const schema::GenerateRequest& request, const RequestContext& context)
    : context_(context), kept_(ToVector(request.keep())) {
  Require(request.keep().empty() || request.has_input(),
          "keep needs an input to copy columns from");
  Require(request.has_input() || !request.chat() || request.has_prompt() || request.has_messages(),
          "output needs a prompt, messages or an input; a typed conversation is not saved");
  if (request.output().empty()) return;
  const auto destination = AnswerDestination::File(request.output(), context.host().on_notice);
  Require(destination.format != AnswerDestination::Format::kTensors,
          "{}: texts cannot be written as tensors; expected the ending .jsonl or .csv",
          request.output());
  file_ = std::make_unique<AtomicFile>(destination.path);
  is_csv_ = destination.format == AnswerDestination::Format::kCsv;
  if (is_csv_)
    file_->Append(
        fmt::format("{}{},{}\n", kept_.CsvHeader(), OwnName("text"), OwnName("finish_reason")));
}

std::string TextRows::OwnName(std::string name) const {
  while (std::ranges::count(kept_columns(), name, &ColumnRef::name) > 0)
    name.insert(0, "predicted_");
  return name;
}

void TextRows::Add(const Generation& generation, std::vector<std::string> kept) {
  const Batch row{.kept = {std::move(kept)}};
  for (size_t sample = 0; sample < generation.texts.size(); ++sample) {
    const SampleDetails& details = generation.details[sample];
    const std::string_view reason = ToString(details.finish_reason);
    if (is_csv_) {
      file_->Append(fmt::format(
          "{}{},{}\n", kept_.CsvFields(row, 0, 0),
          CsvField(TextAndCalls(generation.texts[sample], details.tool_calls)), reason));
      continue;
    }
    OrderedJson own = {{OwnName("text"), generation.texts[sample]},
                       {OwnName("finish_reason"), reason}};
    if (!details.reasoning.empty()) own[OwnName("reasoning")] = details.reasoning;
    if (!details.log_probabilities.empty()) own[OwnName("logprobs")] = details.log_probabilities;
    for (const auto& [id, name, arguments] : details.tool_calls)
      own[OwnName("tool_calls")].push_back({{"id", id}, {"name", name}, {"arguments", arguments}});
    const std::string line = '{' + kept_.JsonMembers(row, 0) + DumpJson(own).substr(1);
    file_ ? file_->Append(line + '\n') : context_.WriteRow(line);
  }
}

void TextRows::Finish() {
  if (file_) file_->Commit();
}

}  // namespace paddle_lite
