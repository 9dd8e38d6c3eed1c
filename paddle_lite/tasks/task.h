// A task is what a user wants from a model, such as to classify or to forecast. It registers
// itself, and the rest of the library knows it only through this class.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layers/registry.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/tasks/answers/output_decoder.h"
#include "paddle_lite/tasks/drafting/draft_config.h"
#include "paddle_lite/tasks/metrics.h"
#include "paddle_lite/tasks/report/report.h"

namespace paddle_lite {

class RequestContext;
class SoftTargets;
namespace schema {
class TestRequest;
class TrainRequest;
}  // namespace schema

// What tasks have measured on held-out samples, under names of their own. The lists of several
// folds are joined.
using HeldOutFindings = std::map<std::string, std::vector<double>>;

// A trained model whose answers can be adjusted on samples that it was not trained on.
struct Calibration {
  ModelState& model;
  const Ranks& ranks;
  int64_t training_samples;
  // Runs the model on this rank's share of the validation split. It is null if there is none.
  std::function<void(const BatchObserver&)> run_on_validation;
  // The same for a random sample of up to `count` training samples.
  std::function<void(int64_t count, const BatchObserver&)> run_on_training;
  // It has what the folds have found that stand in for a validation split, and gets what this
  // finds.
  HeldOutFindings& findings;
  bool calibrates_probabilities;
  const SoftTargets* soft_targets;  // Null unless there is a teacher.
};

// A published model, and test files that lack the columns of its own loss, if it has one.
struct TestFit {
  const SharedModel& model;
  const DataFiles& files;
  const Graph* tested_beside;  // Null, or the model that this one is the baseline of.
};

class Task {
 public:
  // On what grounds a task takes a loss as its own. The later ones are the more specific, and win.
  enum class Claim : uint8_t {
    kNone,
    kByLoss,    // The kind of loss, such as one that compares classes.
    kByTarget,  // The data layer that gives the loss its target, such as tags.
    kByModel,   // The network around the loss, such as two towers.
  };

  virtual ~Task() = default;

  virtual Claim ClaimOn(const Graph& /*graph*/, const Node& /*loss*/) const { return Claim::kNone; }

  // Predicting: how an output near a loss that it claims becomes an answer. If it gives null, a
  // task with a weaker claim is asked, and in the end the answer has the raw values.
  virtual std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& /*request*/) const {
    return nullptr;
  }

  // Judging. These are asked only of the task that owns the loss.

  // `exclude` is null, or has rows of users with the items that a ranking leaves out for them.
  virtual std::unique_ptr<Metrics> MakeMetrics(const Network& /*network*/, int /*loss*/,
                                               const DataFiles* /*exclude*/) const {
    return std::make_unique<Metrics>();
  }
  virtual MetricTraits TraitsOf(std::string_view /*metric*/) const { return {}; }
  // The nodes whose values the metrics read, besides the loss and its inputs.
  virtual std::vector<int> NodesToEvaluate(const Graph& /*graph*/, const Node& /*loss*/) const {
    return {};
  }
  // The baseline and the task's part of a test report. Null if the report has only the metrics.
  virtual std::unique_ptr<Scorecard> MakeScorecard(const Graph& /*graph*/,
                                                   const Node& /*loss*/) const {
    return nullptr;
  }
  // The column that says whom the rows of `exclude` apply to.
  virtual ColumnRef ColumnToExcludeBy(const Graph& /*graph*/, const Node& loss) const {
    Fail("{}: only a loss that ranks items can leave some out", loss.place);
  }

  // These two are asked only of the task that owns the first loss.

  // The texts that the metrics need beside each sample that comes from a row.
  virtual KeptFields FieldsToEvaluate(const Graph& /*graph*/) const { return {}; }
  // How many epochs early stopping should wait before it trusts its measure on `held_out`.
  virtual int LeastPasses(const Graph& /*graph*/, BatchSource& /*held_out*/, int /*batch_size*/,
                          int64_t /*steps_in_pass*/) const {
    return 0;
  }

  // This is asked of every task. It gives the model with the layers that let it be tested on the
  // rows of a fine-tune for this task, or null if the files have no such rows.
  virtual SharedModel FitToTest(const TestFit& /*fit*/) const { return nullptr; }

  // So is this. It runs the whole test, if the request's options are this task's own.
  virtual std::optional<Report> TestInOwnWay(const schema::TestRequest& /*request*/,
                                             const RequestContext& /*context*/) const {
    return std::nullopt;
  }

  // Training. These are asked of every task, which looks for its own losses.

  // Changes a run's data and config before it starts, if the request's options are this task's own.
  virtual void PrepareRun(const RequestContext& /*context*/, schema::TrainRequest& /*request*/,
                          std::shared_ptr<const ConfigFile>& /*config*/) const {}
  // Lets a new model keep what it needs of its training data. `source` may be null.
  virtual void RecordTrainingData(const ModelState& /*model*/, BatchSource* /*source*/) const {}
  // Called once the weights are final. Returns whether the model's answers may have changed.
  virtual bool Calibrate(const Calibration& /*calibration*/) const { return false; }
  // Adds what Calibrate has chosen to the answer of `train`.
  virtual void ReportCalibration(const Graph& /*graph*/, Report& /*report*/) const {}
  // Replaces the encoders that Calibrate changes by copies, for a snapshot of the model.
  virtual void UnshareCalibration(Encoders& /*encoders*/) const {}

  // Drafting from a table. The first task that gives something is taken.

  // A whole config, if the request's options are this task's own.
  virtual std::optional<std::string> DraftConfig(const DraftRequest& /*request*/) const {
    return std::nullopt;
  }
  // Otherwise the config is the usual one for tables, and the task gives its end.
  virtual std::optional<TargetDraft> DraftTarget(const ColumnProfile& /*column*/,
                                                 const ColumnChoice& /*choice*/) const {
    return std::nullopt;
  }
};

using TaskRegistry = Registry<std::unique_ptr<const Task>>;

#define REGISTER_TASK(name, Class)                     \
  [[maybe_unused]] const bool registered_task_##name = \
      TaskRegistry::Get().Add(#name, std::make_unique<Class>())

// The registered tasks, in the alphabetical order of their names.
inline std::vector<const Task*> AllTasks() {
  std::vector<const Task*> tasks;
  for (const std::string& name : TaskRegistry::Get().Types())
    tasks.push_back(TaskRegistry::Get().Find(name).get());
  return tasks;
}

// The task that owns a loss. A loss that none claims gets a plain Task, which adds nothing.
inline const Task& TaskOf(const Graph& graph, const Node& loss) {
  static const Task kPlainTask;
  std::vector<const Task*> tasks = AllTasks();
  tasks.insert(tasks.begin(), &kPlainTask);
  return *std::ranges::max(tasks, {}, [&](const Task* task) { return task->ClaimOn(graph, loss); });
}

inline const Task& TaskOfFirstLoss(const Graph& graph) {
  return TaskOf(graph, graph.node(graph.losses().at(0)));
}

}  // namespace paddle_lite
