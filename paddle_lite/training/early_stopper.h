#pragma once

#include <map>
#include <string>
#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/training/evaluator.h"

namespace paddle_lite {

// Early stopping: keeps a copy of the best epoch's weights, and stops the run after `patience`
// epochs without a better one. It does nothing if the config has no early_stopping.
class EarlyStopper {
 public:
  EarlyStopper(const Network& network, const MetricTraitsByName& metrics);

  bool is_enabled() const { return enabled_; }
  // Call these two before the first epoch.
  void Disable() { enabled_ = false; }
  void set_min_passes(int passes) { min_passes_ = passes; }

  // Whether some data cannot give the metric, whatever the model.
  bool needs_certain_data() const { return enabled_ && metric_.need != nullptr; }
  // Throws if this data cannot, since no epoch could then be chosen.
  void RequireDefinedMetric(const Evaluation& evaluation, const std::string& data_name) const;

  // Call after each epoch. If it is the best so far, its weights are copied.
  void Observe(int pass, const Evaluation& evaluation);
  // Like Observe, but copies no weights. A resumed run replays its earlier epochs through this.
  // Returns whether the epoch is the best so far.
  bool Replay(int pass, const Evaluation& evaluation);
  // The copy of the best weights, by their names in a checkpoint. Its values are undefined until
  // has_best().
  NamedMatrices NamedWeights() const;
  bool has_best() const { return best_pass_ > 0; }
  bool has_stopped() const { return has_stopped_; }

  // Copies the best weights back into the network, and returns their epoch.
  int RestoreBest(int last_pass);

 private:
  Network network_;
  const EarlyStoppingConfig& config_;
  MetricTraits metric_;
  bool enabled_;
  int min_passes_;  // Up to this epoch, the latest counts as the best.
  bool has_stopped_ = false;
  int best_pass_ = 0;
  double best_score_ = 0;
  std::map<size_t, OwnedMatrix> best_weights_;  // Of the parameters that training changes.
};

}  // namespace paddle_lite
