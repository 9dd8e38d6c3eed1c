#include "paddle_lite/training/ranks/slice_gathering.h"

#include <algorithm>

#include "paddle_lite/model/model_file.h"

namespace paddle_lite {
namespace {

// Only rank 0 gets the pieces.
void GatherPieces(Communicator& communicator, Backend& backend, const Matrix& values,
                  const Slice& own, const std::function<void(std::span<const float>)>& body) {
  constexpr int64_t kValuesAtOnce = 1 << 18;
  std::vector<Slice> slices;
  for (const Communicator::Bytes part : communicator.Gather(std::as_bytes(std::span(&own, 1))))
    slices.push_back(ValuesIn<Slice>(part)[0]);
  const int64_t step =
      own.period < own.whole_size ? RoundUp(kValuesAtOnce, own.period) : kValuesAtOnce;
  Outbox<float> outbox(communicator);
  std::vector<float> piece;
  for (int64_t first = 0; first < own.whole_size; first += step) {
    const Range part{first, std::min(own.whole_size, first + step)};
    outbox.To(0) = backend.Download(own.Within(part, values));
    const auto messages = outbox.Exchange();
    if (communicator.rank() != 0) continue;
    piece.resize(part.size());
    for (size_t rank = 0; rank < slices.size(); ++rank) {
      const float* from = ValuesIn<float>(messages[rank]).data();
      slices[rank].ForEachRun(part, [&](Range run) {
        std::copy_n(from, run.size(), piece.begin() + (run.begin - first));
        from += run.size();
      });
    }
    body(piece);
  }
}

}  // namespace

void WriteOnRank0(const Ranks& ranks, const Network& network, const NamedMatrices& state,
                  const std::function<void(const GatherTensor&)>& write) {
  NamedMatrices held;
  for (const auto& [name, matrix] : state) held[std::string(kCheckpointPrefix) + name] = matrix;
  for (size_t i = 0; i < network.graph.parameters().size(); ++i)
    held[network.graph.parameters()[i].name] = {network.weights[i], network.weights.SliceOf(i)};
  const GatherTensor gather = [&](const std::string& name, const auto& body) {
    const HeldMatrix& own = held.at(name);
    GatherPieces(*ranks.communicator(), network.backend, own.values, own.slice.value_or(Slice()),
                 body);
  };
  // Rank 0 names each tensor that it wants, and then none. That also makes the others wait for it.
  // If one exited, the launcher could kill rank 0 while it writes.
  if (ranks.is_rank0()) {
    write(
        [&](const std::string& name, const auto& body) { gather(ranks.ValueOfRank0(name), body); });
    ranks.ValueOfRank0("");
    return;
  }
  for (std::string name; !(name = ranks.ValueOfRank0("")).empty();) gather(name, {});
}

}  // namespace paddle_lite
