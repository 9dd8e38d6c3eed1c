// From a model's tokenizer files and a text to ids, and back.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/bpe_learner.h"
#include "paddle_lite/text/tokenizer.h"
#include "paddle_lite/text/tokenizer_files.h"
#include "tests/fuzz/target.h"
#include "tests/support/tiny_tokenizers.h"

namespace paddle_lite {
namespace {

constexpr const char* kSampleText =
    "<s> Café e\u0301\u0323 abc's 1234 東京 [SEP]\t😀\u200d <mask> A";

// Removes the part up to the next zero byte from `bytes`, and returns it.
std::string_view TakePart(std::string_view& bytes) {
  const std::string_view part = bytes.substr(0, bytes.find('\0'));
  bytes.remove_prefix(std::min(part.size() + 1, bytes.size()));
  return part;
}

// Aborts on an id or an offset that is out of range, and on decoded text that is not UTF-8.
void Exercise(const Tokenizer& tokenizer, std::string_view text) {
  TokenizedText result;
  for (const bool flag : {false, true}) {
    tokenizer.Encode(text, flag ? text : "",
                     {.max_length = flag ? 24 : 0, .lower_case = flag, .special_tokens = flag},
                     result);
    TextStream stream(tokenizer, {});
    std::string decoded;
    for (const auto& [id, offsets, type] : result.tokens) {
      if (id < 0 || id >= tokenizer.id_count() || offsets.begin > offsets.end ||
          offsets.end > text.size())
        std::abort();
      stream.Append(id, decoded);
    }
    if (!IsValidUtf8(decoded)) std::abort();
  }
}

// A text, tokenizer_config.json, and tokenizer.json or else vocab.txt, with zero bytes between
// them. If there is one more part, the last two are vocab.json and merges.txt.
void FuzzTokenizerFiles(std::string_view bytes) {
  const std::string_view text = TakePart(bytes);
  const std::string_view settings = TakePart(bytes);
  if (settings.empty()) return Exercise(Tokenizer(std::string(bytes)), text);
  std::filesystem::remove_all(FuzzFolder().path() / "tokenizer");
  FuzzFolder().Write("tokenizer/tokenizer_config.json", settings);
  if (bytes.find('\0') != std::string_view::npos) {
    FuzzFolder().Write("tokenizer/vocab.json", TakePart(bytes));
    FuzzFolder().Write("tokenizer/merges.txt", bytes);
  } else {
    FuzzFolder().Write(bytes.starts_with('{') ? "tokenizer/tokenizer.json" : "tokenizer/vocab.txt",
                       bytes);
  }
  Exercise(Tokenizer(ReadTokenizerJson(FuzzFolder().path() / "tokenizer")), text);
}

std::vector<std::string> TokenizerFileSeeds() {
  std::vector<std::string> seeds;
  const auto add = [&](const std::string& settings, const std::string& file) {
    seeds.push_back(std::string(kSampleText) + '\0' + settings + '\0' + file);
  };
  add(R"({"tokenizer_class": "GPT2Tokenizer", "add_bos_token": true})",
      std::string(R"({"a": 0, "t": 1, "at": 2})") + '\0' + "#version: 0.2\na t\n");
  for (const auto& [name, file] : {std::pair("MPNet", TinyBertTokenizer()),
                                   {"Qwen2", TinyGpt2Tokenizer()},
                                   {"Llama", TinyLlamaTokenizer()},
                                   {"XLMRoberta", TinyUnigramTokenizer()}}) {
    add("", file.dump());
    add(R"({"tokenizer_class": ")" + std::string(name) +
            R"(Tokenizer", "extra_special_tokens": ["A"]})",
        file.dump());
  }
  add(R"({"do_lower_case": false, "added_tokens_decoder": {"9": {"content": "bc", "lstrip": true}}})",
      "[UNK]\n[CLS]\n[SEP]\na\n##b\r\n東\n");
  return seeds;
}

// A text, for sound tokenizers and for the learner.
void FuzzTokenizedText(std::string_view text) {
  static const std::array kTokenizers = {
      Tokenizer(TinyBertTokenizer().dump()), Tokenizer(TinyGpt2Tokenizer().dump()),
      Tokenizer(TinyLlamaTokenizer().dump()), Tokenizer(TinyUnigramTokenizer().dump())};
  for (const Tokenizer& tokenizer : kTokenizers) Exercise(tokenizer, text);
  BpeLearner learner;
  learner.Count(text, /*lower_case=*/false);
  const Tokenizer learned(learner.Learn(300));
  if (learned.Decode(learned.EncodeIds(text)) != text) std::abort();
}

std::vector<std::string> TokenizedTextSeeds() { return {kSampleText, "aaaaaa ab ab  한ﷺ\r\n"}; }

FUZZ_TARGET(tokenizer_files, FuzzTokenizerFiles, TokenizerFileSeeds);
FUZZ_TARGET(tokenized_text, FuzzTokenizedText, TokenizedTextSeeds);

}  // namespace
}  // namespace paddle_lite
