#include "paddle_lite/api/predictor.h"
#include <algorithm>
#include <utility>
#include "paddle_lite/api/request.h"
#include "paddle_lite/inference/tokenize.h"
#include "paddle_lite/tasks/answers/answer_files.h"

namespace paddle_lite {
namespace {

// Throws unless the request's schema allows it.
int CheckedLabelCount(int k) {
  Request("predict").Set("k", std::to_string(k));
  return k;
}

std::unique_ptr<Answerer> MakeAnswerer(const Model& model, const PredictorOptions& options) {
  return std::make_unique<Answerer>(
      model.shared_state(),
      ChooseDecoders(model.state(), options.layers,
                     {.k = CheckedLabelCount(options.k), .may_read_texts = true}),
      InferenceOptions{.threads = options.threads,
                       .seed = options.seed,
                       .truncate = options.truncate,
                       .zeroes_unknown_users = options.zeroes_unknown_users});
}

int64_t PredictTo(AnswerDestination destination, const Model& model,
                  const PredictOptions& options) {
  const FileJob job{model.shared_state(), model.state().Files(options.input),
                    std::move(destination), options.keep, options.batch_size};
  return AnswerFiles(job, ChooseDecoders(model.state(), options.layers,
                                         job.Decoding(CheckedLabelCount(options.k))));
}

}  // namespace

int64_t Model::Predict(const PredictOptions& options, const std::filesystem::path& output) const {
  return PredictTo(AnswerDestination::File(output, NoticeOf(state_->options)), *this, options);
}

int64_t Model::Predict(const PredictOptions& options, std::ostream& output) const {
  return PredictTo(AnswerDestination::Stream(output), *this, options);
}

std::vector<TextToken> Model::Tokenize(std::string_view text, bool add_special_tokens) const {
  return TokenizeText(state_->graph, text, add_special_tokens);
}

Predictor::Predictor(const Model& model, const PredictorOptions& options)
    : answerer_("Predictor", MakeAnswerer(model, options)) {}

Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

Output Predictor::Predict(const Inputs& inputs) {
  answerer_->Predict(inputs);
  return outputs()[0];
}

std::span<float> Predictor::PredictInto(const Inputs& inputs, std::span<float> buffer) {
  const Output first = Predict(inputs);
  Require(first.ids.empty(), "expected an output of floats, but \"{}\" gives ids", first.layer);
  Require(first.floats.size() <= buffer.size(), "expected room for the {} floats of \"{}\", got {}",
          first.floats.size(), first.layer, buffer.size());
  std::ranges::copy(first.floats, buffer.begin());
  return buffer.first(first.floats.size());
}

EncodedRow Predictor::Encode(std::string_view json, std::optional<bool> truncate) const {
  return answerer_->Encode(json, truncate);
}

void Predictor::ReadAhead(EncodedRow& row, int64_t tokens) { answerer_->ReadAhead(row, tokens); }

Output Predictor::PredictRows(std::span<const EncodedRow> rows) {
  answerer_->PredictRows(rows);
  return outputs()[0];
}

const std::vector<InputColumn>& Predictor::columns() const { return answerer_->columns(); }
bool Predictor::cuts_texts() const { return answerer_->predictor().cuts_texts(); }
std::string Predictor::JsonOf(int64_t sample) const { return answerer_->JsonOf(sample); }
const std::vector<Output>& Predictor::outputs() const { return answerer_->outputs(); }
std::span<const UnseenValues> Predictor::unseen() const { return answerer_->predictor().unseen(); }

Output Predictor::output(std::string_view layer) const {
  const std::span<const Output> all = outputs();
  if (const auto found = std::ranges::find(all, layer, &Output::layer); found != all.end())
    return *found;
  std::vector<std::string> names;
  for (const Output& each : all) names.emplace_back(each.layer);
  Fail("the predictor gives no layer \"{}\"{}", layer, Suggest(layer, names));
}

}  // namespace paddle_lite
