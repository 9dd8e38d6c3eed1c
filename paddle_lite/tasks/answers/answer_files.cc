#include "paddle_lite/tasks/answers/answer_files.h"
#include <algorithm>
#include <utility>
#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {
namespace {

// The steps of its longest column, and the further windows of its long texts.
int64_t TokensInBatch(const Batch& batch) {
  int64_t tokens = 0;
  for (const Column& column : batch.columns) {
    if (!column.offsets.empty()) tokens = std::max<int64_t>(tokens, column.offsets.back());
  }
  for (const LongText& text : batch.long_texts) tokens += std::ssize(text.rest);
  return tokens;
}

}  // namespace

DecodingOptions FileJob::Decoding(int k) const {
  using Format = AnswerDestination::Format;
  return {.k = destination.format == Format::kTensors ? 0 : k,
          .may_read_texts =
              destination.format == Format::kJsonLines && AreRows(model->graph.config(), input)};
}

int64_t AnswerFiles(const FileJob& job, OutputDecoders decoders) {
  const Graph& graph = job.model->graph;
  FilePass pass{job.input, GoalOf(decoders), std::make_unique<KeptColumns>(job.keep)};
  for (const auto& decoder : decoders) decoder->Prepare(pass);
  Answerer answerer(job.model, std::move(decoders), {.truncate = job.truncate}, pass);
  // Where samples are windows of a series, no answer belongs to a row of the file.
  pass.files.options.keeps_blank_rows = !ReadsWindows(graph, answerer.predictor().plan());
  const auto writer = AnswerWriter::Make(job.destination, answerer, *pass.kept);
  int64_t answers = 0;
  std::vector<int64_t> samples;
  answerer.PredictFiles(pass, BatchSize(graph.config(), job.batch_size), [&](const Batch& batch) {
    if (job.on_tokens) job.on_tokens(TokensInBatch(batch));
    samples.clear();
    for (int64_t sample = 0; sample < batch.samples; ++sample) {
      const auto answers_it = [&](const auto& decoder) { return decoder->Answers(batch, sample); };
      if (std::ranges::all_of(answerer.decoders(), answers_it)) samples.push_back(sample);
    }
    if (samples.empty()) return;
    if (answers == 0) pass.kept->ChooseShown(batch, samples);
    writer->Add(batch, samples);
    answers += std::ssize(samples);
  });
  writer->Finish();
  return answers;
}

}  // namespace paddle_lite
