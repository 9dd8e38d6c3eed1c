#include "tests/support/test_network.h"

#include <algorithm>

#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/model/weight_loading.h"
#include "paddle_lite/network/gradient_check.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {
namespace {

Config ParseModelOrLayers(const std::string& text) {
  return Config::Parse(text.find("model {") == std::string::npos ? "model {" + text + "\n}" : text);
}

}  // namespace

TestNetwork::TestNetwork(const std::string& config, Backend& backend, uint64_t seed)
    : graph_(ParseModelOrLayers(config).file()),
      backend_(backend),
      weights_(graph_, backend),
      seed_(seed) {
  weights_.Initialize(graph_, backend, seed);
}

NamedFloats TestNetwork::Parameters() const {
  NamedFloats values;
  for (size_t i = 0; i < graph_.parameters().size(); ++i) {
    const GraphParameter& parameter = graph_.parameters()[i];
    if (!parameter.declared->constant) values[parameter.name] = backend_.Download(weights_[i]);
  }
  return values;
}

void TestNetwork::SetParameter(const std::string& name, const std::vector<float>& values) {
  const auto found = std::ranges::find(graph_.parameters(), name, &GraphParameter::name);
  Require(found != graph_.parameters().end(), "there is no parameter \"{}\"", name);
  backend_.Upload(values, weights_[found - graph_.parameters().begin()]);
}

void TestNetwork::Save(const std::filesystem::path& path) const {
  WriteModelFile(path, graph_, weights_, backend_);
}

void TestNetwork::Load(const std::filesystem::path& path) {
  LoadWeights(ModelFile(path), {graph_, weights_, backend_, seed_}, weights_, /*strict=*/true);
}

Batch TestNetwork::MakeBatch(const std::map<std::string, Column>& columns) const {
  Batch batch{.columns = std::vector<Column>(graph_.inputs().size())};
  for (const auto& [name, column] : columns) {
    const Node& node = graph_.node(graph_.Find(name));
    batch.columns.at(node.column) = column;
    const int64_t values = std::ssize(column.floats) + std::ssize(column.ids);
    batch.samples =
        node.type().sequence ? std::ssize(column.offsets) - 1 : values / node.type().width();
  }
  return batch;
}

Column TestNetwork::Predict(const std::string& layer, const Batch& batch, int64_t step) const {
  Executor executor(network(), {{graph_.Find(layer)}});
  executor.Feed(batch, step);
  executor.Forward();
  Column column;
  executor.Fetch(graph_.Find(layer), column);
  return column;
}

ForwardAndBackward TestNetwork::Differentiate(const Batch& batch,
                                              const NamedFloats& output_gradients) const {
  const Goal goal = WholeGraphGoal(graph_);
  Executor executor(network(), goal);
  executor.Feed(batch, 0);
  executor.Forward();

  ForwardAndBackward result;
  for (const int target : goal.targets) {
    const std::string& name = graph_.node(target).name();
    if (graph_.node(target).is_loss()) {
      const std::vector<double> totals = backend_.Download<double>(executor.LossTotals(target));
      result.outputs[name] = {static_cast<float>(totals[0] / totals[1])};
      continue;
    }
    result.outputs[name] = backend_.Download(executor.Value(target).value);
    if (output_gradients.contains(name)) {
      backend_.Upload(output_gradients.at(name), executor.Gradient(target));
    } else if (const Matrix gradient = executor.Gradient(target)) {
      backend_.Run(op::FillUniform{seed_ + target, 1, gradient});
    }
  }

  executor.Backward();
  for (const int input : graph_.inputs()) {
    if (const Matrix gradient = executor.Gradient(input)) {
      result.gradients[graph_.node(input).name()] = backend_.Download(gradient);
    }
  }
  for (const int parameter : executor.plan().trained) {
    result.gradients[graph_.parameters()[parameter].name] =
        DownloadGradient(network(), executor, parameter);
  }
  return result;
}

}  // namespace paddle_lite
