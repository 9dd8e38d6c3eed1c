#include "paddle_lite/training/ranks/gradient_reducer.h"

#include <algorithm>

namespace paddle_lite {
namespace {

// 1 MiB. The time of a smaller exchange is mostly latency.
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

SparseReducer::SparseReducer(Backend& backend, Communicator& communicator)
    : backend_(backend),
      communicator_(communicator),
      outbox_(communicator),
      received_rows_(backend, DType::kInt32),
      received_values_(backend),
      count_(backend.NewMatrix(1, 1, DType::kInt32)),
      rows_(backend, DType::kInt32),
      values_(backend) {}

SparseRows SparseReducer::SumEverywhere(const SparseRows& own) {
  DownloadRows(own);
  return AddUp(communicator_.Gather(std::as_bytes(std::span(own_words_))), own.values.cols());
}

SparseRows SparseReducer::SumAtOwners(const SparseRows& own) {
  DownloadRows(own);
  const int64_t cols = own.values.cols();
  const int ranks = communicator_.ranks();
  const auto rows = std::span(own_words_).last(own_words_.size() / (cols + 1));
  outbox_.Clear();
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    std::vector<int32_t>& message = outbox_.To(rows[i] % ranks);
    message.insert(message.end(), own_words_.begin() + i * cols,
                   own_words_.begin() + (i + 1) * cols);
  }
  for (const int32_t row : rows) outbox_.To(row % ranks).push_back(row / ranks);
  return AddUp(outbox_.Exchange(), cols);
}

void SparseReducer::DownloadRows(const SparseRows& own) {
  int32_t count = 0;
  backend_.Download(own.count, std::as_writable_bytes(std::span(&count, 1)));
  const Matrix values = own.values.Rows(0, count);
  own_words_.resize(values.size() + count);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(own_words_));
  backend_.Download(values, bytes.first(values.bytes()));
  backend_.Download(own.rows.Rows(0, count), bytes.subspan(values.bytes()));
}

SparseRows SparseReducer::AddUp(std::span<const Communicator::Bytes> messages, int64_t cols) {
  const auto rows_in = [cols](Communicator::Bytes message) {
    return std::ssize(ValuesIn<int32_t>(message)) / (cols + 1);
  };
  int64_t total = 0;
  for (const Communicator::Bytes message : messages) total += rows_in(message);
  const Matrix all_rows = received_rows_.Get(total, 1);
  const Matrix all_values = received_values_.Get(total, cols);
  int64_t first = 0;
  for (const Communicator::Bytes message : messages) {
    const Matrix values = all_values.Rows(first, rows_in(message));
    backend_.Upload(message.first(values.bytes()), values);
    backend_.Upload(message.subspan(values.bytes()), all_rows.Rows(first, values.rows()));
    first += values.rows();
  }
  // An embedding's backward kernel already does what is needed: it adds up rows with the same
  // index.
  const SparseRows sum{count_.matrix, rows_.Get(total, 1), values_.Get(total, cols)};
  backend_.Run(op::LookupBackward{.bags = {.ids = all_rows}, .dy = all_values, .dtable = sum});
  return sum;
}

int64_t ColsInUpdate(const GraphParameter& parameter) {
  return parameter.padding_row ? parameter.declared->table_cols() : parameter.declared->cols();
}

