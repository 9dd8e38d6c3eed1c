#include "paddle_lite/tasks/answers/answer_files.h"

#include <algorithm>
#include <memory>
#include <ostream>
#include <span>
#include <utility>

#include "base/escape.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/io/array_file.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/saved_work.h"

namespace paddle_lite {
namespace {

class AnswerWriter {
 public:
  virtual ~AnswerWriter() = default;

  // Adds some samples of the answerer's last batch, which it made from `inputs`.
  virtual void Add(const Batch& inputs, std::span<const int64_t> samples) = 0;
  virtual void Finish() = 0;
};

// Keeps all answers in memory until Finish, because the file's header holds each tensor's size.
class TensorWriter : public AnswerWriter {
 public:
  TensorWriter(std::filesystem::path path, const Answerer& answerer)
      : path_(std::move(path)), answerer_(answerer), columns_(answerer.outputs().size()) {
    Require(!IsNpy() || (columns_.size() == 1 && !answerer.outputs()[0].is_sequence),
            "{}: .npy holds one array and no sequences; choose one layer, or write .safetensors",
            path_.string());
    const AtomicFile probe(path_);  // An unwritable path fails now, and not after all the work.
  }

  void Add(const Batch& /*inputs*/, std::span<const int64_t> samples) override {
    const auto append = [](auto values, auto& all) {
      all.insert(all.end(), values.begin(), values.end());
    };
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Output& output = answerer_.outputs()[i];
      const bool gives_doubles = answerer_.decoders()[i]->gives_doubles();
      Gathered& column = columns_[i];
      for (const int64_t sample : samples) {
        append(output.IdsOf(sample), column.ids);
        gives_doubles ? append(output.DoublesOf(sample), column.doubles)
                      : append(output.FloatsOf(sample), column.floats);
        if (output.is_sequence)
          column.lengths.push_back(output.offsets[sample + 1] - output.offsets[sample]);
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
    for (size_t i = 0; i < columns_.size(); ++i) {
      const OutputDecoder& decoder = *answerer_.decoders()[i];
      const ArgumentType& type = decoder.node().type();
      const std::string& name = decoder.node().name();
      if (type.ids) {
        add(name, ElementType::kI32, type.shape, columns_[i].ids);
      } else if (decoder.gives_doubles()) {
        add(name, ElementType::kF64, type.shape, columns_[i].doubles);
      } else {
        const std::span<const int64_t> shape = answerer_.outputs()[i].shape;  // It may be cut.
        add(name, ElementType::kF32, {shape.begin(), shape.end()}, columns_[i].floats);
      }
      if (type.sequence) add(name + ".lengths", ElementType::kI32, {}, columns_[i].lengths);
    }
    IsNpy() ? WriteNpy(path_, tensors[0].second) : WriteSafetensors(path_, tensors);
  }

 private:
  struct Gathered {
    std::vector<float> floats;
    std::vector<double> doubles;
    std::vector<int32_t> ids;
    std::vector<int32_t> lengths;
  };

  bool IsNpy() const { return FileEnding(path_) == ".npy"; }

  std::filesystem::path path_;
  const Answerer& answerer_;
  std::vector<Gathered> columns_;
};

// Writes JSON Lines or CSV.
class LineWriter : public AnswerWriter {
 public:
  LineWriter(const AnswerDestination& destination, const Answerer& answerer,
             const KeptColumns& kept)
      : answerer_(answerer),
        kept_(kept),
        is_csv_(destination.format == AnswerDestination::Format::kCsv),
        stream_(destination.stream),
        on_bytes_(destination.on_bytes) {
    if (stream_ == nullptr) file_ = std::make_unique<AtomicFile>(destination.path);
    if (is_csv_) csv_header_ = answerer.CsvHeader();
    for (const auto& decoder : answerer.decoders())
      csv_rows_ = std::max(csv_rows_, decoder->csv_rows());
  }

  void Add(const Batch& inputs, std::span<const int64_t> samples) override {
    const std::string text = is_csv_ ? CsvLines(inputs, samples) : JsonLines(inputs, samples);
    if (on_bytes_) on_bytes_(std::ssize(text));
    if (file_) return file_->Append(text);
    Require((*stream_ << text).flush().good(), "cannot write the predictions");
  }

  void Finish() override {
    if (file_) file_->Commit();
  }

 private:
  // Answers for image files begin with a field "file", unless an output has that name.
  bool NamesFiles(const Batch& inputs) const {
    return !inputs.files.empty() &&
           std::ranges::count(answerer_.outputs(), "file", &Output::name) == 0;
  }

