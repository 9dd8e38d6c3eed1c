#pragma once

#include <exception>

#include "cuda/context.h"

namespace paddle_lite::gpu {

// Runs its operations eagerly the first time, captures them as a CUDA graph the second time, and
// from then on launches the graph.
class CudaGraph final : public Replayable {
 public:
  explicit CudaGraph(Context& context) : context_(context) {}
  ~CudaGraph() override { Discard(); }

  void Run(const std::function<void()>& operations) override {
    if (!can_record_) return WarmUp(operations);
    const CardScope scope(context_.stream().card());
    if (scratch_bytes_ != context_.scratch_bytes()) Discard();
    if (!executable_) Capture(operations);
    Check(cudaGraphLaunch(executable_.get(), context_.stream().get()), "launch a graph");
  }

  void Forget() override {
    Discard();
    can_record_ = false;
  }

 private:
  // An eager warm-up run grows the scratch memory, which is not allowed during capture. It also
  // means that batches whose shape changes at every step never pay for a capture.
  void WarmUp(const std::function<void()>& operations) {
    const int64_t host_operations = context_.host_operations();
    operations();
    can_record_ = context_.host_operations() == host_operations;
  }

  void Capture(const std::function<void()>& operations) {
    const std::lock_guard lock(recording_mutex);
    cudaStream_t stream = context_.stream().get();
    // Thread-local mode lets other threads allocate during the capture.
    Check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal),
          "begin capturing a graph");
    context_.set_recording(true);
    std::exception_ptr error;
    try {
      operations();
      context_.faults().Close();
    } catch (...) {
      error = std::current_exception();  // The capture must be ended before the stream can be used.
    }
    context_.set_recording(false);
    cudaGraph_t recorded = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream, &recorded);
    const Owned<cudaGraph_t> graph(recorded, cudaGraphDestroy);
    if (error) std::rethrow_exception(error);
    Check(status, "finish capturing a graph");

    cudaGraphExec_t executable = nullptr;
    Check(cudaGraphInstantiate(&executable, graph.get(), 0), "instantiate a graph");
    executable_.reset(executable);
    scratch_bytes_ = context_.scratch_bytes();
  }

  void Discard() {
    if (!executable_) return;
    context_.stream().FinishQuietly();  // It may still be running.
    executable_.reset();
  }

  Context& context_;
  bool can_record_ = false;
  Owned<cudaGraphExec_t> executable_{nullptr, cudaGraphExecDestroy};
  int64_t scratch_bytes_ = 0;
};

}  // namespace paddle_lite::gpu
