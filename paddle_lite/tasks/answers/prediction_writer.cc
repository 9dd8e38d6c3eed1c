#include "paddle_lite/tasks/answers/prediction_writer.h"

#include <algorithm>
#include <iterator>
#include <ostream>
#include <utility>

#include "base/escape.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/npy.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

bool IsWrittenAsDoubles(const OutputField& field) {
  return field.target != nullptr && field.target->RestoresToDoubles();
}

// A forecast may be of a series that training did not see, at any level.
bool IsPrintedAsDoubles(const OutputField& field) {
  return IsWrittenAsDoubles(field) || (field.forecast && !field.forecast->has_first_rules());
}

// Keeps all predictions in memory until Finish, because the file's header holds each tensor's size.
class TensorWriter : public PredictionWriter {
 public:
  TensorWriter(std::filesystem::path path, std::vector<OutputField> fields)
      : path_(std::move(path)),
        fields_(std::move(fields)),
        columns_(fields_.size()),
        lengths_(fields_.size()) {
    Require(!IsNpy() || (fields_.size() == 1 && !fields_[0].node->type().sequence),
            "{}: .npy holds one array and no sequences; choose one layer, or write .safetensors",
            path_.string());
    const AtomicFile probe(path_);  // An unwritable path fails now, and not after all the work.
  }

  void Add(const Batch& outputs) override {
    for (size_t i = 0; i < fields_.size(); ++i) {
      const Column& column = outputs.columns[i];
      columns_[i].floats.insert(columns_[i].floats.end(), column.floats.begin(),
                                column.floats.end());
      if (IsWrittenAsDoubles(fields_[i])) {
        columns_[i].doubles.insert(columns_[i].doubles.end(), column.doubles.begin(),
                                   column.doubles.end());
      }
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
    for (size_t i = 0; i < fields_.size(); ++i) {
      const ArgumentType& type = fields_[i].node->type();
      const std::string& name = fields_[i].node->name();
      if (type.ids) {
        add(name, ElementType::kI32, type.shape, columns_[i].ids);
      } else if (IsWrittenAsDoubles(fields_[i])) {
        add(name, ElementType::kF64, type.shape, columns_[i].doubles);
      } else {
        add(name, ElementType::kF32, type.shape, columns_[i].floats);
      }
      if (type.sequence) add(name + ".lengths", ElementType::kI32, {}, lengths_[i]);
    }
    IsNpy() ? WriteNpy(path_, tensors[0].second) : WriteSafetensors(path_, tensors);
  }

 private:
  bool IsNpy() const { return FileEnding(path_) == ".npy"; }
  std::filesystem::path path_;
  std::vector<OutputField> fields_;
  std::vector<Column> columns_;
  std::vector<std::vector<int32_t>> lengths_;
};

// Predictions for image files begin with a field "file", unless an output has that name.
bool NamesFiles(const Batch& outputs, const std::vector<OutputField>& fields) {
  return !outputs.files.empty() && std::ranges::count(fields, "file", &OutputField::name) == 0;
}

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

std::string FormatElement(const OutputField& field, const Column& column, int64_t at) {
  if (IsPrintedAsDoubles(field)) return fmt::format("{}", column.doubles[at]);
  return column.ids.empty() ? fmt::format("{}", column.floats[at]) : std::to_string(column.ids[at]);
}

std::string JsonLabels(const OutputField& field, const Column& column, int64_t& at) {
  std::string text;
  for (const RankedLabel& label : field.RankLabels(column, at)) {
    text += fmt::format(R"({}{{"label":{},"probability":{}}})", text.empty() ? "" : ",",
                        JsonString(label.name), JsonNumber(label.probability));
  }
  at += field.node->type().last_axis();
  return '[' + text + ']';
}

// Appends nested lists of `shape`, and moves `at` past them. The axis of quantiles is an object.
void AppendJsonValues(const OutputField& field, const Column& column,
                      std::span<const int64_t> shape, int64_t& at, std::string& text) {
  if (field.label_count > 0 && shape.size() == 1) {
    text += JsonLabels(field, column, at);
  } else if (shape.empty() && IsPrintedAsDoubles(field)) {
    text += JsonNumber(column.doubles[at++]);
  } else if (shape.empty()) {
    text += column.ids.empty() ? JsonNumber(column.floats[at]) : std::to_string(column.ids[at]);
    ++at;
  } else if (!field.levels.empty() && shape.size() == field.ShownShape().size() + 1) {
    for (size_t i = 0; i < field.levels.size(); ++i) {
      text += fmt::format(R"({}"{}":)", i == 0 ? '{' : ',', field.levels[i]);
      AppendJsonValues(field, column, shape.subspan(1), at, text);
    }
    text += '}';
  } else {
    text += '[';
    for (int64_t i = 0; i < shape[0]; ++i) {
      if (i > 0) text += ',';
      AppendJsonValues(field, column, shape.subspan(1), at, text);
    }
    text += ']';
  }
}

class JsonLinesWriter : public PredictionWriter {
 public:
  JsonLinesWriter(TextSink sink, std::vector<OutputField> fields, KeptColumns kept)
      : sink_(std::move(sink)), fields_(std::move(fields)), kept_(std::move(kept)) {}