GradientReducer::GradientReducer(const Network& network, Executor& executor,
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

void GradientReducer::AddBucket(std::vector<int>& parameters, int ready_after) {
  Backend& backend = network_.backend;
  Bucket bucket{ready_after, backend.NewMatrix(1, FloatsInBucket(executor_, parameters))};
  const Matrix& all = bucket.gradients.matrix;
  backend.Run(op::Fill{0, all});  // The padding between gradients is summed too.
  if (backend.device() != Device::kCpu) bucket.pinned = backend.AllocateOnHost(all.bytes());
  int64_t first = 0;
  for (const int& parameter : parameters) {
    const int64_t size = executor_.ParameterGradient(parameter).dense.size();
    executor_.MoveGradient(parameter, all.Columns(first, size));
    bucket.members.push_back({parameter, first});
    first += FloatsInBucket(executor_, {&parameter, 1});
  }
  DivideAmongRanks(bucket);
  buckets_.push_back(std::move(bucket));
  parameters.clear();
}

// The parts are even, but for ending at a parameter's rows.
void GradientReducer::DivideAmongRanks(Bucket& bucket) {
  const auto described = [this](const Member& member) -> const GraphParameter& {
    return network_.graph.parameters()[member.parameter];
  };
  const int64_t floats = bucket.gradients.matrix.cols();
  for (int rank = 0; rank < communicator_.ranks(); ++rank) {
    const int64_t even = floats * rank / communicator_.ranks();
    const Member& member = std::ranges::upper_bound(bucket.members, even, {}, &Member::start)[-1];
    bucket.starts.push_back(even - (even - member.start) % ColsInUpdate(described(member)));
  }
  bucket.starts.push_back(floats);
  for (Member& member : bucket.members) {
    const auto within = [&](int rank) {
      return std::clamp<int64_t>(bucket.starts[rank] - member.start, 0,
                                 ElementCount(described(member).declared->shape));
    };
    member.own = {within(communicator_.rank()), within(communicator_.rank() + 1)};
    const int64_t cols = ColsInUpdate(described(member));
    own_rows_[member.parameter] = {member.own.begin / cols, member.own.end / cols};
  }
}

std::optional<Range> GradientReducer::OwnRows(int parameter) const {
  const auto found = own_rows_.find(parameter);
  return found == own_rows_.end() ? std::nullopt : std::optional(found->second);
}

void GradientReducer::Backward(const Executor::Observer& observer, WriteMode mode,
                               std::span<UpdateTarget> targets) {
  executor_.Backward(
      [this, &observer](int node) {
        StartBucketsAfter(node);
        communicator_.Advance();
        if (observer) observer(node);
      },
      mode);
  StartBucketsAfter(kNoNode);
  for (auto& [place, table] : tables_) {
    UpdateTarget& target = targets[place];
    const int parameter = executor_.plan().trained[place];
    const SparseRows& own = executor_.ParameterGradient(parameter).sparse;
    const SparseRows sum =
        network_.weights.SliceOf(parameter) ? table.SumAtOwners(own) : table.SumEverywhere(own);
    if (target.gradient) {
      network_.backend.Run(op::ScatterRows{sum, target.gradient});
    } else {
      target.sparse_gradient = sum;
    }
  }
  communicator_.Finish();
  for (const Bucket& bucket : buckets_) {
    if (!bucket.pinned) continue;
    const int64_t first = bucket.starts[communicator_.rank()];
    const int64_t count = bucket.starts[communicator_.rank() + 1] - first;
    network_.backend.Upload(bucket.HostBytes(first, count),
                            bucket.gradients.matrix.Columns(first, count));
  }
}

void GradientReducer::StartBucketsAfter(int node) {
  for (const Bucket& bucket : buckets_) {
    if (bucket.ready_after != node) continue;
    const Matrix& gradients = bucket.gradients.matrix;
    if (bucket.pinned) network_.backend.Download(gradients, bucket.HostBytes(0, gradients.cols()));
    communicator_.StartReduceScatter(bucket.on_host(), bucket.starts);
  }
}

void GradientReducer::GatherWeights() {
  const auto flat_weight = [this](const Member& member) {
    const Matrix& weight = network_.weights[member.parameter];
    return weight.InRowsOf(weight.size());
  };
  for (const Bucket& bucket : buckets_) {
    for (const Member& member : bucket.members) {
      const Range own = member.own;
      network_.backend.Download(flat_weight(member).Columns(own.begin, own.size()),
                                bucket.HostBytes(member.start + own.begin, own.size()));
    }
    communicator_.StartAllGather(bucket.on_host(), bucket.starts);
  }
  communicator_.Finish();
  for (const Bucket& bucket : buckets_) {
    for (const Member& member : bucket.members) {
      const Matrix weight = flat_weight(member);
      for (const Range others :
           {Range{0, member.own.begin}, Range{member.own.end, weight.cols()}}) {
        network_.backend.Upload(bucket.HostBytes(member.start + others.begin, others.size()),
                                weight.Columns(others.begin, others.size()));
      }
    }
  }
}

}  // namespace paddle_lite
