#pragma once

#include <span>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Runs a generating network a token at a time, for several samples in step. It keeps what each
// layer needs of the past, so within the context no token is fed twice.
class Decoder {
 public:
  // Throws if the model has no `generation` block.
  explicit Decoder(const Network& network);

  const GenerationLoop& loop() const { return loop_; }
  // Those of the layer that draws.
  SamplingOptions configured_sampling() const;

  // `prompt` must not be empty.
  void Start(std::span<const int32_t> prompt, int samples);
  // The weights of each sample's next id. They last until the next call.
  Matrix Predict(const Executor::Observer& observer = {});
  // An id for each sample.
  void Append(std::span<const int32_t> ids);

  // Predicts, draws and appends.
  std::span<const int32_t> Next(const SamplingOptions& options,
                                const Executor::Observer& observer = {});

 private:
  void Forget();
  // Returns the weights after the last of them.
  Matrix FeedSteps(int64_t count, const Executor::Observer& observer);

  Network network_;
  GenerationLoop loop_;
  const Node& from_;
  const Node& feed_;
  Executor executor_;
  uint64_t random_key_;
  int64_t never_drawn_ = 0;  // So many of the first ids stand for no text.
  int64_t calls_ = 0;

  std::vector<std::vector<int32_t>> ids_;  // Of each sample, since it last started again.
  int64_t fed_ = 0;                        // How many of those the layers have had.
  std::vector<Memory> kept_;
  OwnedMatrix drawn_;
  std::vector<int32_t> host_drawn_;
  Batch batch_;
};

}  // namespace paddle_lite
