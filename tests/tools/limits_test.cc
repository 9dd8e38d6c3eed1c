// Input past each limit of docs/files.md is refused, before memory is taken for it.

#include <fmt/format.h>

#include "tests/tools/classifier_test.h"

namespace paddle_lite {
namespace {

class LimitsTest : public ClassifierTest {
 protected:
  static std::string Repeated(std::string_view text, size_t count) {
    std::string all;
    all.reserve(text.size() * count);
    while (count-- > 0) all += text;
    return all;
  }

  static std::string WithHeader(const std::string& header, uint64_t length = 0) {
    if (length == 0) length = header.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
  }

  void ExpectRefused(const std::string& arguments, const std::string& cause) {
    const Outcome outcome = Shell("/usr/bin/time -qo cost -f '%M %e' paddle_trainer " + arguments);
    EXPECT_EQ(outcome.exit_code, 1) << cause;
    EXPECT_THAT(outcome.err.substr(0, 1000), testing::HasSubstr(cause));
    EXPECT_LT(std::stoi(Read("cost")), 200'000'000 / 1024) << cause;
    RecordProperty(fmt::format("kib_and_seconds_{}", ++refusals_), Read("cost"));
  }

  void ExpectConfigRefused(const std::string& config, const std::string& cause) {
    Write("bad.prototxt", config);
    ExpectRefused("check --config=bad.prototxt", cause);
  }

  void ExpectModelRefused(const std::string& bytes, const std::string& cause) {
    Write("bad.safetensors", bytes);
    ExpectRefused("test --model=bad.safetensors --test_data=data.safetensors", cause);
  }

  void ExpectDataRefused(const std::string& file, const std::string& cause) {
    ExpectRefused(TrainInto("out --train_data=" + file), cause);
  }

 private:
  int refusals_ = 0;
};

TEST_F(LimitsTest, OfAConfig) {
  ExpectConfigRefused(std::string((4 << 20) + 1, ' '), "at most 4194304 bytes");
  ExpectRefused("check --config=/dev/zero", "at most 4194304 bytes");
  ExpectConfigRefused(std::string(4 << 20, '\n'), "at most 500000 lines");
  ExpectConfigRefused(Repeated("model{", 600'000),
                      "1:198: a config may have at most 32 blocks inside");
  ExpectConfigRefused("model{" + Repeated("layer{}", 590'000), "at most 100000 blocks");
  ExpectConfigRefused("model{output:[" + Repeated("'',", 1'300'000), "at most 1000000 words");
  ExpectConfigRefused("model{" + Repeated("layer{}", 99'000) + "}", "at most 30000 layers");
  ExpectConfigRefused(
      "model { layer { name: 'x' type: 'data' data { shape: [2000000, 2000000] } } }",
      "past the limit");
}

TEST_F(LimitsTest, OfASafetensorsHeader) {
  ExpectModelRefused(WithHeader("{", 1LL << 60), "a header may have at most 16777216 bytes");
  ExpectModelRefused(WithHeader("{\"a\":" + Repeated("[[[[", 4'000'000)), "nested at most 32 deep");
  ExpectModelRefused(WithHeader("{\"a\":[" + Repeated("{},", 5'000'000)), "at most 1048576 values");
  const auto tensor = [](const std::string& shape) {
    return WithHeader(R"({"a":{"dtype":"F32","data_offsets":[0,4],"shape":[)" + shape + "]}}");
  };
  ExpectModelRefused(tensor(Repeated("1,", 1'000'000) + "1"), "at most 32 numbers");
  ExpectModelRefused(tensor("4294967296,4294967296"), "past the limit");
  ExpectModelRefused(
      SafetensorsHeader({}, {{"paddle_lite.config", "model{" + Repeated("layer{}", 2'000'000)}}),
      "at most 100000 blocks");
}

TEST_F(LimitsTest, OfWhatASmallModelMakesAsItLoads) {
  ExpectModelRefused(SafetensorsHeader({}, {{"paddle_lite.config", R"(model {
    layer { name: "x" type: "data" data { shape: 8 sequence: true } }
    layer { name: "y" type: "position" input: "x" position { max_length: 100000000 sinusoidal: true } }
  })"}}),
                     "may have at most 256.0 MiB of such values");
}

TEST_F(LimitsTest, OfDataThatUnpacksOrOnlyClaimsToBeLarge) {
  // 2^15 by 2^15 bytes, which are all there: a gzip file may be many joined.
  Write("header", std::string("\0\0\x08\x02\0\0\x80\0\0\0\x80\0", 12));
  Shell("gzip -k header; head -c 1048576 /dev/zero | gzip >zeros.gz");
  const std::string zeros = Repeated(Read("zeros.gz"), 1024);
  Write("bomb.gz", Read("header.gz") + zeros);
  ExpectDataRefused("bomb.gz",
                    "says 1.0 GiB, but a gzipped file of its size may unpack to at most");
  ExpectDataRefused("header", "cut short");

  const std::string npy = "{'descr': '<f4', 'fortran_order': False, 'shape': (134217728, 2), }";
  Write("start", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(npy.size()) + '\0' + npy);
  Shell("gzip start; head -c 1048576 /dev/zero | tr '\\0' a | gzip >letters.gz");
  Write("bomb.npy.gz", Read("start.gz") + zeros);
  ExpectDataRefused("bomb.npy.gz", "may unpack to at most 128.0 MiB");
  Write("bomb.csv.gz", Repeated(Read("letters.gz"), 1024));
  ExpectDataRefused("bomb.csv.gz", "a line may have at most");
  Write("deep.jsonl", "{\"x\":" + std::string(4'000'000, '['));
  ExpectDataRefused("deep.jsonl", "deep.jsonl:1: JSON may be nested at most 32 deep");
}

TEST_F(LimitsTest, ANetworkThatCannotFitIsRefusedWithWhatItNeeds) {
  std::string config = Read("net.prototxt");
  Write("net.prototxt", config.replace(config.find("200"), 3, "100000000000"));
  ExpectRefused(TrainInto("out"), "(2.2 TiB for weights, 6.5 TiB for training them");
  ExpectRefused("time --config=net.prototxt", "out of memory: the network needs");
  ExpectRefused("check --gradients --config=net.prototxt", "out of memory: the network needs");
  EXPECT_FALSE(std::filesystem::exists(PathOf("out")));

  // Here the weights would fit, but not a batch.
  Write("net.prototxt", R"(model {
    layer { name: "label" type: "data" data { vocab_size: 2 } }
    layer { name: "wide" type: "lookup" input: "label" size: 1000000 }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["wide", "wide_label"] }
    layer { name: "wide_label" type: "data" data { vocab_size: 1000000 } } })");
  const Tensor ids = IdTensor({500'000}, std::vector<int64_t>(500'000));
  WriteSafetensors(PathOf("ids.safetensors"), {{"label", ids}, {"wide_label", ids}});
  ExpectDataRefused("ids.safetensors --batch_size=2000000000", "TiB for a batch of 500000)");
}

}  // namespace
}  // namespace paddle_lite