  void Add(const Batch& outputs) override {
    AddMembers(outputs,
               [&](int64_t sample) { return JsonMembersOf(fields_, outputs.columns, sample); });
  }

  bool takes_members() const override { return true; }

  void AddMembers(const Batch& outputs,
                  const std::function<std::string(int64_t)>& members_of) override {
    std::string text;
    for (int64_t sample = 0; sample < outputs.samples; ++sample) {
      text += NamesFiles(outputs, fields_) ? "{\"file\":" + JsonString(outputs.files[sample]) + ','
                                           : "{";
      text += kept_.JsonMembers(outputs, sample);
      text += members_of(sample) + kept_.JsonFlag(outputs.truncated, sample) + "}\n";
    }
    // JSON leaves some control characters unescaped, and this may be going to a terminal.
    sink_.Write(EscapeControls(text, KeepLayout::kLinesAndTabs));
  }

  void Finish() override { sink_.Finish(); }

 private:
  TextSink sink_;
  std::vector<OutputField> fields_;
  KeptColumns kept_;
};

class CsvWriter : public PredictionWriter {
 public:
  CsvWriter(TextSink sink, std::vector<OutputField> fields, KeptColumns kept)
      : sink_(std::move(sink)), fields_(std::move(fields)), kept_(std::move(kept)) {
    for (const OutputField& field : fields_) {
      Require(!field.node->type().sequence,
              "{} gives sequences, which do not fit CSV; write .jsonl or .safetensors",
              field.node->place);
      for (const std::string& name : field.ColumnNames()) header_ += CsvField(name) + ',';
    }
    header_.pop_back();
    header_ += kept_.CsvFlagHeader() + '\n';
    for (const OutputField& field : fields_) rows_ = std::max(rows_, field.horizon());
  }

  void Add(const Batch& outputs) override {
    const bool names_files = NamesFiles(outputs, fields_);
    std::string text = std::exchange(header_, "");
    if (!text.empty()) text.insert(0, (names_files ? "file," : "") + kept_.CsvHeader(outputs));
    for (int64_t sample = 0; sample < outputs.samples; ++sample) {
      for (int row = 0; row < rows_; ++row) {
        if (names_files) text += CsvField(outputs.files[sample]) + ',';
        text += kept_.CsvFields(outputs, sample, row);
        for (size_t i = 0; i < fields_.size(); ++i)
          AppendFields(fields_[i], outputs.columns[i], sample, row, text);
        text.pop_back();
        text.append(kept_.CsvFlag(outputs.truncated, sample)) += '\n';
      }
    }
    sink_.Write(text);
  }

  void Finish() override { sink_.Finish(); }

 private:
  static void AppendFields(const OutputField& field, const Column& column, int64_t sample, int row,
                           std::string& text) {
    const int64_t width = field.node->type().width();
    if (field.label_count > 0) {
      for (const RankedLabel& label : field.RankLabels(column, sample * width))
        text += fmt::format("{},{},", CsvField(label.name), label.probability);
      return;
    }
    // A forecast's row has its own step of each level.
    const int horizon = field.horizon();
    for (int64_t at = 0; at < width; at += std::max(horizon, 1)) {
      if (horizon == 0 || row < horizon)
        text += FormatElement(field, column, sample * width + at + (horizon > 0 ? row : 0));
      text += ',';
    }
  }

