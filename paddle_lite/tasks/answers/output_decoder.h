// How a layer's output becomes part of an answer. Each task derives its own decoder.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "layers/onnx/graph_writer.h"
#include "paddle_lite/inference/kept_columns.h"
#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/types/prediction.h"

namespace paddle_lite {

// What the Output of one batch points to.
struct DecodedValues {
  Column column;
  std::vector<Label> labels;
  std::shared_ptr<const void> other;  // Whatever else a task's decoder needs to keep.
};

// One pass over files or a request's rows, which decoders may adjust before it starts.
struct FilePass {
  DataFiles files;
  Goal goal;  // The decoders' outputs come first.
  std::unique_ptr<KeptColumns> kept;
};

// This class itself gives the layer's raw values. Only one thread may use a decoder at a time.
class OutputDecoder {
 public:
  // `name` has to live as long as the model does.
  OutputDecoder(const Graph& graph, int output, std::string_view name)
      : index_(output), node_(graph.node(output)), name_(name) {}
  virtual ~OutputDecoder() = default;

  int index() const { return index_; }
  const Node& node() const { return node_; }
  std::string_view name() const { return name_; }
  // Whether tensor files and ONNX get float64.
  virtual bool gives_doubles() const { return false; }
  // Fills in the members that are known before any prediction.
  virtual void Describe(Output& /*output*/) const {}

  // Further nodes that it reads, as the predictor's last outputs. Only one decoder may have any.
  virtual std::span<const int> other_nodes() const { return {}; }
  // As in InferenceOptions. A decoder that has any runs the network itself, in Decode.
  virtual std::vector<ColumnRef> TextColumns() const { return {}; }
  virtual void Prepare(FilePass& /*pass*/) {}
  // Whether a sample of a FilePass is to be answered, and was not read only for the sake of others.
  virtual bool Answers(const Batch& /*inputs*/, int64_t /*sample*/) const { return true; }

  // Decodes a batch whose raw values are in `values.column`. The caller points `output` to the
  // column and the labels afterwards.
  virtual void Decode(RowPredictor& /*predictor*/, const Batch& /*inputs*/,
                      DecodedValues& /*values*/, Output& /*output*/) {}
  // Does the same to `raw` in an ONNX graph, as far as a tensor can show it.
  virtual onnx::Value ExportOnnx(onnx::GraphWriter& /*writer*/, const onnx::Value& raw) const {
    return raw;
  }

  // Appends a sample of the last batch as members of a JSON object. `key` is the name that the
  // member should have, with its quotes.
  virtual void AppendJson(const Output& output, int64_t sample, std::string_view key,
                          std::string& text) const;
  // About the most bytes of JSON for one sample, or for one step of a sequence.
  virtual int64_t JsonBytesOfStep() const;

  virtual std::vector<std::string> CsvColumns() const;
  virtual int csv_rows() const { return 1; }  // For each sample.
  // Appends a field for each of those columns, and a comma after each.
  virtual void AppendCsv(const Output& output, int64_t sample, int row, std::string& text) const;

 protected:
  // Appends the JSON value of one sample, or of one step of a sequence.
  virtual void AppendJsonStep(const Output& output, int64_t step, std::string& text) const;

 private:
  int index_;
  const Node& node_;
  std::string_view name_;
};

using OutputDecoders = std::vector<std::unique_ptr<OutputDecoder>>;

Goal GoalOf(const OutputDecoders& decoders);

// Appends nested JSON lists of `shape`, and calls append_item() for each of their items.
template <typename AppendItem>
void AppendJsonLists(std::span<const int64_t> shape, std::string& text,
                     const AppendItem& append_item) {
  if (shape.empty()) return append_item();
  text += '[';
  for (int64_t i = 0; i < shape[0]; ++i) {
    if (i > 0) text += ',';
    AppendJsonLists(shape.subspan(1), text, append_item);
  }
  text += ']';
}

struct DecodingOptions {
  // How many of the top labels each sample gets. It is 0 if only tensors are wanted.
  int k = 0;
  // Whether a decoder may have TextColumns, which takes inputs of text and answers in JSON.
  bool may_read_texts = false;
  double reject = 0;  // As in a PredictRequest.
};

// What a task is asked to decode: one of the model's outputs, near a loss that the task claims.
struct DecoderRequest {
  // The data layer that the loss compares with, if that reads a column. Otherwise null.
  const Node* FindTarget() const;
  // Whether `node` gives the logits or values that the loss compares with its target.
  bool IsScored(int node) const;

  const ModelState& model;
  int output;
  const Node& loss;
  DecodingOptions options;
};

// Decoders for the raw values of the named layers or, if none is named, for the model's outputs as
// their tasks give them.
OutputDecoders ChooseDecoders(const ModelState& model, const std::vector<std::string>& layers,
                              DecodingOptions options);

}  // namespace paddle_lite
