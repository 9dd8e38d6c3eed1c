#include "paddle_lite/pretrained/tensor_names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "base/check.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

struct CubicTap {
  int64_t index;
  double weight;
};

// The four old positions that new position `at` is made of, by Keys' kernel with a = -0.75.
std::array<CubicTap, 4> CubicTaps(int64_t at, int64_t old_size, int64_t new_size) {
  constexpr double kA = -0.75;
  const double scale = static_cast<double>(old_size) / static_cast<double>(new_size);
  const double centre = (static_cast<double>(at) + 0.5) * scale - 0.5;
  std::array<CubicTap, 4> taps{};
  int64_t index = std::lround(std::floor(centre)) - 1;
  for (CubicTap& tap : taps) {
    const double x = std::abs(static_cast<double>(index) - centre);
    tap.weight = x <= 1 ? ((kA + 2) * x - (kA + 3)) * x * x + 1 : kA * (((x - 5) * x + 8) * x - 4);
    tap.index = std::clamp<int64_t>(index++, 0, old_size - 1);
  }
  return taps;
}

// A vision transformer's position table has a row for the class token, and then one for each patch
// of a square image. This resamples it for `rows` by `columns` patches, as PyTorch's bicubic
// interpolation does. A table that has that grid already, or no square one, is returned unchanged.
Tensor ResizePositionGrid(const Tensor& table, int64_t rows, int64_t columns) {
  if (table.shape.size() != 2 || table.shape[0] < 2 || rows < 1 || columns < 1) return table;
  const int64_t side = std::lround(std::sqrt(table.shape[0] - 1));
  if (side * side != table.shape[0] - 1 || (rows == side && columns == side)) return table;

  const int64_t width = table.shape[1];
  const Shape shape = {1 + rows * columns, width};
  Require(ElementCount(shape) <= kAlwaysMadeBytes / SizeOf(ElementType::kF32),
          "a grid of {} by {} patches is too large", rows, columns);
  std::vector<float> old(table.size());
  table.Read(0, table.size(), old.data());
  std::vector<float> values(ElementCount(shape));
  std::copy_n(old.begin(), width, values.begin());
  for (int64_t patch = 0; patch < rows * columns; ++patch) {
    for (const CubicTap& y : CubicTaps(patch / columns, side, rows)) {
      for (const CubicTap& x : CubicTaps(patch % columns, side, columns)) {
        const auto weight = static_cast<float>(y.weight * x.weight);
        for (int64_t i = 0; i < width; ++i)
          values[(1 + patch) * width + i] +=
              weight * old[(1 + y.index * side + x.index) * width + i];
      }
    }
  }
  return TensorOfFloats(std::move(values), shape);
}

using NameParts = std::vector<std::string>;

// If `name` starts with `pattern`: the parts that the pattern's stars stand for, and then the parts
// that follow it.
std::optional<NameParts> MatchStart(const std::string& pattern, const std::string& name) {
  const NameParts wanted = SplitList(pattern, '.');
  const NameParts parts = SplitList(name, '.');
  if (wanted.size() > parts.size()) return std::nullopt;
  NameParts open;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i >= wanted.size() || wanted[i] == "*") {
      open.push_back(parts[i]);
    } else if (wanted[i] != parts[i]) {
      return std::nullopt;
    }
  }
  return open;
}

// Files differ in whether they have the base prefix, and old ones call a layer norm's weight gamma
// and its bias beta.
std::string CanonicalName(const ArchitectureConfig& architecture, std::string name) {
  if (name.starts_with(architecture.base_prefix()))
    name.erase(0, architecture.base_prefix().size());
  const std::string stem = name.substr(0, name.rfind('.'));
  if (name.ends_with("LayerNorm.gamma")) return stem + ".weight";
  return name.ends_with("LayerNorm.beta") ? stem + ".bias" : name;
}

struct ModuleRenaming {
  std::string_view base_class;
  std::string_view in_file;
  std::string_view in_memory;
};

