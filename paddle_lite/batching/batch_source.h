#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mpi/communicator.h"
#include "paddle_lite/batching/data_files.h"
#include "paddle_lite/batching/deal.h"
#include "paddle_lite/batching/split.h"
#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/plan.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

// A data set that hands out batches, epoch after epoch, like a DataLoader.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  virtual int64_t samples() const = 0;
  // The data's name in messages.
  virtual const std::string& name() const = 0;

  // Starts an epoch. With a key, the samples come in a random order that depends only on the key.
  virtual void StartPass(std::optional<uint64_t> shuffle_key) = 0;
  // Refills `batch` with up to `batch_size` samples. At the end of an epoch, returns false and
  // leaves the batch as it is.
  virtual bool Next(int batch_size, Batch& batch) = 0;
  // Like Next, but `batch` gets only the samples that are dealt to this rank, which may be none.
  // Returns how many all ranks have taken together, which is 0 at the end of an epoch.
  virtual int64_t NextDealt(int count, const Deal& deal, Batch& batch);

 private:
  Batch undealt_;
};

// A source that can fetch any of its samples by its index.
class IndexedSource : public BatchSource {
 public:
  explicit IndexedSource(std::string name) : name_(std::move(name)) {}

  int64_t samples() const override { return std::ssize(indices_); }
  const std::string& name() const override { return name_; }
  void StartPass(std::optional<uint64_t> shuffle_key) override;

 protected:
  void AddSample(int64_t index) { indices_.push_back(index); }
  // The indices of this epoch's next samples. There are none at its end.
  std::span<const int64_t> TakeNext(int count);

 private:
  std::string name_;
  std::vector<int64_t> indices_;
  std::vector<int64_t> order_;
  int64_t next_ = 0;
};

// Texts that go along with each sample, in this order, and that the network does not see.
struct KeptFields {
  std::vector<ColumnRef> columns;
  int next_times = 0;      // For a window of a time series: the times of this many steps after it.
  bool has_place = false;  // "file:line"
  // RowFiles::key, in decimal. It is empty for a row whose own target comes before a supplied one.
  bool has_key = false;

  // Columns that are copied exactly as they were written.
  static KeptFields Verbatim(const std::vector<std::string>& names);
  bool empty() const { return columns.empty() && next_times == 0 && !has_place && !has_key; }
};

struct DataRequest {
  const Graph& graph;
  const Plan& plan;  // Only the data layers that it needs are read.
  DataFiles files;
  Split split;
  bool once = false;  // Whether there will be just one pass, in order, and no call to samples().
  bool finite_only = true;  // Whether NaN or infinity in a tensor is an error.
  // Test data may have classes that training did not see, which become kUnknownClass. Its batches
  // are full even if a pipe is slow, so that results do not depend on timing.
  bool is_test_data = false;
  KeptFields kept = {};  // Only files of rows have any.
  // If set, its threads gather the batches, so the source must be used on the back end's thread.
  Backend* backend = nullptr;
  // If set, the ranks share the work of encoding. All must then make the same calls to the source.
  Communicator* ranks = nullptr;
  // If set, batches list their long texts, and those of these encoders keep all their tokens.
  std::optional<std::span<const Encoder* const>> windowed = {};
  // Whether sorted rows that do not fit the buffer are shuffled through a temporary file.
  bool mixes_sorted_rows = true;

  // The name in messages of the part of the data that it takes.
  std::string NameOfPart() const {
    if (split.taken == Part::kValidation) return files.Name() + " (validation share)";
    return files.Name() + (split.taken == Part::kTest ? " (test fold)" : "");
  }
};

// Throws, with advice on the validation split, unless there are some samples.
void RequireSamples(const std::string& name, int64_t samples, const Split& split);

// Whether the files are text or images, as opposed to tensors.
bool AreRows(const ConfigFile& config, const DataFiles& files);

// Picks a reader by the files' extensions. Errors in the data name their file and sample.
std::unique_ptr<BatchSource> OpenData(const DataRequest& request);

// Batches from tensors in IDX, .npy and safetensors files.
std::unique_ptr<BatchSource> OpenTensors(const DataRequest& request);

// Batches from text files or image files. Data that fits in `buffer_mb` is read once and kept.
// Larger data is streamed in each epoch, through a shuffle buffer of that size. If it is
// sorted, it comes from a ShuffleFile.
std::unique_ptr<BatchSource> OpenRowSource(const DataRequest& request);

// Fits `encoders` to the rows of `files`. Rows that `split` holds out give only their class names.
void LearnFromRows(const DataFiles& files, const Split& split,
                   const std::vector<Encoder*>& encoders);

// Whether the plan needs a `window` layer.
bool ReadsWindows(const Graph& graph, const Plan& plan);

// A source for several epochs over the windows of time series. Windows overlap, so it keeps the
// series, and encodes each window when it is drawn.
std::unique_ptr<BatchSource> OpenSeriesSource(const DataRequest& request);

// The data layer with a `history` block, or null.
const Node* FindHistory(const Graph& graph);

// Training data from a log of users' items, which is in `samples` or else in the request's files.
// The split chooses users and not rows: their last items are its samples, and training has all the
// others.
std::unique_ptr<BatchSource> OpenHistories(const DataRequest& request,
                                           std::span<const Input> samples);

// A whole data set that the host has in memory. It is encoded now, so `inputs` may then be freed.
// Test data may have classes that training did not see. A kept column that it lacks is empty.
std::unique_ptr<BatchSource> OpenInputs(const Graph& graph, const Plan& plan, const Inputs& inputs,
                                        const Split& split, const std::string& name,
                                        const Notice& notice = {}, bool is_test_data = false,
                                        const KeptFields& kept = {});

// Refills `to` with the samples of `from` that have these indices.
void GatherSamples(const Graph& graph, const Batch& from, std::span<const int64_t> numbers,
                   Batch& to);

// Calls `body`, and says in any error that it concerns the batch that starts at sample `first`.
void RunOnBatchAt(const BatchSource& source, int64_t first, const std::function<void()>& body);

// Calls body(batch, its index) for one unshuffled epoch, and returns the number of samples.
int64_t ForEachBatch(BatchSource& source, int batch_size,
                     const std::function<void(const Batch&, int64_t)>& body);

// Sets `order` to the indices from 0 to count - 1, shuffled if there is a key.
void OrderSamples(int64_t count, std::optional<uint64_t> shuffle_key, std::vector<int64_t>& order);

}  // namespace paddle_lite
