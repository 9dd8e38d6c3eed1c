#pragma once

#include <vector>

#include "paddle_lite/batching/input_fields.h"
#include "paddle_lite/batching/split.h"
#include "paddle_lite/batching/unseen_watch.h"
#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// Turns a host's inputs into batches. Once it has met a batch as large, it allocates nothing.
class InputBatcher {
 public:
  // Only the data layers that the plan needs are read. `finite_only` makes NaN or infinity among
  // plain floats an error. `on_notice`, if not null, is told when a layer first meets unseen
  // values.
  InputBatcher(const Graph& graph, const Plan& plan, bool finite_only,
               const Notice& on_notice = {});

  // Refills `batch` with all the samples, which may be none. Errors name the layer and the sample.
  void Fill(const Inputs& inputs, Batch& batch);
  // The values in the last batch that training did not see.
  std::span<const UnseenValues> unseen() const { return unseen_; }

 private:
  struct Reader {
    const Node* node;
    InputFields fields;
    UnseenWatch watch;
  };

  const Input* FindUnnamed(std::span<const Input> inputs) const;
  int64_t Read(Reader& reader, std::span<const Input> inputs, const Input* unnamed, Column& column);

  size_t column_count_;
  bool finite_only_;
  std::vector<Reader> readers_;
  std::vector<int32_t> words_;
  EncodingTally tally_;
  std::vector<UnseenValues> unseen_;
};

// Lets the encoders of a config's data layers learn their vocabularies and means from `inputs`.
void LearnFromInputs(const Inputs& inputs, const Encoders& encoders, const Split& split = {});

}  // namespace paddle_lite
