#include "paddle_lite/inspection/timed_generation.h"

#include "math/philox.h"

namespace paddle_lite {

TimedGeneration::TimedGeneration(const Network& network, int length)
    : scheduler_(network, /*reuses_prefixes=*/false),
      chooser_(network.graph, scheduler_.decoder()),
      feed_column_(network.graph.node(scheduler_.decoder().loop().feed).column),
      length_(length) {
  Require(length > 0, "sequence_length should be above 0, got {}", length);
}

void TimedGeneration::Start(const Batch& batch, int prompt_length) {
  const Column& tokens = batch.columns[feed_column_];
  sequences_.resize(batch.samples);
  for (int64_t i = 0; i < batch.samples; ++i) {
    const auto first = tokens.ids.begin() + tokens.offsets[i];
    sequences_[i].ids.assign(first, first + prompt_length);
    scheduler_.Add(sequences_[i]);
  }
}

void TimedGeneration::Prefill(const Batch& batch, const Executor::Observer& observer) {
  const int64_t context = scheduler_.decoder().loop().context;
  Require(context == 0 || length_ <= context,
          "sequence_length should be at most {}, the model's context, got {}", context, length_);
  Start(batch, length_);
  for (int64_t left = batch.samples; left > 0;) {
    for (const Scheduler::Prediction& prediction : scheduler_.Step(observer)) {
      scheduler_.Remove(*prediction.sequence);
      --left;
    }
  }
}

void TimedGeneration::Generate(const Batch& batch, const Executor::Observer& observer) {
  Start(batch, 1);
  for (int64_t left = batch.samples * length_; left > 0;) {
    for (const Scheduler::Prediction& prediction : scheduler_.Step(observer)) {
      std::vector<int32_t>& ids = prediction.sequence->ids;
      ids.push_back(chooser_.Draw(prediction, chooser_.defaults(), Draw64(0, draws_++, 0),
                                  std::span(ids).subspan(1)));
      --left;
    }
    if (observer) observer(scheduler_.decoder().loop().from);
  }
  for (TokenSequence& sequence : sequences_) scheduler_.Remove(sequence);
}

}  // namespace paddle_lite
