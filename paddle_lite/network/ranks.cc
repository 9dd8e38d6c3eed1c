#include "paddle_lite/network/ranks.h"

#include <algorithm>

#include "paddle_lite/io/checksum.h"

namespace paddle_lite {
namespace {

std::string_view AsText(Communicator::Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

RunOptions Ranks::WithLocalDefaults(RunOptions run) const {
  if (job_ == nullptr) return run;
  if (run.threads == 0) run.threads = job_->cores();
  if (run.gpu.card < 0) {
    run.gpu.card = job_->local_rank();
    run.gpu.stays_current = true;
  }
  return run;
}

double Ranks::Sum(double value) const {
  Sum(std::span(&value, 1));
  return value;
}

void Ranks::Sum(std::span<double> values) const {
  if (job_ != nullptr && !values.empty())
    communicator()->Sum({values.data(), 1, std::ssize(values), DType::kFloat64, Device::kCpu});
}

void Ranks::SumEach(const std::vector<double*>& values) const {
  std::vector<double> sums(values.size());
  for (size_t i = 0; i < values.size(); ++i) sums[i] = *values[i];
  Sum(sums);
  for (size_t i = 0; i < values.size(); ++i) *values[i] = sums[i];
}

std::vector<double> Ranks::Concatenate(std::vector<double> own) const {
  if (job_ == nullptr) return own;
  std::vector<double> all;
  for (const Communicator::Bytes part : communicator()->Gather(std::as_bytes(std::span(own))))
    std::ranges::copy(ValuesIn<double>(part), std::back_inserter(all));
  return all;
}

size_t Ranks::Min(size_t value) const {
  if (job_ == nullptr) return value;
  for (const Communicator::Bytes part : communicator()->Gather(std::as_bytes(std::span(&value, 1))))
    value = std::min(value, ValuesIn<size_t>(part)[0]);
  return value;
}

std::string Ranks::ValueOfRank0(const std::string& text) const {
  if (job_ == nullptr) return text;
  return std::string(AsText(communicator()->Gather(std::as_bytes(std::span(text)))[0]));
}

void Ranks::BroadcastFromRank0(Evaluation& evaluation) const {
  if (job_ == nullptr) return;
  const auto take = [this](double& value) {
    communicator()->Broadcast(std::as_writable_bytes(std::span(&value, 1)));
  };
  take(evaluation.loss);
  for (auto& [name, value] : evaluation.metrics) take(value);
}

void Ranks::AgreeOnWeights(const Network& network) const {
  if (job_ == nullptr) return;
  for (size_t i = 0; i < network.graph.parameters().size(); ++i) {
    if (network.weights.SliceOf(i)) continue;
    const Matrix& weight = network.weights[i];
    Checksum checksum;
    DownloadInPieces(weight, network.backend, [&](int64_t, std::span<const float> piece) {
      checksum.Add(AsText(std::as_bytes(piece)));
    });
    if (Any(weight.is_packed())) {
      RequireSame(fmt::format("the frozen weight \"{}\"", network.graph.parameters()[i].name),
                  checksum.Digits());
    } else if (Any(checksum.Digits() != ValueOfRank0(checksum.Digits()))) {
      ForEachPiece(weight, [&](int64_t /*first*/, const Matrix& piece) {
        std::vector<float> values = network.backend.Download(piece);
        communicator()->Broadcast(std::as_writable_bytes(std::span(values)));
        network.backend.Upload(values, piece);
      });
    }
  }
}

void Ranks::RequireSame(std::string_view what, const std::string& value) const {
  if (job_ == nullptr) return;
  const auto parts = communicator()->Gather(std::as_bytes(std::span(value)));
  for (size_t rank = 1; rank < parts.size(); ++rank) {
    Require(AsText(parts[rank]) == AsText(parts[0]),
            "{} differs between ranks 0 and {}; give every rank the same command line and the same "
            "files, whole",
            what, rank);
  }
}

void Ranks::RequireSameEncoders(const Encoders& encoders) const {
  if (job_ == nullptr) return;
  for (const auto& [layer, encoder] : encoders) {
    NamedTensors learned;
    encoder->Save("", learned);
    Checksum checksum;
    for (const auto& [name, tensor] : learned) checksum.Add(tensor.view());
    RequireSame(fmt::format("what layer \"{}\" has learned from the data", layer),
                checksum.Digits());
  }
}

}  // namespace paddle_lite
