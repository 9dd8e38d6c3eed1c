#include "paddle_lite/training/save_dir/run_history.h"

#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>
#include <chrono>

#include "base/check.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// An event file is a series of TFRecords, each holding a tensorflow.Event. The few fields needed
// are written by number, because a compiled copy of that schema could clash with the one in a
// program that links TensorFlow.
using ProtoFields = google::protobuf::UnknownFieldSet;

enum EventField : uint8_t {
  kWallTime = 1,
  kStep = 2,
  kFileVersion = 3,
  kSummary = 5,
  kSessionLog = 7
};
constexpr int kSummaryValue = 1;
constexpr int kValueTag = 1;
constexpr int kValueNumber = 2;
constexpr int kSessionStatus = 1;
constexpr int kSessionStarts = 1;

double SecondsSinceEpoch() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// CRC-32C, which zlib lacks, with TFRecord's masking.
uint32_t MaskedCrc(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82F63B78);
  }
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

template <typename Number>
std::string LittleEndian(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string Serialized(const ProtoFields& fields) {
  std::string bytes;
  Require(fields.SerializeToString(&bytes), "cannot serialize a TensorBoard event");
  return bytes;
}

std::string EventRecord(int64_t step, EventField field, const std::string& content) {
  ProtoFields event;
  event.AddFixed64(kWallTime, std::bit_cast<uint64_t>(SecondsSinceEpoch()));
  event.AddVarint(kStep, step);
  event.AddLengthDelimited(field, content);
  const std::string data = Serialized(event);
  const std::string length = LittleEndian(uint64_t{data.size()});
  return length + LittleEndian(MaskedCrc(length)) + data + LittleEndian(MaskedCrc(data));
}

using Scalars = std::vector<std::pair<std::string, double>>;

Scalars ScalarsOf(const RunRecord& record) {
  if (!record.ends_pass)
    return {{"train/loss", record.train_loss}, {"train/learning_rate", record.learning_rate}};
  Scalars scalars = {{"train/pass_loss", record.train_loss}};
  if (const std::optional<Evaluation>& evaluation = record.evaluation) {
    scalars.emplace_back(evaluation->data + "/loss", evaluation->loss);
    for (const auto& [name, value] : evaluation->metrics)
      scalars.emplace_back(evaluation->data + "/" + name, value);
  }
  return scalars;
}

}  // namespace

std::string MetricsLine(const RunRecord& record) {
  std::string line =
      fmt::format(R"({{"pass":{},"step":{},"learning_rate":{},"train_loss":{})", record.pass,
                  record.step, JsonNumber(record.learning_rate), JsonNumber(record.train_loss));
  if (record.evaluation) {
    line += ",\"loss\":" + JsonNumber(record.evaluation->loss);
    for (const auto& [name, value] : record.evaluation->metrics) {
      line += "," + JsonString(name) + ":" + JsonNumber(value);
    }
  }
  return line + "}\n";
}

std::string NewEventFileName() {
  return fmt::format("events.out.tfevents.{:.6f}.paddle_lite", SecondsSinceEpoch());
}

std::string OpeningEvents(int64_t first_step) {
  ProtoFields session;
  session.AddVarint(kSessionStatus, kSessionStarts);
  return EventRecord(0, kFileVersion, "brain.Event:2") +
         EventRecord(first_step, kSessionLog, Serialized(session));
}

std::string EventOf(const RunRecord& record) {
  ProtoFields summary;
  for (const auto& [tag, number] : ScalarsOf(record)) {
    ProtoFields value;
    value.AddLengthDelimited(kValueTag, tag);
    value.AddFixed32(kValueNumber, std::bit_cast<uint32_t>(static_cast<float>(number)));
    summary.AddLengthDelimited(kSummaryValue, Serialized(value));
  }
  return EventRecord(record.step, kSummary, Serialized(summary));
}

}  // namespace paddle_lite
