#include "paddle_lite/training/ranks/gradient_all_reduce.h"

#include <algorithm>

namespace paddle_lite {
namespace {

// 1 MiB. The time of a smaller all-reduce is mostly latency.
constexpr int64_t kFloatsInFullBucket = 1 << 18;

// How backward writes a parameter's gradient.
struct GradientWriters {
  int last = kNoNode;
  bool by_rows = false;
  bool densely = false;
};

std::vector<GradientWriters> FindGradientWriters(const Graph& graph, const Plan& plan) {
  std::vector<GradientWriters> all(graph.parameters().size());
  for (const int index : plan.backward) {
    const Node& node = graph.node(index);
    for (size_t id = 0; id < node.parameters.size(); ++id) {
      GradientWriters& writers = all[node.parameters[id]];
      writers.last = index;
      (node.spec.parameters[id].table ? writers.by_rows : writers.densely) = true;
    }
  }
  return all;
}

// Each gradient in a bucket starts on a cache line.
int64_t FloatsInBucket(const Executor& executor, std::span<const int> parameters) {
  int64_t floats = 0;
  for (const int parameter : parameters) {
    floats += RoundUp(executor.ParameterGradient(parameter).dense.size(),
                      kAlignment / SizeOf(DType::kFloat32));
  }
  return floats;
}

}  // namespace

GradientAllReduce::GradientAllReduce(const Network& network, Executor& executor,
                                     Communicator& communicator, bool adds_batches)
    : network_(network), executor_(executor), communicator_(communicator) {
  const Plan& plan = executor.plan();
  const std::vector<GradientWriters> writers = FindGradientWriters(network.graph, plan);
  std::multimap<int, int> finished_by;  // Maps each node to the dense gradients that it completes.
  for (size_t i = 0; i < plan.trained.size(); ++i) {
    const int parameter = plan.trained[i];
    const GradientWriters& its = writers[parameter];
    // An embedding table with a dense update still records which rows were used, so it can be sent
    // sparsely. But that covers only the latest batch, which is not enough with gradient
    // accumulation.
    if (!plan.dense.contains(parameter) || (!its.densely && !adds_batches)) {
      tables_.try_emplace(i, network.backend, communicator);
    } else {
      // Sparse rows are added to a dense gradient only at the end of the backward pass.
      finished_by.emplace(its.by_rows ? kNoNode : its.last, parameter);
    }
  }

  std::vector<int> waiting;
  const auto add_those_of = [&](int node) {
    for (auto [each, end] = finished_by.equal_range(node); each != end; ++each)
      waiting.push_back(each->second);
  };
  for (const int node : plan.backward) {
    add_those_of(node);
    if (FloatsInBucket(executor, waiting) >= kFloatsInFullBucket) AddBucket(waiting, node);
  }
  add_those_of(kNoNode);
  if (!waiting.empty()) AddBucket(waiting, kNoNode);
}

void GradientAllReduce::AddBucket(std::vector<int>& parameters, int ready_after) {
  Backend& backend = network_.backend;
  Bucket bucket{ready_after, backend.NewMatrix(1, FloatsInBucket(executor_, parameters))};
  const Matrix& all = bucket.gradients.matrix;
  backend.Run(op::Fill{0, all});  // The padding between gradients is summed too.
  if (backend.device() != Device::kCpu) bucket.pinned = backend.AllocateOnHost(all.bytes());
  int64_t first = 0;
  for (const int& parameter : parameters) {
    const int64_t size = executor_.ParameterGradient(parameter).dense.size();
    executor_.MoveGradient(parameter, all.Columns(first, size));
    first += FloatsInBucket(executor_, {&parameter, 1});
  }
  buckets_.push_back(std::move(bucket));
  parameters.clear();
}

void GradientAllReduce::Backward(const Executor::Observer& observer, WriteMode mode,
                                 std::span<UpdateTarget> targets) {
  executor_.Backward(
      [this, &observer](int node) {
        StartBucketsAfter(node);
        communicator_.AdvanceSums();
        if (observer) observer(node);
      },
      mode);
  StartBucketsAfter(kNoNode);
  for (auto& [place, table] : tables_) {
    UpdateTarget& target = targets[place];
    const SparseRows sum =
        table.Sum(executor_.ParameterGradient(executor_.plan().trained[place]).sparse);
    if (target.gradient) {
      network_.backend.Run(op::ScatterRows{sum, target.gradient});
    } else {
      target.sparse_gradient = sum;
    }
  }
  communicator_.FinishSums();
  for (const Bucket& bucket : buckets_) {
    if (bucket.pinned) network_.backend.Upload(bucket.pinned_bytes(), bucket.gradients.matrix);
  }
}

void GradientAllReduce::StartBucketsAfter(int node) {
  for (const Bucket& bucket : buckets_) {
    if (bucket.ready_after != node) continue;
    const Matrix& gradients = bucket.gradients.matrix;
    if (bucket.pinned) network_.backend.Download(gradients, bucket.pinned_bytes());
    communicator_.StartSum({bucket.pinned ? bucket.pinned.get() : gradients.data(), 1,
                            gradients.cols(), DType::kFloat32, Device::kCpu});
  }
}

}  // namespace paddle_lite
