#pragma once

#include <vector>

#include "paddle_lite/batching/input_fields.h"
#include "paddle_lite/batching/split.h"
#include "paddle_lite/batching/unseen_watch.h"
#include "paddle_lite/network/plan.h"

namespace paddle_lite {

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
  // In place of Fill: each sample's texts in the first `columns` columns, not encoded.
  std::vector<std::string> FirstFields(const Inputs& inputs, size_t columns);
  // The same for any of the plan's data layers.
  std::vector<std::string> TextsFor(const Node& layer, const Inputs& inputs, size_t columns = 1);
  // The values in the last batch that training did not see.
  std::span<const UnseenValues> unseen() const { return unseen_; }
  // What the encoders have counted in all batches so far.
  EncodingTally& tally() { return tally_; }

 private:
  struct Reader {
    const Node* node;
    InputFields fields;
    UnseenWatch watch;
  };

  const Input* FindUnnamed() const;
  int64_t Read(Reader& reader, const Input* unnamed, Batch& batch);

  size_t column_count_;
  bool finite_only_;
  Notice on_truncation_;  // Null once it has been called.
  std::vector<Reader> readers_;
  InputIndex inputs_;
  std::vector<int32_t> words_;
  EncodingTally tally_;
  std::vector<UnseenValues> unseen_;
};

// Fits the encoders' vocabularies and means to `inputs`.
void LearnFromInputs(const Inputs& inputs, const Encoders& encoders, const Split& split = {},
                     const Notice& notice = {});

}  // namespace paddle_lite