  std::string JsonLines(const Batch& inputs, std::span<const int64_t> samples) const {
    std::string text;
    for (const int64_t sample : samples) {
      text += NamesFiles(inputs) ? "{\"file\":" + JsonString(inputs.files[sample]) + ',' : "{";
      text += kept_.JsonMembers(inputs, sample);
      answerer_.AppendJsonMembers(sample, text);
      text += "}\n";
    }
    // JSON leaves some control characters unescaped, and this may be going to a terminal.
    return EscapeControls(text, KeepLayout::kLinesAndTabs);
  }

  std::string CsvLines(const Batch& inputs, std::span<const int64_t> samples) {
    std::string text = std::exchange(csv_header_, "");
    if (!text.empty()) {
      text.insert(0, (NamesFiles(inputs) ? "file," : "") + kept_.CsvHeader());
      text.back() = '\n';
    }
    for (const int64_t sample : samples) {
      for (int row = 0; row < csv_rows_; ++row) {
        if (NamesFiles(inputs)) text += CsvField(inputs.files[sample]) + ',';
        text += kept_.CsvFields(inputs, sample, row);
        answerer_.AppendCsvFields(sample, row, text);
        text.back() = '\n';
      }
    }
    return text;
  }

  const Answerer& answerer_;
  const KeptColumns& kept_;
  bool is_csv_;
  std::ostream* stream_;
  std::function<void(int64_t)> on_bytes_;
  std::unique_ptr<AtomicFile> file_;
  std::string csv_header_;  // Emptied once it has been written.
  int csv_rows_ = 1;        // For each sample.
};

// The answerer and the columns have to outlive it.
std::unique_ptr<AnswerWriter> MakeAnswerWriter(const AnswerDestination& destination,
                                               const Answerer& answerer, const KeptColumns& kept) {
  if (destination.format != AnswerDestination::Format::kTensors)
    return std::make_unique<LineWriter>(destination, answerer, kept);
  Require(!kept.has_own_choice(),
          "{}: tensors cannot hold the columns to keep; write .csv or .jsonl",
          destination.path.string());
  return std::make_unique<TensorWriter>(destination.path, answerer);
}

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

AnswerDestination AnswerDestination::File(const std::filesystem::path& path, const Notice& notice) {
  RequireNoOtherWork(path, SavedWork::kNone);
  const std::string ending = FoldCase(path.extension().string());
  Require(ending != ".gz", "{}: predictions are not written gzipped; leave out the .gz",
          path.string());
  Require(ending != ".tsv", "{}: predictions are not written with tabs; write .csv", path.string());
  if (ending == ".safetensors" || ending == ".npy") return {Format::kTensors, path};
  if (ending == ".csv") return {Format::kCsv, path};
  Require(!NamesAnotherFormat(ending),
          "{}: predictions cannot be written as {}; expected the ending .jsonl, .csv, .npy or "
          ".safetensors",
          path.string(), ending);
  if (ending != ".jsonl" && ending != ".ndjson") {
    notice(fmt::format("{}: writing JSON Lines, since the ending is not .csv, .npy or .safetensors",
                       path.string()));
  }
  return {Format::kJsonLines, path};
}

DecodingOptions FileJob::Decoding(int k) const {
  using Format = AnswerDestination::Format;
  return {.k = destination.format == Format::kTensors ? 0 : k,
          .may_read_texts =
              destination.format == Format::kJsonLines && AreRows(model->graph.config(), input)};
}

int64_t AnswerFiles(const FileJob& job, OutputDecoders decoders) {
  const Graph& graph = job.model->graph;
  FilePass pass{job.input, GoalOf(decoders), std::make_unique<KeptColumns>(job.keep)};
  for (const auto& decoder : decoders) decoder->Prepare(pass);
  Answerer answerer(job.model, std::move(decoders), {.truncate = job.truncate}, &pass);
  // Where samples are windows of a series, no answer belongs to a row of the file.
  pass.files.options.keeps_blank_rows = !ReadsWindows(graph, answerer.predictor().plan());
  const auto writer = MakeAnswerWriter(job.destination, answerer, *pass.kept);
  int64_t answers = 0;
  std::vector<int64_t> samples;
  answerer.PredictFiles(pass, BatchSize(graph.config(), job.batch_size), [&](const Batch& batch) {
    if (job.on_tokens) job.on_tokens(TokensInBatch(batch));
    samples.clear();
    for (int64_t sample = 0; sample < batch.samples; ++sample) {
      const auto answers_it = [&](const auto& decoder) { return decoder->Answers(batch, sample); };
      if (std::ranges::all_of(answerer.decoders(), answers_it)) samples.push_back(sample);
    }
    if (samples.empty()) return;
    if (answers == 0) pass.kept->ChooseShown(batch, samples);
    writer->Add(batch, samples);
    answers += std::ssize(samples);
  });
  writer->Finish();
  return answers;
}

}  // namespace paddle_lite
