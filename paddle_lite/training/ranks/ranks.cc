#include "paddle_lite/training/ranks/ranks.h"

#include <algorithm>
#include <cstring>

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
  if (run.gpu.card < 0) run.gpu.card = job_->local_rank();
  return run;
}

double Ranks::Sum(double value) const {
  if (job_ != nullptr) communicator()->Sum({&value, 1, 1, DType::kFloat64, Device::kCpu});
  return value;
}

size_t Ranks::Min(size_t value) const {
  if (job_ == nullptr) return value;
  for (const Communicator::Bytes part :
       communicator()->Gather(std::as_bytes(std::span(&value, 1)))) {
    size_t other = 0;
    std::memcpy(&other, part.data(), sizeof other);
    value = std::min(value, other);
  }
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

void Ranks::BroadcastFromRank0(const Network& network) const {
  if (job_ == nullptr) return;
  const size_t count = network.graph.parameters().size();
  std::string sizes;
  for (size_t i = 0; i < count; ++i) sizes += fmt::format("{} ", network.weights[i].bytes());
  RequireSame("the format of the frozen weights", sizes);
  for (size_t parameter = 0; parameter < count; ++parameter) {
    const Matrix& weight = network.weights[parameter];
    // Only its bytes matter here, so a packed weight is viewed as 16-bit numbers.
    const Matrix flat(weight.data(), 1, weight.bytes() / 2, DType::kFloat16, weight.device());
    ForEachPiece(flat, [&](int64_t /*first*/, const Matrix& piece) {
      std::vector<uint16_t> values = network.backend.Download<uint16_t>(piece);
      communicator()->Broadcast(std::as_writable_bytes(std::span(values)));
      network.backend.Upload(values, piece);
    });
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
    for (const auto& [name, tensor] : learned)
      checksum.Add({tensor.data, static_cast<size_t>(tensor.bytes())});
    RequireSame(fmt::format("what layer \"{}\" has learned from the data", layer),
                checksum.Digits());
  }
}

}  // namespace paddle_lite
