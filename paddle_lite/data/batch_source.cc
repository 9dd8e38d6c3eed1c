#include "paddle_lite/data/batch_source.h"

#include <numeric>

#include "math/philox.h"
#include "paddle_lite/data/tensor_source.h"
#include "paddle_lite/files/text.h"

namespace paddle_lite {

std::unique_ptr<BatchSource> OpenData(const DataRequest& request) {
  Require(!request.paths.empty(), "expected a data file, got none");
  return OpenTensors(request);
}

std::vector<std::filesystem::path> SplitPaths(const std::string& joined,
                                              const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& path : SplitList(joined)) paths.push_back(folder / path);
  return paths;
}

int64_t ForEachBatch(BatchSource& source, int batch_size,
                     const std::function<void(const Batch&, int64_t)>& body) {
  source.StartPass(std::nullopt);
  Batch batch;
  int64_t samples = 0;
  for (int64_t number = 0; source.Next(batch_size, batch); ++number) {
    try {
      body(batch, number);
    } catch (const Error& error) {
      Fail("{}: {}{}", source.name(), error.what(),
           samples == 0 ? "" : fmt::format(" (in the batch that starts at sample {})", samples));
    }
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
