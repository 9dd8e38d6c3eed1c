#include "paddle_lite/training/save_dir/checkpoint.h"

#include <cmath>

#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/weight_loading.h"

namespace paddle_lite {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunIdentity, config, seed, train_data, test_data, held_out_share,
                                   steps_in_pass, passes, device)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunPosition, step, samples, pass, in_pass, steps_in_pass,
                                   samples_in_pass, learning_rate)

namespace {

constexpr const char* kStateTensor = "checkpoint/state";
constexpr const char* kHistoryTensor = "checkpoint/history";

// JSON writes NaN and infinity as null.
double NumberOrNan(const nlohmann::json& value) {
  return value.is_null() ? NAN : value.get<double>();
}

Json EvaluationToJson(const Evaluation& evaluation) {
  return {{"data", evaluation.data},
          {"samples", evaluation.samples},
          {"loss", evaluation.loss},
          {"metrics", evaluation.metrics}};
}

Evaluation EvaluationFromJson(const Json& json) {
  Evaluation evaluation{json.at("samples"), NumberOrNan(json.at("loss")), {}, json.at("data")};
  for (const Json& metric : json.at("metrics"))
    evaluation.metrics.emplace_back(metric.at(0), NumberOrNan(metric.at(1)));
  return evaluation;
}

Json StartToJson(const StartingScores& start) {
  return {{"evaluation", EvaluationToJson(start.evaluation)},
          {"metric", start.scores.metric},
          {"form", start.scores.form},
          {"setting", start.scores.setting},
          {"value", start.scores.Value()},
          {"parts", start.scores.parts}};
}

StartingScores StartFromJson(const Json& json) {
  StartingScores start{EvaluationFromJson(json.at("evaluation")),
                       {.metric = json.at("metric"),
                        .form = json.at("form"),
                        .setting = json.at("setting"),
                        .exact = NumberOrNan(json.at("value"))}};
  for (const Json& part : json.at("parts"))
    start.scores.Add(NumberOrNan(part.at(0)), NumberOrNan(part.at(1)));
  return start;
}

nlohmann::json RecordToJson(const RunRecord& record) {
  nlohmann::json json = {{"step", record.step},
                         {"pass", record.pass},
                         {"learning_rate", record.learning_rate},
                         {"train_loss", record.train_loss},
                         {"ends_pass", record.ends_pass}};
  if (record.evaluation) json["evaluation"] = EvaluationToJson(*record.evaluation);
  return json;
}

RunRecord RecordFromJson(const nlohmann::json& json) {
  RunRecord record{json.at("step"), json.at("pass"), NumberOrNan(json.at("learning_rate")),
                   NumberOrNan(json.at("train_loss")), json.at("ends_pass")};
  Require(record.step >= 0 && record.pass > 0, "a logged step or epoch is negative or zero");
  if (json.contains("evaluation")) record.evaluation = EvaluationFromJson(json["evaluation"]);
  return record;
}

ModelExtras CheckpointExtras(const NamedMatrices& matrices, const Tensor& state,
                             const Tensor& history) {
  ModelExtras extras{.tensors = {{kStateTensor, state}, {kHistoryTensor, history}}};
  for (const auto& [name, matrix] : matrices)
    extras.matrices[std::string(kCheckpointPrefix) + name] = matrix;
  return extras;
}

RunState ReadRunState(const Safetensors& file) {
  const auto text_of = [&](const char* name) {
    Require(file.tensors.contains(name), "it has no tensor \"{}\"", name);
    const Tensor& text = file.tensors.at(name);
    Require(text.type == ElementType::kU8, "\"{}\" is not text", name);
    return text.view();
  };
  const nlohmann::json json = ParseJson(text_of(kStateTensor));
  RunState state{json.at("identity"), json.at("position"), json.at("loss_totals"),
                 json.at("recorded_totals")};
  state.sampling_rules = json.value("sampling_rules", 1);
  Require(state.sampling_rules >= 1 && state.sampling_rules <= RunState().sampling_rules,
          "its sampling rules are of version {}", state.sampling_rules);
  state.calibrates_probabilities = json.value("calibrates_probabilities", false);
  if (json.contains("start")) state.start = StartFromJson(json["start"]);
  for (const std::string& line : SplitList(text_of(kHistoryTensor), '\n'))
    state.history.push_back(RecordFromJson(ParseJson(line)));

  const RunPosition& position = state.position;
  for (const int64_t count : {position.step, position.samples, int64_t{position.pass},
                              position.steps_in_pass, position.samples_in_pass}) {
    Require(count >= 0 && count <= int64_t{1} << 46, "it has a step or sample count of {}", count);
  }
  Require(state.recorded_totals.size() == state.loss_totals.size(), "its totals do not match");
  return state;
}

}  // namespace

void WriteCheckpoint(const std::filesystem::path& path, const Network& network,
                     const NamedMatrices& matrices, const RunState& state,
                     const GatherTensor& gather) {
  Json json = {{"identity", state.identity},
               {"position", state.position},
               {"sampling_rules", state.sampling_rules},
               {"calibrates_probabilities", state.calibrates_probabilities},
               {"loss_totals", state.loss_totals},
               {"recorded_totals", state.recorded_totals}};
  if (state.start) json["start"] = StartToJson(*state.start);
  std::string history;
  for (const RunRecord& record : state.history) history += RecordToJson(record).dump() + '\n';
  ModelExtras extras =
      CheckpointExtras(matrices, TensorOfBytes(json.dump()), TensorOfBytes(history));
  extras.gather = gather;
  WriteModelFile(path, network.graph, network.weights, network.backend, Precision::kAsLoaded,
                 extras);
}

void RequireLoadableCheckpoint(const Graph& graph, const NamedMatrices& matrices) {
  const Tensor long_text{ElementType::kU8, {INT32_MAX}};  // Only its size goes into the header.
  RequireLoadableOnceSaved(graph, CheckpointExtras(matrices, long_text, long_text));
}

Checkpoint::Checkpoint(const std::filesystem::path& file) : model(file) {
  try {
    state = ReadRunState(model.contents());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    Fail("{}: not a checkpoint, or a damaged one: {}", path(), error.what());
  }
}

void Checkpoint::Load(const NamedMatrices& matrices, Backend& backend) const {
  const auto& tensors = model.contents().tensors;
  for (const auto& [name, matrix] : matrices) {
    const auto found = tensors.find(std::string(kCheckpointPrefix) + name);
    Require(found != tensors.end() && found->second.type == ElementType::kF32 &&
                found->second.size() == matrix.whole_size(),
            "{}: expected a tensor \"{}{}\" of {} floats", path(), kCheckpointPrefix, name,
            matrix.whole_size());
    CopyTensor(found->second, matrix.values, backend, matrix.slice);
  }
}

std::optional<Checkpoint> ReadLatestCheckpoint(const std::vector<std::filesystem::path>& paths,
                                               const Notice& notice) {
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    try {
      return Checkpoint(*path);
    } catch (const Error& error) {
      if (path + 1 == paths.rend()) throw;
      notice(fmt::format("{}; trying the checkpoint before it", error.what()));
    }
  }
  return std::nullopt;
}

}  // namespace paddle_lite
