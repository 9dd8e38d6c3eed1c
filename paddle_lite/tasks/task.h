// A task is what a user wants from a model, such as to classify or to forecast. It registers
// itself, and the rest of the library knows it only through this class.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "layers/registry.h"
#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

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

  // The rest is asked only about a loss that the task owns.

  // `exclude` is null, or has rows of users with the items that a ranking leaves out for them.
  virtual std::unique_ptr<Metrics> MakeMetrics(const Network& /*network*/, int /*loss*/,
                                               const DataFiles* /*exclude*/) const {
    return std::make_unique<Metrics>();
  }
};

using TaskRegistry = Registry<std::unique_ptr<const Task>>;

#define REGISTER_TASK(name, Class)                     \
  [[maybe_unused]] const bool registered_task_##name = \
      TaskRegistry::Get().Add(#name, std::make_unique<Class>())

// The registered tasks, in the alphabetical order of their names.
std::vector<const Task*> AllTasks();

// The task that owns a loss. A loss that none claims gets a plain Task, which adds nothing.
const Task& TaskOf(const Graph& graph, const Node& loss);

}  // namespace paddle_lite
