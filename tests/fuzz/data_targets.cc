// From a file of data to batches.

#include <array>

#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/drafting/draft_config.h"
#include "tests/fuzz/target.h"
#include "tests/support/image_files.h"

namespace paddle_lite {
namespace {

using std::string_literals::operator""s;

void ReadSamples(const Config& config, const std::string& name, std::string_view bytes,
                 const std::string& options = "") {
  ShowSamples(config.file(), 100,
              ChooseFiles(config.file(), DataUse::kTrain, FuzzFolder().Write(name, bytes),
                          {.data_options = options}));
}

Config DataLayers(std::initializer_list<std::pair<const char*, const char*>> layers) {
  std::string text;
  for (const auto& [name, options] : layers)
    text += fmt::format("layer {{ name: '{}' type: 'data' data {{ {} }} }}", name, options);
  return Config::Parse("model {" + text + "}");
}

// As floats or as ids.
void ReadTensor(const std::string& name, std::string_view bytes) {
  static const std::array kConfigs = {DataLayers({{"x", "shape: [2, 2]"}}),
                                      DataLayers({{"x", "vocab_size: 9 shape: 4"}})};
  try {
    ReadSamples(kConfigs[0], name, bytes);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the other may take it.
  }
  ReadSamples(kConfigs[1], name, bytes);
}

void FuzzIdx(std::string_view bytes) { ReadTensor("data.idx", bytes); }

std::vector<std::string> IdxSeeds() {
  const std::string shape = "\3\0\0\0\2\0\0\0\2\0\0\0\2"s;
  const std::string plain = "\0\0\x08"s + shape + "\0\1\2\3\4\5\6\7"s;
  // One stored block; the checksum at its end is left to the fuzzer.
  const std::string gzipped = "\x1f\x8b\x08\0\0\0\0\0\0\3\1\x18\0\xe7\xff"s + plain;
  return {plain, gzipped, "\0\0\x0d"s + shape + std::string(32, '\x3f')};
}

void FuzzNpy(std::string_view bytes) { ReadTensor("data.npy", bytes); }

std::vector<std::string> NpySeeds() {
  const auto file = [](const char* type, const char* fortran, size_t bytes) {
    const std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': (2, 2, 2), }}", type, fortran);
    return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header +
           std::string(bytes, 1);
  };
  return {file("<f4", "False", 32), file(">f8", "True", 64), file("|u1", "True", 8)};
}

// A header, a zero byte and the data.
void FuzzTensors(std::string_view bytes) {
  static const Config kConfig =
      DataLayers({{"x", "shape: 2"}, {"w", "vocab_size: 9 sequence: true"}});
  const uint64_t length = std::min(bytes.find('\0'), bytes.size());
  std::string file(bytes);
  file.erase(length, 1).insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  ReadSamples(kConfig, "data.safetensors", file);
}

std::vector<std::string> TensorsSeeds() {
  return {R"({"x":{"dtype":"F16","shape":[2,2],"data_offsets":[0,8]},)"
          R"("w":{"dtype":"U8","shape":[3],"data_offsets":[8,11]},)"
          R"("w.lengths":{"dtype":"I64","shape":[2],"data_offsets":[11,27]}})"
          "\0<<<<<<<<\1\2\3\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0"s};
}

// The first byte picks the network, and the second how the file is read.
void FuzzText(std::string_view bytes) {
  static const std::array kConfigs = {
      DataLayers({{"a", "text { word_ngrams: 2 min_char_ngram: 2 max_char_ngram: 3 }"},
                  {"b", "label { multiple: true }"}}),
      DataLayers({{"a", "category {}"}, {"b", "numbers { column: ['b', 'c'] }"}}),
      DataLayers({{"a", "vocab_size: 9 sequence: true"}, {"b", "shape: 2"}}),
      DataLayers({{"a", "text { position: 1 buckets: 7 }"}}),
      DataLayers({{"a", "tokens { unit: WORDS }"}, {"b", "label {}"}}),
      DataLayers({{"a", "tokens { unit: WORDS window: 3 }"}, {"b", "shifted: 'a'"}})};
  constexpr std::array kOptions = {"",
                                   "format: CSV decimal_comma: true",
                                   "format: CSV quotes: false header: false skip_lines: 1",
                                   "format: JSON_LINES",
                                   "format: LINES",
                                   "encoding: 'windows-1252'",
                                   "encoding: 'UTF-16'",
                                   "format: CSV"};
  if (bytes.size() < 2) return;
  ReadSamples(kConfigs[static_cast<uint8_t>(bytes[0]) % kConfigs.size()], "data.txt",
              bytes.substr(2), kOptions[static_cast<uint8_t>(bytes[1]) % kOptions.size()]);
}

std::vector<std::string> TextSeeds() {
  return {"00a,b\r\n\"Ça va, \"\"Zoë\"\"?\nyes\",x y\r\n\r\nno,z\r\n",
          "00__label__x __label__y some words\n__label__x more\n",
          "11sep=;\nA;b;c\nred;1,5;NA\nblue;-2e3;4\n",
          "13{\"a\":\"red\",\"b\":1.5,\"c\":NaN}\n{\"a\":7,\"b\":\"2\",\"c\":3}\n",
          "23{\"a\":[1,2],\"b\":[[1],[2.5]]}\n",
          "27a\tb\n1 2 3\t0.5 1\n",
          "32title\nfirst|1\nsecond|2\n",
          "00a\tb\nx\t['y', \"z\\\\\\xe9\"]\n\"w\nv\"\t(1 2)\nu\t[]\n",
          "13[{\"a\":\"}\",\"b\":0.3,\"c\":1},\n {\"a\":\"R\",\"b\":0.30000001,\"c\":2}]",
          "23{\n\"a\": \"[1, 2]\",\n\"b\": \"[[1] [2.]]\"\n}\n",
          "40a,b\nco\u00adop \u0645\u06cc\u200c\u0631 \u0e09\u0e31\u0e19,1\nit\u2019s,1.0\n",
          "54one e\u0301 \u200d\u2764\ufe0f\r\ntwo\n",
          "36\xff\xfeo\0n\0e\0\n\0"s};
}

// The first byte picks how the file is used, and the second how it is read.
void FuzzTable(std::string_view bytes) {
  static const std::array kConfigs = {
      DataLayers({{"a", "binned { column: 'value' date: 'time' bins: 3 }"}}),
      DataLayers({{"a", "window { column: 'value' past: 2 }"}, {"value", "window { future: 2 }"}}),
      DataLayers({{"value", "window { past: 3 }"}})};
  constexpr std::array kOptions = {"format: CSV", "format: JSON_LINES",
                                   "format: CSV date_order: MONTH_FIRST",
                                   "format: CSV decimal_comma: true skip_rows_without: 'value'"};
  if (bytes.size() < 2) return;
  const size_t use = static_cast<uint8_t>(bytes[0] - '0') % (kConfigs.size() + 2);
  const char* options = kOptions[static_cast<uint8_t>(bytes[1]) % kOptions.size()];
  if (use < kConfigs.size())
    return ReadSamples(kConfigs[use], "data.txt", bytes.substr(2), options);
  schema::InitRequest init;
  init.mutable_train_data()->set_files(FuzzFolder().Write("data.txt", bytes.substr(2)));
  init.mutable_drafting()->set_target("value");
  if (use > kConfigs.size()) init.mutable_drafting()->set_horizon(2);
  DraftConfig(init.drafting(), init.train_data(), "", {.data_options = options});
}

std::vector<std::string> TableSeeds() {
  const std::string months = "time,value\n2024-01,1\n2024-02,NA\n2024-04,3\n2024-03,4\n2024-05,5\n";
  return {"00time,value\n2025-03-04T14:30:05.25+01:00,1\n04.03.2025 2:30 PM,\n",
          "00time;value\nSun, 17-Mar-24 2:30 PM;(1.234,5 €)\n20240316T1430;2.400\nQ1 2024;-\n",
          "30time,value\n\"March 17th, 2024\",\"$1,200\"\n17/03/24,12%\n45367,3 kg\nTotal,1212\n",
          "10" + months,
          "20" + months,
          "30" + months,
          "40" + months,
          "40,shop,value\n2025-03-06,a,1\n2025-03-07,a,2\n2025-03-10,A,2\n2025-03-06,b,3\n",
          "22series,time,value\na,3/7/2025,1\na,3/10/2025,2\na,3/11/2025,2\nb,3/7/2025,3\n",
          "31{\"id\":1,\"value\":\"x\",\"a\":[1]}\n{\"id\":2,\"value\":\"y\",\"a\":\"$1,5\"}\n"};
}

void FuzzImage(std::string_view bytes) {
  static const Config kConfig = DataLayers({{"x", "shape: [3, 2, 3] image { shorter_side: 4 }"}});
  ReadSamples(kConfig, "data.jpg", bytes);
}

std::vector<std::string> ImageSeeds() {
  const std::vector<uint8_t> values = PixelsOf({9, 200, 77, 130, 0}, 12);
  return {PngFile(4, 5, values), JpegFile(5, 4, values, 6), JpegFile(3, 5, values)};
}

FUZZ_TARGET(idx, FuzzIdx, IdxSeeds);
FUZZ_TARGET(image, FuzzImage, ImageSeeds);
FUZZ_TARGET(npy, FuzzNpy, NpySeeds);
FUZZ_TARGET(table, FuzzTable, TableSeeds);
FUZZ_TARGET(tensors, FuzzTensors, TensorsSeeds);
FUZZ_TARGET(text, FuzzText, TextSeeds);

}  // namespace
}  // namespace paddle_lite
