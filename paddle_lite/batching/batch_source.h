#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/batching/split.h"
#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// Samples, handed out in batches, pass after pass.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  virtual int64_t samples() const = 0;
  // For messages.
  virtual const std::string& name() const = 0;

  // With a key, the samples come in a random order that follows from it alone.
  virtual void StartPass(std::optional<uint64_t> shuffle_key) = 0;
  // Refills `batch` with up to `batch_size` samples. Returns false, leaving it, at the end of a
  // pass.
  virtual bool Next(int batch_size, Batch& batch) = 0;
};

// Some files of data, and how to read those that are text.
struct DataFiles {
  std::vector<std::filesystem::path> paths;
  DataConfig options;
  Notice notice;

  std::string Name() const;
  void RequireRereadable() const;
};

struct DataRequest {
  const Graph& graph;
  const Plan& plan;  // Only the data layers that it needs are read.
  DataFiles files;
  Split split;
  bool once = false;  // Whether there will be just one pass, in order, and no call to samples().
  bool finite_only = true;  // Whether NaN or infinity in a tensor is an error.
};

void RequireSamples(const std::string& name, int64_t samples, const Split& split);

// Whether the files hold rows of text or are images, and not tensors.
bool AreRows(const ConfigFile& config, const DataFiles& files);

// Picks a reader by the files' endings. Faults in the data name their file and sample.
std::unique_ptr<BatchSource> OpenData(const DataRequest& request);

// Files joined by commas. Relative ones start at `folder`.
std::vector<std::filesystem::path> SplitPaths(const std::string& joined,
                                              const std::filesystem::path& folder = {});

// Calls body(batch, its number) for one pass in order, and returns how many samples there were.
int64_t ForEachBatch(BatchSource& source, int batch_size,
                     const std::function<void(const Batch&, int64_t)>& body);

// Sets `order` to 0 to count - 1, shuffled if there is a key.
void OrderSamples(int64_t count, std::optional<uint64_t> shuffle_key, std::vector<int64_t>& order);

}  // namespace paddle_lite
