#pragma once

namespace paddle_lite {

// The five signature layers, with a shared table, dropout and clipping. The table is used twice,
// so its sparse gradient is first written and then added to.
inline constexpr const char* kSignatureNetwork = R"(
model {
  layer { name: "words" type: "data" data { vocab_size: 50 shape: 4 } }
  layer { name: "title" type: "data" data { vocab_size: 50 sequence: true } }
  layer { name: "label" type: "data" data { vocab_size: 5 } }
  layer { name: "table" type: "lookup" input: "words" size: 6 lookup { padding_id: 0 } }
  layer { name: "pooled" type: "lookup" input: "title" size: 6 share: "table"
          lookup { pool: MEAN padding_id: 0 } }
  layer { name: "columns" type: "l2_normalize" input: "table" l2_normalize { axis: 1 } }
  layer { name: "hidden" type: "weight_norm" input: "columns" size: 6 activation: "gelu"
          dropout: 0.2 }
  layer { name: "both" type: "add" input: ["hidden", "pooled"] }
  layer { name: "unit" type: "row_l2_norm" input: "both" }
  layer { name: "logits" type: "weight_norm" input: "unit" size: 5 weight_norm { scope: TENSOR } }
  layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] }
  layer { name: "chances" type: "softmax" input: "logits" }
  layer { name: "guess" type: "sampling_id" input: "chances" sampling_id { top_k: 3 } }
  output: "guess"
}
optimizer { type: "adam" learning_rate: 0.05 clip_norm: 0.5 }
batch_size: 8
num_passes: 3
)";

}  // namespace paddle_lite
