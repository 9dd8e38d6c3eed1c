// Streams, events and graphs. Work runs as late as CUDA allows, which is when the host waits for
// it. So code that reads a result without waiting sees stale data.

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "tests/cuda/emulation/internal.h"

namespace paddle_lite::emulation {

struct Queue {
  std::deque<std::function<void()>> waiting;
  size_t done = 0;
};

// A point in a stream's work. It may outlive the stream.
struct Event {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  size_t position = 0;
  int card = current_card;
};

struct Graph {
  std::vector<std::function<void()>> nodes;
};

struct Stream {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  std::unique_ptr<Graph> recording;
  int card = current_card;
};

namespace {

thread_local bool thread_is_recording = false;
int threads_recording = 0;

Event EndOf(cudaStream_t stream) {
  const std::lock_guard lock(machine_mutex);
  Demand(!stream->recording, "a stream was waited for while it was being recorded");
  return {stream->queue, stream->queue->done + stream->queue->waiting.size(), stream->card};
}

void WorkUpTo(const Event& event) {
  Queue& queue = *event.queue;
  for (; queue.done < event.position; ++queue.done, ++machine.work_done) {
    queue.waiting.front()();
    queue.waiting.pop_front();
  }
}

cudaError_t WaitOnHost(const Event& event) {
  DemandNotRecording();
  const std::lock_guard lock(machine_mutex);
  if (event.queue->done >= event.position) return cudaSuccess;
  SetDeviceMemoryOpen(true);
  WorkUpTo(event);
  SetDeviceMemoryOpen(false);
  return cudaSuccess;
}

}  // namespace

void DemandNotRecording() {
  Demand(!thread_is_recording, "a thread allocated, freed or waited while it was recording");
}

void DemandNoThreadRecording() {
  const std::lock_guard lock(machine_mutex);
  Demand(threads_recording == 0, "the whole card was waited for while a thread was recording");
}

void Enqueue(cudaStream_t stream, const std::function<void()>& work) {
  Demand(stream != nullptr, "work was given to the default stream");
  DemandCurrentCard(stream->card);
  const std::lock_guard lock(machine_mutex);
  if (stream->recording) {
    stream->recording->nodes.push_back(work);
  } else {
    stream->queue->waiting.push_back(work);
  }
}

void Launch(cudaStream_t stream, const std::function<void()>& kernel) {
  const std::lock_guard lock(machine_mutex);
  ++machine.kernel_launches;
  Enqueue(stream, machine.computes ? kernel : [] {});
}

void LaunchKernel(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  Launch(config.stream, [=] { RunGrid(config, thread); });
}

}  // namespace paddle_lite::emulation

namespace emulation = paddle_lite::emulation;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new emulation::Stream;
  return cudaSuccess;
}

// Work that is left still runs.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return cudaStreamSynchronize(std::unique_ptr<emulation::Stream>(stream).get());
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return emulation::WaitOnHost(emulation::EndOf(stream));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  emulation::DemandNotRecording();
  emulation::Enqueue(stream, [as_now = *event] { emulation::WorkUpTo(as_now); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new emulation::Event;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  emulation::Demand(event->card == stream->card, "an event was recorded on another card's stream");
  *event = emulation::EndOf(stream);
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) { return emulation::WaitOnHost(*event); }

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  emulation::DemandNotRecording();
  const std::lock_guard lock(emulation::machine_mutex);
  emulation::thread_is_recording = true;
  ++emulation::threads_recording;
  stream->recording = std::make_unique<emulation::Graph>();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  emulation::Demand(std::exchange(emulation::thread_is_recording, false), "nothing was recorded");
  const std::lock_guard lock(emulation::machine_mutex);
  --emulation::threads_recording;
  *graph = stream->recording.release();
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *executable = new emulation::Graph(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const std::lock_guard lock(emulation::machine_mutex);
  ++emulation::machine.graph_launches;
  emulation::Enqueue(stream, [executable] {
    for (const std::function<void()>& node : executable->nodes) node();
  });
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cudaGraphDestroy(executable);
}
