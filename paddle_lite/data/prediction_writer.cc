#include "paddle_lite/data/prediction_writer.h"

#include <cmath>
#include <iterator>
#include <ostream>

#include "paddle_lite/files/atomic_file.h"
#include "paddle_lite/files/mapped_file.h"
#include "paddle_lite/files/safetensors.h"
#include "paddle_lite/files/text.h"

namespace paddle_lite {
namespace {

std::vector<const Node*> NodesAt(const Graph& graph, const std::vector<int>& indices) {
  std::vector<const Node*> nodes;
  nodes.reserve(indices.size());
  for (const int index : indices) nodes.push_back(&graph.node(index));
  return nodes;
}

// Keeps everything until the end, since the header holds each tensor's size.
class TensorWriter : public PredictionWriter {
 public:
  TensorWriter(std::filesystem::path path, std::vector<const Node*> nodes)
      : path_(std::move(path)),
        nodes_(std::move(nodes)),
        columns_(nodes_.size()),
        lengths_(nodes_.size()) {
    const AtomicFile probe(path_);  // Fails now, and not after all the work.
  }

  void Add(const Batch& outputs) override {
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const Column& column = outputs.columns[i];
      columns_[i].floats.insert(columns_[i].floats.end(), column.floats.begin(),
                                column.floats.end());
      columns_[i].ids.insert(columns_[i].ids.end(), column.ids.begin(), column.ids.end());
      for (size_t at = 1; at < column.offsets.size(); ++at) {
        lengths_[i].push_back(column.offsets[at] - column.offsets[at - 1]);
      }
    }
  }

  void Finish() override {
    NamedTensors tensors;
    const auto add = [&](const std::string& name, ElementType type, Shape shape,
                         const auto& values) {
      shape.insert(shape.begin(), std::ssize(values) / ElementCount(shape));
      tensors.emplace_back(name, Tensor{type, shape, reinterpret_cast<const char*>(values.data())});
    };
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const ArgumentType& type = nodes_[i]->type();
      type.ids ? add(nodes_[i]->name(), ElementType::kI32, type.shape, columns_[i].ids)
               : add(nodes_[i]->name(), ElementType::kF32, type.shape, columns_[i].floats);
      if (type.sequence) add(nodes_[i]->name() + ".lengths", ElementType::kI32, {}, lengths_[i]);
    }
    WriteSafetensors(path_, tensors);
  }

 private:
  std::filesystem::path path_;
  std::vector<const Node*> nodes_;
  std::vector<Column> columns_;
  std::vector<std::vector<int32_t>> lengths_;
};

// Where lines of text go: to a file that appears at the end, or straight to a stream.
class TextSink {
 public:
  explicit TextSink(const std::filesystem::path& path)
      : file_(std::make_unique<AtomicFile>(path)) {}
  explicit TextSink(std::ostream& stream) : stream_(&stream) {}

  void Write(std::string_view text) {
    if (file_) return file_->Append(text);
    Require((*stream_ << text).flush().good(), "cannot write the predictions");
  }

  void Finish() {
    if (file_) file_->Commit();
  }

 private:
  std::unique_ptr<AtomicFile> file_;
  std::ostream* stream_ = nullptr;
};

std::string FormatElement(const Column& column, int64_t at) {
  return column.ids.empty() ? fmt::format("{}", column.floats[at]) : std::to_string(column.ids[at]);
}

// Appends nested lists of `shape`, and moves `at` past them. JSON has no NaN, so that is null.
void AppendJsonValues(const Column& column, std::span<const int64_t> shape, int64_t& at,
                      std::string& text) {
  if (shape.empty()) {
    text += !column.ids.empty() || std::isfinite(column.floats[at]) ? FormatElement(column, at)
                                                                    : "null";
    ++at;
    return;
  }
  text += '[';
  for (int64_t i = 0; i < shape[0]; ++i) {
    if (i > 0) text += ',';
    AppendJsonValues(column, shape.subspan(1), at, text);
  }
  text += ']';
}

class JsonLinesWriter : public PredictionWriter {
 public:
  JsonLinesWriter(TextSink sink, std::vector<const Node*> nodes)
      : sink_(std::move(sink)), nodes_(std::move(nodes)) {}

  void Add(const Batch& outputs) override {
    std::string text;
    std::vector<int64_t> positions(nodes_.size(), 0);
    for (int64_t sample = 0; sample < outputs.samples; ++sample) {
      for (size_t i = 0; i < nodes_.size(); ++i) {
        const Column& column = outputs.columns[i];
        Shape shape = nodes_[i]->type().shape;
        if (nodes_[i]->type().sequence)
          shape.insert(shape.begin(), column.offsets[sample + 1] - column.offsets[sample]);
        text += (i == 0 ? '{' : ',') + JsonString(nodes_[i]->name()) + ':';
        AppendJsonValues(column, shape, positions[i], text);
      }
      text += "}\n";
    }
    sink_.Write(text);
  }

  void Finish() override { sink_.Finish(); }

 private:
  TextSink sink_;
  std::vector<const Node*> nodes_;
};

class CsvWriter : public PredictionWriter {
 public:
  CsvWriter(TextSink sink, std::vector<const Node*> nodes)
      : sink_(std::move(sink)), nodes_(std::move(nodes)) {
    std::string header;
    for (const Node* node : nodes_) {
      Require(!node->type().sequence,
              "{} gives sequences, which do not fit CSV; write .jsonl or .safetensors",
              node->place);
      const int64_t width = node->type().width();
      for (int64_t i = 0; i < width; ++i) {
        header += CsvField(width == 1 ? node->name() : fmt::format("{}_{}", node->name(), i)) + ',';
      }
    }
    header.back() = '\n';
    sink_.Write(header);
  }

  void Add(const Batch& outputs) override {
    std::string text;
    for (int64_t sample = 0; sample < outputs.samples; ++sample) {
      for (size_t i = 0; i < nodes_.size(); ++i) {
        const int64_t width = nodes_[i]->type().width();
        for (int64_t at = sample * width; at < (sample + 1) * width; ++at) {
          text += FormatElement(outputs.columns[i], at) + ',';
        }
      }
      text.back() = '\n';
    }
    sink_.Write(text);
  }

  void Finish() override { sink_.Finish(); }

 private:
  TextSink sink_;
  std::vector<const Node*> nodes_;
};

}  // namespace

std::unique_ptr<PredictionWriter> WritePredictionsTo(const std::filesystem::path& path,
                                                     const Graph& graph,
                                                     const std::vector<int>& nodes) {
  Require(path.extension() != ".gz", "{}: predictions are not written gzipped; leave out the .gz",
          path.string());
  const std::string ending = FileEnding(path);
  if (ending == ".safetensors") return std::make_unique<TensorWriter>(path, NodesAt(graph, nodes));
  if (ending == ".csv") return std::make_unique<CsvWriter>(TextSink(path), NodesAt(graph, nodes));
  return std::make_unique<JsonLinesWriter>(TextSink(path), NodesAt(graph, nodes));
}

std::unique_ptr<PredictionWriter> WritePredictionsTo(std::ostream& stream, const Graph& graph,
                                                     const std::vector<int>& nodes) {
  return std::make_unique<JsonLinesWriter>(TextSink(stream), NodesAt(graph, nodes));
}

}  // namespace paddle_lite