// transformers 5 renames these layers as it loads them, in this order. This is not part of the
// templates, because a model file keeps the template that it was trained with.
constexpr std::array<ModuleRenaming, 11> kModuleRenamings = {{
    {"ViTModel", "encoder.layer.", "layers."},
    {"ViTModel", "attention.query", "q_proj"},
    {"ViTModel", "attention.key", "k_proj"},
    {"ViTModel", "attention.value", "v_proj"},
    {"ViTModel", "attention.output.dense", "attention.o_proj"},
    {"ViTModel", "intermediate.dense", "mlp.fc1"},
    {"ViTModel", "output.dense", "mlp.fc2"},
    {"Dinov2Model", "attention.query", "q_proj"},
    {"Dinov2Model", "attention.key", "k_proj"},
    {"Dinov2Model", "attention.value", "v_proj"},
    {"Dinov2Model", "output.dense", "o_proj"},
}};

Tensor WithoutZeroHalf(const Tensor& matrix) {
  const int64_t cols = matrix.shape[1] / 2;
  std::vector<float> kept;
  std::vector<float> row(matrix.shape[1]);
  for (int64_t first = 0; first < matrix.size(); first += std::ssize(row)) {
    matrix.Read(first, std::ssize(row), row.data());
    Require(std::count(row.begin() + cols, row.end(), 0.0F) == std::ssize(row) - cols,
            "the second half of its columns is supported only as zeros, as `export` writes it");
    kept.insert(kept.end(), row.begin(), row.begin() + cols);
  }
  return TensorOfFloats(std::move(kept), {matrix.shape[0], cols});
}

Tensor InOurShape(Tensor tensor, const TensorRule& rule, const Shape& shape) {
  const Shape published_shape = tensor.shape;
  for (int i = 0; i < rule.unit_axes() && !tensor.shape.empty() && tensor.shape[0] == 1; ++i)
    tensor.shape.erase(tensor.shape.begin());
  if (rule.transposed() && tensor.shape.size() == 2) {
    std::swap(tensor.shape[0], tensor.shape[1]);
    tensor.is_transposed = true;
  }
  if (rule.zero_half() && shape.size() == 2 && IsFloat(tensor.type)) {
    Require(tensor.shape == Shape{shape[0], 2 * shape[1]}, "expected the shape {}, got {}",
            ToString(Shape{shape[0], 2 * shape[1]}), ToString(published_shape));
    tensor = WithoutZeroHalf(tensor);
  }
  if (rule.grid_size() == 2 && IsFloat(tensor.type))
    tensor = ResizePositionGrid(tensor, rule.grid(0), rule.grid(1));
  Require(tensor.shape == shape && IsFloat(tensor.type),
          "expected floats of shape {}, as config.json implies, got {} of shape {}",
          ToString(rule.transposed() ? Shape(shape.rbegin(), shape.rend()) : shape),
          ToString(tensor.type), ToString(published_shape));
  return tensor;
}

bool MayBeLeftOver(const ArchitectureConfig& architecture, const std::string& name) {
  return name.ends_with(".num_batches_tracked") ||
         std::ranges::any_of(architecture.unused(), [&](const std::string& pattern) {
           return MatchStart(pattern, name).has_value();
         });
}

// Two copies that were trained apart differ everywhere, so their first values tell.
bool StartAlike(const Tensor& first, const Tensor& second) {
  if (first.shape != second.shape || !IsFloat(first.type) || !IsFloat(second.type)) return false;
  std::vector<float> ours(std::min<int64_t>(first.size(), 1 << 16));
  std::vector<float> theirs(ours.size());
  first.Read(0, std::ssize(ours), ours.data());
  second.Read(0, std::ssize(theirs), theirs.data());
  return ours == theirs;
}

