#include "paddle_lite/batching/batch_source.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "math/philox.h"
#include "paddle_lite/data/encoders/image_format.h"
#include "paddle_lite/data/rows/image_list.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/random_access_file.h"

namespace paddle_lite {

int64_t BatchSource::NextDealt(int count, const Deal& deal, Batch& batch) {
  if (!Next(count, undealt_)) return 0;
  deal.Take(undealt_, batch);
  return undealt_.samples;
}

void IndexedSource::StartPass(std::optional<uint64_t> shuffle_key) {
  OrderSamples(samples(), shuffle_key, order_);
  for (int64_t& sample : order_) sample = indices_[sample];
  next_ = 0;
}

std::span<const int64_t> IndexedSource::TakeNext(int count) {
  const int64_t taken = std::min<int64_t>(count, std::ssize(order_) - next_);
  return std::span(order_).subspan(std::exchange(next_, next_ + taken), taken);
}

KeptFields KeptFields::Verbatim(const std::vector<std::string>& names) {
  KeptFields kept;
  for (const std::string& name : names) {
    if (std::ranges::count(kept.columns, name, &ColumnRef::name) == 0)
      kept.columns.push_back({.name = name, .keeps_spaces = true, .is_verbatim = true});
  }
  return kept;
}

void RequireSamples(const std::string& name, int64_t samples, const Split& split) {
  Require(samples > 0 || split.taken != Part::kTest,
          "{}: there are no samples for this fold; use fewer folds", name);
  Require(samples > 0, "{}: there are no samples{}", name,
          split.held_out_share == 0 ? ""
          : split.taken == Part::kValidation
              ? " to hold out; raise validation_share, set it to 0, or give test_data"
              : " besides those held out; lower validation_share");
}

// IDX files have no extension of their own, so an unknown extension means IDX unless the network
// reads columns.
bool AreRows(const ConfigFile& config, const DataFiles& files) {
  if (files.memory) return true;
  if (const auto images = std::ranges::find_if(files.paths, IsImageInput);
      images != files.paths.end()) {
    Require(std::ranges::any_of(config.proto().model().layer(), TakesImages),
            "{}: expected a file of data, got a folder or an image; to read images, a model needs "
            "a data layer such as `data {{ shape: [3, 32, 32] image {{}} }}`",
            images->string());
    const auto other = std::ranges::find_if_not(files.paths, IsImageInput);
    if (other == files.paths.end()) return true;
    [[maybe_unused]] const RandomAccessFile fails_if_missing(*other);
    Fail("{}: images and other files cannot be mixed", files.Name());
  }
  const auto is_rows = [&](const std::filesystem::path& path) {
    if (FileEnding(path) == ".safetensors" || FileEnding(path) == ".npy") return false;
    return HasTextEnding(path) || files.options.config.format() != DataConfig::AUTO ||
           std::ranges::any_of(config.proto().model().layer(), ReadsColumns);
  };
  const auto count = std::ranges::count_if(files.paths, is_rows);
  Require(count == 0 || count == std::ssize(files.paths),
          "{}: text files and tensor files cannot be mixed", files.Name());
  return count > 0;
}

std::unique_ptr<BatchSource> OpenData(const DataRequest& request) {
  Require(!request.files.empty(), "expected a data file, got none");
  if (AreRows(request.graph.config(), request.files)) {
    return !request.once && ReadsWindows(request.graph, request.plan) ? OpenSeriesSource(request)
                                                                      : OpenRowSource(request);
  }
  Require(request.kept.empty(), "{}: expected a table with columns to keep, got tensors",
          request.files.Name());
  return OpenTensors(request);
}

void RunOnBatchAt(const BatchSource& source, int64_t first, const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    Fail("{}: {}{}", source.name(), error.what(),
         first == 0 ? "" : fmt::format(" (in the batch that starts at sample {})", first));
  }
}

int64_t ForEachBatch(BatchSource& source, int batch_size,
                     const std::function<void(const Batch&, int64_t)>& body) {
  source.StartPass(std::nullopt);
  Batch batch;
  int64_t samples = 0;
  for (int64_t number = 0; source.Next(batch_size, batch); ++number) {
    RunOnBatchAt(source, samples, [&] { body(batch, number); });
    samples += batch.samples;
  }
  return samples;
}

void OrderSamples(int64_t count, std::optional<uint64_t> shuffle_key, std::vector<int64_t>& order) {
  order.resize(count);
  std::iota(order.begin(), order.end(), 0);
  // std::shuffle would give another order with each standard library.
  for (int64_t i = 1; shuffle_key && i < count; ++i) {
    std::swap(order[i], order[Below(i + 1, Draw64(*shuffle_key, i, 0))]);
  }
}

}  // namespace paddle_lite
