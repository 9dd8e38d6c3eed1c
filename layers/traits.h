// Facts about a layer type that other code needs, often before any layer is set up. Code outside a
// layer's own file asks for these, and never compares type names.
#pragma once

#include <cstdint>

#include "proto/layer_config.pb.h"

namespace paddle_lite {

// What a loss compares. It decides which metrics are reported, and how predictions are decoded.
enum class LossKind : uint8_t {
  kNone,
  kClasses,  // Logits, and the id of the right class.
  kBinary,   // Logits, and a target of 0 to 1 for each logit.
  kValues,   // Predicted numbers, and their targets.
  kTowers,   // A query's embedding, and the embedding of its matching item.
  kOther,
  kTokens,  // Hidden states, and the id of the right token. No logits are kept.
};

// A layer class that differs from the defaults declares `static constexpr LayerTraits
// kLayerTraits`.
struct LayerTraits {
  // It is an input of the network: the batch is copied into its output.
  bool is_data = false;
  // It is an embedding: its one input holds ids, which select rows of its `weight`.
  bool is_embedding = false;
  // It outputs ids drawn at random from the probabilities in its first input.
  bool samples_ids = false;
  // For a loss whose two inputs are a prediction and its target: how it compares them. The
  // predicting layer may then leave out its `size`, which follows from the target.
  LossKind compares_with_target = LossKind::kNone;
  // For a loss that computes logits from its own weights: a layer that shares those weights may
  // leave out its `size`, which follows from the loss's second input.
  bool owns_output_weights = false;
  // It turns the logits of this kind of loss into probabilities, as softmax and sigmoid do.
  LossKind gives_probabilities_for = LossKind::kNone;
  // These five say which module of another library a fine-tuned head can be exported as.
  bool is_linear = false;           // It computes x weight^T + bias.
  bool pools_steps = false;         // It turns each sequence into one vector.
  bool gives_unit_vectors = false;  // It divides by the L2 norm.
  bool is_layer_norm = false;       // It is nn.LayerNorm over the last axis.
  bool keeps_first_values = false;  // It cuts the last axis short.
  // It is a loss that leaves out the labels that are kIgnoredId.
  bool skips_ignored_ids = false;
  // It is a loss with a target, whose optional third input is a weight for each row.
  bool takes_sample_weights = false;
  // Its output has the size of its first input, so that input too may take its size from a target.
  bool passes_size_on = false;
  // It is a loss whose inputs stand for queries, such as users, and for their items.
  bool compares_towers = false;
};

// The traits of the layer's type, or the defaults if no such type is registered.
LayerTraits TraitsOf(const LayerConfig& layer);

}  // namespace paddle_lite
