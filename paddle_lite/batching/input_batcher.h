#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/input_fields.h"
#include "paddle_lite/batching/split.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/network/plan.h"
#include "paddle_lite/types/prediction.h"

namespace paddle_lite {

// Keeps track of the values in a host's batch that one data layer did not see in training. It takes
// all its memory at the start, so that a predictor does not allocate when the first one comes.
class UnseenWatch {
 public:
  // `on_notice` may be null.
  UnseenWatch(const Node& node, Notice on_notice);

  void StartBatch() { count_ = 0; }
  // Notes that `sample`, whose input is `field`, has `count` unseen values.
  void Add(int64_t sample, std::string_view field, int64_t count);
  bool has_any() const { return count_ > 0; }
  // Describes the batch's unseen values. The first call also gives notice of them; later ones do
  // not, because a server would then log a line for each request.
  UnseenValues Report();

 private:
  const Node* node_;
  Notice on_notice_;
  int64_t count_ = 0;
  int64_t first_sample_ = 0;
  std::string first_value_;
  std::string notice_;
};

// Turns a host's inputs into batches. It allocates only for a batch that is the largest so far.
class InputBatcher {
 public:
  // Only the data layers that the plan needs are read. `finite_only` makes NaN or infinity among
  // plain floats an error. `on_notice`, if not null, is told when a layer first meets unseen
  // values.
  InputBatcher(const Graph& graph, const Plan& plan, bool finite_only,
               const Notice& on_notice = {});

  // Refills `batch` with all the samples, which may be none. Errors name the layer and the sample.
  void Fill(const Inputs& inputs, Batch& batch);
  // In place of Fill: each sample's texts in the first `columns` columns of one of the plan's data
  // layers, not encoded. By default, that is the first one.
  std::vector<std::string> Texts(const Inputs& inputs, size_t columns, const Node* layer = nullptr);
  // The values in the last batch that training did not see.
  std::span<const UnseenValues> unseen() const { return unseen_; }
  // What the encoders have counted in all batches so far.
  EncodingTally& tally() { return builder_.tally(); }

 private:
  struct Reader {
    const Node* node;
    InputFields fields;
    UnseenWatch watch;
  };

  void Assign(const Inputs& inputs);
  int64_t Read(Reader& reader, Batch& batch);

  BatchBuilder builder_;
  bool finite_only_;
  Notice on_truncation_;  // Null once it has been called.
  std::vector<Reader> readers_;
  InputIndex inputs_;
  std::vector<UnseenValues> unseen_;
};

// Fits the encoders' vocabularies and means to `inputs`.
void LearnFromInputs(const Inputs& inputs, const Encoders& encoders, const Split& split = {},
                     const Notice& notice = {});

}  // namespace paddle_lite