// A file may hold a tied weight under its owner's name, under the head's, or under both. This
// leaves it in `names`, which maps canonical names to the file's, under the owner's alone.
void MergeTiedHeads(const ArchitectureConfig& architecture, const Graph& graph,
                    const TensorMap& published, std::map<std::string, std::string>& names) {
  for (const Node& node : graph.nodes()) {
    for (size_t i = 0; node.config->has_share() && i < node.parameters.size(); ++i) {
      const auto head =
          FindPublishedName(architecture, node.name() + "." + node.spec.parameters[i].name);
      const auto owner =
          FindPublishedName(architecture, graph.parameters()[node.parameters[i]].name);
      if (!head || !owner || !head->rule->in_head() || !names.contains(head->name)) continue;
      const std::string copy = names.extract(head->name).mapped();
      const std::string& kept = names.emplace(owner->name, copy).first->second;
      Require(StartAlike(published.at(copy), published.at(kept)),
              "tensors \"{}\" and \"{}\" differ, but config.json ties them; set its "
              "tie_word_embeddings to false",
              copy, kept);
    }
  }
}

}  // namespace

std::optional<PublishedName> FindPublishedName(const ArchitectureConfig& architecture,
                                               const std::string& parameter) {
  for (const TensorRule& rule : architecture.tensor()) {
    const std::optional<NameParts> open = MatchStart(rule.ours(), parameter);
    if (!open) continue;
    Require(std::ranges::count(rule.ours(), '*') == std::ranges::count(rule.theirs(), '*'),
            "the tensor rule for \"{}\" should have as many `*` in `theirs` as in `ours`",
            rule.ours());
    NameParts parts = SplitList(rule.theirs(), '.');
    auto next = open->begin();
    for (std::string& part : parts) {
      if (part == "*" && next != open->end()) part = *next++;
    }
    parts.insert(parts.end(), next, open->end());
    return PublishedName{fmt::format("{}", fmt::join(parts, ".")), &rule};
  }
  return std::nullopt;
}

std::string ModuleNameOf(const ArchitectureConfig& architecture, std::string name) {
  for (const ModuleRenaming& renaming : kModuleRenamings) {
    const size_t at = name.find(renaming.in_file);
    if (renaming.base_class == architecture.base_class() && at != std::string::npos)
      name.replace(at, renaming.in_file.size(), renaming.in_memory);
  }
  return name;
}

void RenameTensors(const ArchitectureConfig& architecture, const Graph& graph,
                   const TensorMap& published, TensorMap& ours) {
  std::map<std::string, std::string> left;  // From the canonical name to that in the file.
  for (const auto& [name, tensor] : published) {
    const auto [earlier, is_new] = left.emplace(CanonicalName(architecture, name), name);
    Require(is_new, "tensors \"{}\" and \"{}\" are for the same parameter", earlier->second, name);
  }
  MergeTiedHeads(architecture, graph, published, left);
  for (const GraphParameter& parameter : graph.parameters()) {
    if (parameter.declared->constant || ours.contains(parameter.name)) continue;
    const std::optional<PublishedName> theirs = FindPublishedName(architecture, parameter.name);
    Require(theirs.has_value(), "the architecture has no tensor rule for \"{}\"", parameter.name);
    const auto found = left.find(theirs->name);
    Require(found != left.end(), "expected a tensor \"{}\" of shape {}, but there is none",
            theirs->name, ToString(parameter.declared->shape));
    ours[parameter.name] = AtPlace(fmt::format("tensor \"{}\"", found->second), [&] {
      return InOurShape(published.at(found->second), *theirs->rule, parameter.declared->shape);
    });
    left.erase(found);
  }
  std::erase_if(left, [&](const auto& names) { return MayBeLeftOver(architecture, names.first); });
  if (left.empty()) return;
  Fail("tensor \"{}\"{} is left over, so the model is not the one that config.json describes",
       left.begin()->second,
       left.size() > 1 ? fmt::format(", with {} more,", left.size() - 1) : "");
}

}  // namespace paddle_lite
