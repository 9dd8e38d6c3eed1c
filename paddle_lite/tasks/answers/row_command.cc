#include "paddle_lite/tasks/answers/row_command.h"
#include "base/json.h"
#include "paddle_lite/batching/split_parts.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/answers/answer_files.h"

namespace paddle_lite {
namespace {

// Whether a row is one step of a series: it has a single value where a window has several steps.
bool IsStepOfSeries(const Graph& graph, std::string_view json) {
  if (!HasWindows(graph.config())) return false;
  const Json row = TryParseJson(json);
  if (!row.is_object()) return row.is_number();
  for (const auto& [name, value] : row.items()) {
    const bool is_list =
        value.is_array() ||
        (value.is_string() && value.get<std::string>().find_first_of(" [") != std::string::npos);
    for (const int input : graph.inputs()) {
      const DataLayerConfig& data = graph.node(input).config->data();
      if (!is_list && data.window().past() > 1 &&
          FoldCase(graph.node(input).encoder->columns()[0].name) == FoldCase(name))
        return true;
    }
  }
  return false;
}

CommandResult RunRowJob(const RowJob& job, int batch_size, const RequestContext& context) {
  std::vector<EncodedRow> batch;
  for (size_t index = 0; index < job.rows.size(); ++index) {
    try {
      batch.push_back(job.runner->Encode(job.rows[index], job.truncate));
    } catch (const Error& error) {
      Fail("input {}: {}", index, error.what());
    }
    if (std::ssize(batch) < batch_size && index + 1 < job.rows.size()) continue;
    job.runner->PredictRows(batch);
    for (int64_t sample = 0; sample < std::ssize(batch); ++sample)
      context.WriteRow(job.answer_row(sample));
    batch.clear();
  }
  return {{{"samples", job.rows.size()}}};
}

}  // namespace

CommandResult RowCommand::Run(RequestContext& context) const {
  // The reader of files cuts windows itself, so it cannot take rows that list whole ones.
  if (HasWindows(model->graph.config())) {
    if (const std::optional<RowJob> job = Start(context))
      return RunRowJob(*job, BatchSize(model->graph.config(), rows.batch_size()), context);
  }
  const FileJob job{
      model,
      model->Files(rows.input(), "input"),
      rows.output().empty()
          ? AnswerDestination::Stream(*context.host().rows, context.host().on_row_bytes)
          : AnswerDestination::File(rows.output(), NoticeOf(model->options)),
      ToVector(rows.keep()),
      rows.batch_size(),
      TruncateOf(rows.long_texts()),
      context.host().on_tokens};
  return {{{"samples", AnswerFiles(job, make_decoders(*model, job.Decoding(k)))}}};
}

std::optional<RowJob> RowCommand::Start(RequestContext& context) const {
  if (rows.input().rows().empty() || !rows.output().empty() || !rows.keep().empty() ||
      IsStepOfSeries(model->graph, rows.input().rows(0)))
    return std::nullopt;
  const auto answerer = context.Kept<Answerer>(key, [this] {
    return std::make_shared<Answerer>(model,
                                      make_decoders(*model, {.k = k, .may_read_texts = true}));
  });
  return RowJob{.runner = answerer,
                .rows = ToVector(rows.input().rows()),
                .truncate = TruncateOf(rows.long_texts()),
                .bytes_of_answer = &EncodedRow::json_bytes,
                .answer_row = [answerer](int64_t sample) { return answerer->JsonOf(sample); }};
}

}  // namespace paddle_lite