  TextSink sink_;
  std::vector<OutputField> fields_;
  KeptColumns kept_;
  int rows_ = 1;        // For each sample. A forecast has one for each step.
  std::string header_;  // Emptied once it has been written.
};

// Filling such a file with JSON Lines would fail only later, in the program that opens it.
bool NamesAnotherFormat(const std::string& ending) {
  constexpr std::string_view kEndings =
      ".parquet .pq .parq .arrow .feather .ipc .orc .avro .tab .psv .arff .libsvm .svm "  // Tables.
      ".xls .xlsx .xlsm .xlsb .ods .sav .dta .rds .rda .rdata .db .sql .sqlite .sqlite3 .duckdb "
      ".npz .pt .pth .ckpt .pkl .pickle .joblib .h5 .hdf .hdf5 .mat .nc .zarr .bin "  // Arrays.
      ".pb .tfrecord .tfrecords .onnx .gguf .vec .idx .msgpack .bson .cbor "
      ".xml .html .htm .yaml .yml .toml .md .pdf .doc .docx .png .jpg .jpeg .svg "  // Documents.
      ".zip .tar .tgz .gzip .bz2 .xz .zst .zstd .lz4 .br .7z ";                     // Archives.
  return !ending.empty() && kEndings.find(ending + ' ') != std::string_view::npos;
}

}  // namespace

std::string JsonMembersOf(const std::vector<OutputField>& fields, std::span<const Column> columns,
                          int64_t sample) {
  std::string text;
  for (size_t i = 0; i < fields.size(); ++i) {
    const Column& column = columns[i];
    const ArgumentType& type = fields[i].node->type();
    Shape shape = fields[i].ShownShape();
    if (!fields[i].levels.empty()) shape.insert(shape.begin(), std::ssize(fields[i].levels));
    if (type.sequence)
      shape.insert(shape.begin(), column.offsets[sample + 1] - column.offsets[sample]);
    int64_t at = (type.sequence ? column.offsets[sample] : sample) * type.width();
    text += (i == 0 ? "" : ",") + JsonString(fields[i].prefix + fields[i].name) + ':';
    AppendJsonValues(fields[i], column, shape, at, text);
  }
  return text;
}

std::unique_ptr<PredictionWriter> WritePredictionsTo(const std::filesystem::path& path,
                                                     const std::vector<OutputField>& fields,
                                                     const KeptColumns& kept,
                                                     const Notice& notice) {
  const std::string ending = FoldCase(path.extension().string());
  Require(ending != ".gz", "{}: predictions are not written gzipped; leave out the .gz",
          path.string());
  Require(ending != ".tsv", "{}: predictions are not written with tabs; write .csv", path.string());
  if (ending == ".safetensors" || ending == ".npy") {
    Require(!kept.has_own_choice(),
            "{}: tensors cannot hold the columns to keep; write .csv or .jsonl", path.string());
    return std::make_unique<TensorWriter>(path, fields);
  }
  if (ending == ".csv") return std::make_unique<CsvWriter>(TextSink(path), fields, kept);
  Require(!NamesAnotherFormat(ending),
          "{}: predictions cannot be written as {}; expected the ending .jsonl, .csv, .npy or "
          ".safetensors",
          path.string(), ending);
  if (ending != ".jsonl" && ending != ".ndjson") {
    notice(fmt::format("{}: writing JSON Lines, since the ending is not .csv, .npy or .safetensors",
                       path.string()));
  }
  return std::make_unique<JsonLinesWriter>(TextSink(path), fields, kept);
}

std::unique_ptr<PredictionWriter> WritePredictionsTo(std::ostream& stream,
                                                     const std::vector<OutputField>& fields,
                                                     const KeptColumns& kept) {
  return std::make_unique<JsonLinesWriter>(TextSink(stream), fields, kept);
}

}  // namespace paddle_lite
