#include "paddle_lite/network/executor.h"

#include "math/philox.h"

namespace paddle_lite {

Executor::Executor(const Network& network, Goal goal)
    : network_(network),
      goal_(std::move(goal)),
      plan_(network.graph, goal_),
      workspace_(network.graph, plan_, network.backend),
      step_(network.backend.NewMatrix(1, 1, DType::kInt64)),
      loss_totals_(
          network.backend.NewMatrix(std::ssize(network.graph.losses()), 2, DType::kFloat64)),
      bindings_(plan_.nodes.size()),
      reorderers_(plan_.nodes.size()),
      forward_overrides_(plan_.nodes.size()),
      node_gradients_(plan_.nodes.size()),
      parameter_gradients_(network.graph.parameters().size()) {
  BindOnce();
}

void Executor::BindOnce() {
  const Graph& graph = network_.graph;
  for (const int parameter : plan_.dense) {
    OwnedGradient& gradient = parameter_gradients_[parameter];
    gradient.dense = NewMatrixLike(graph.parameters()[parameter], network_.backend);
    gradient.slot.dense = gradient.dense.matrix;
  }
  for (const int index : plan_.forward) {
    const Node& node = graph.node(index);
    LayerBindings& bindings = bindings_[index];
    bindings.spec = &node.spec;
    bindings.inputs.resize(node.inputs.size());
    bindings.buffers.resize(node.spec.buffers.size());
    bindings.random = {RandomKey(network_.seed, "layer " + node.name()), step_.matrix};
    bindings.loss_weight = node.config->loss_weight();
    bindings.updates_statistics = goal_.updates_statistics;
    for (const int input : node.inputs) {
      bindings.input_gradients.push_back(&node_gradients_[plan_.nodes[input].storage]);
    }
    for (const int parameter : node.parameters) {
      bindings.parameter_gradients.push_back(&parameter_gradients_[parameter].slot);
      if (!network_.weights.SliceOf(parameter)) continue;
      bindings.fetch_rows = [this, parameter](const op::Lookup& lookup) {
        return network_.weights.row_fetcher()(parameter, lookup);
      };
    }
    reorderers_[index].BindOnce(plan_.nodes[index], bindings);
    if (!plan_.nodes[index].folded) continue;
    bindings_[node.inputs[0]].fold_next = [this, index](const op::Epilogue& previous) {
      return network_.graph.node(index).layer->FoldInto({network_.backend, bindings_[index]},
                                                        previous);
    };
  }
  for (const int index : plan_.backward) {
    const Node& node = graph.node(index);
    for (size_t id = 0; id < node.parameters.size(); ++id) {
      if (const std::optional<TableUse>& use = node.spec.parameters[id].table) {
        parameter_gradients_[node.parameters[id]].table_readers.push_back(
            {node.inputs.at(use->ids_input), &*use});
      }
    }
  }
  for (int i = 0; i < std::ssize(graph.losses()); ++i) {
    bindings_[graph.losses()[i]].loss_totals = loss_totals_.matrix.Rows(i, 1);
  }
}

void Executor::SetPeers(Peers& peers) {
  peers_ = &peers;
  for (LayerBindings& bindings : bindings_) bindings.peers = peers_;
}

void Executor::MoveGradient(int parameter, const Matrix& to) {
  OwnedGradient& gradient = parameter_gradients_[parameter];
  gradient.slot.dense = to.InRowsOf(gradient.slot.dense.cols());
  gradient.dense = {};
}

bool Executor::Feed(const Batch& batch, int64_t step) {
  if (!std::exchange(has_parameters_, true)) {
    for (const int index : plan_.forward)
      bindings_[index].parameters = network_.weights.Of(network_.graph.node(index));
  }
  const bool resized = workspace_.Feed(batch);
  if (resized) BindToBatch();
  network_.backend.Upload(std::as_bytes(std::span(&step, 1)), step_.matrix);
  return resized;
}

void Executor::BindToBatch() {
  for (size_t index = 0; index < plan_.nodes.size(); ++index) {
    node_gradients_[index].dense = workspace_.MatrixOf(plan_.nodes[index].gradient);
  }
  for (const int index : plan_.forward) {
    LayerBindings& bindings = bindings_[index];
    for (size_t slot = 0; slot < bindings.inputs.size(); ++slot) {
      bindings.inputs[slot] = workspace_.ArgumentOf(network_.graph.node(index).inputs[slot]);
    }
    for (size_t id = 0; id < bindings.buffers.size(); ++id) {
      bindings.buffers[id] = workspace_.MatrixOf(plan_.nodes[index].buffers[id]);
    }
    bindings.output = workspace_.ArgumentOf(index);
    bindings.place = workspace_.PlaceOf(index);
    bindings.random.first_row = bindings.place.first;
    bindings.output_gradient = node_gradients_[index].dense;
    reorderers_[index].BindToBatch(workspace_, bindings);
  }
  for (const int parameter : plan_.trained) {
    if (!parameter_gradients_[parameter].table_readers.empty()) ReserveTableGradient(parameter);
  }
}

void Executor::ReserveTableGradient(int parameter) {
  OwnedGradient& gradient = parameter_gradients_[parameter];
  int64_t max_rows = 0;
  for (const auto& [ids, use] : gradient.table_readers) {
    max_rows +=
        workspace_.RowCapacity(ids, use->whole_batch) * network_.graph.node(ids).type().width() +
        use->extra_ids;
  }
  if (!gradient.slot.dense) max_rows *= batches_added_;
  if (gradient.rows.matrix && max_rows <= gradient.rows.matrix.rows()) return;
  Backend& backend = network_.backend;
  gradient.count = backend.NewMatrix(1, 1, DType::kInt32);
  gradient.rows = backend.NewMatrix(max_rows, 1, DType::kInt32);
  gradient.values =
      backend.NewMatrix(max_rows, network_.graph.parameters()[parameter].declared->table_cols());
  gradient.slot.sparse = {gradient.count.matrix, gradient.rows.matrix, gradient.values.matrix};
}

template <typename Body>
void Executor::RunNodes(const std::vector<int>& order, const Observer& observer, const Body& body) {
  for (const int index : order) {
    const Node& node = network_.graph.node(index);
    network_.backend.SetPlace(node.place);
    try {
      body(index, *node.layer, bindings_[index]);
    } catch (const PlacedError&) {
      throw;
    } catch (const Error& error) {
      throw PlacedError(fmt::format("{}: {}", node.place, error.what()));
    }
    if (observer) observer(index);
  }
}

void Executor::RunForward(const std::vector<int>& order, const Observer& observer) {
  RunNodes(order, observer, [this](int index, const Layer& layer, const LayerBindings& bindings) {
    if (plan_.nodes[index].folded) return;
    reorderers_[index].BeforeForward(network_.backend);
    forward_overrides_[index] ? forward_overrides_[index](layer, bindings)
                              : layer.Forward(ForwardContext(network_.backend, bindings));
    reorderers_[index].AfterForward(network_.backend);
  });
}

void Executor::Forward(const Observer& observer) {
  RunForward(plan_.forward, observer);
  if (peers_ != nullptr) peers_->Sum(loss_totals_.matrix);
}

void Executor::Backward(const Observer& observer, WriteMode mode) {
  for (GradientSlot& slot : node_gradients_) slot.dense_written = false;
  for (const int target : goal_.targets)
    node_gradients_[plan_.nodes[target].storage].dense_written = true;
  for (OwnedGradient& gradient : parameter_gradients_) {
    gradient.slot.dense_written = mode == WriteMode::kAdd;
    // If there is a dense gradient, the previous call has already added its sparse rows to that.
    gradient.slot.sparse_written = mode == WriteMode::kAdd && !gradient.slot.dense;
  }
  RunNodes(plan_.backward, observer,
           [this](int index, const Layer& layer, const LayerBindings& bindings) {
             if (workspace_.recomputes()) {
               RunForward(plan_.recomputation->before_backward[index], {});
               network_.backend.SetPlace(network_.graph.node(index).place);
             }
             reorderers_[index].BeforeBackward(network_.backend);
             layer.Backward(BackwardContext(network_.backend, bindings));
             reorderers_[index].AfterBackward(network_.backend);
             for (const GradientSlot* slot : bindings.input_gradients) {
               Require(!slot->dense || slot->dense_written,
                       "Backward did not write the gradient of an input");
             }
             for (const GradientSlot* slot : bindings.parameter_gradients) {
               Require(!slot->dense || slot->dense_written || slot->sparse_written,
                       "Backward did not write the gradient of a parameter");
             }
           });
  for (OwnedGradient& gradient : parameter_gradients_) {
    if (gradient.slot.dense && gradient.slot.sparse_written) {
      network_.backend.Run(
          op::ScatterRows{gradient.slot.sparse,
                          gradient.slot.ClaimDense().InRowsOf(gradient.slot.sparse.values.cols())});
    }
  }
}

Matrix Executor::Scores(int loss) const {
  const BufferId scores = network_.graph.node(loss).spec.scores;
  return scores == BufferId::kAbsent ? bindings_[loss].inputs.at(0).value
                                     : bindings_[loss].buffers[static_cast<int>(scores)];
}

void Executor::Fetch(int node, Column& to) const {
  const Argument argument = Value(node);
  to.offsets.assign(argument.host_offsets.begin(), argument.host_offsets.end());
  const auto download = [&](auto& values) {
    values.resize(argument.value.size());
    network_.backend.Download(argument.value, std::as_writable_bytes(std::span(values)));
  };
  argument.value.dtype() == DType::kInt32 ? download(to.ids) : download(to.floats);
}

}  // namespace paddle_lite
