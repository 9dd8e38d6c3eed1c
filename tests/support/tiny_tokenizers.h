// Tiny tokenizer.json files, one for each family of published tokenizers.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "paddle_lite/text/characters.h"

namespace paddle_lite {

// Numbers the tokens in order. Those in `special` also become special added tokens.
inline nlohmann::json WithVocabulary(const char* json, const std::vector<std::string>& special,
                                     const std::vector<std::string>& ordinary) {
  nlohmann::json tokenizer = nlohmann::json::parse(json);
  nlohmann::json& vocab = tokenizer["model"]["vocab"] = nlohmann::json::object();
  for (const std::string& token : special) {
    tokenizer["added_tokens"].push_back(
        {{"id", vocab.size()}, {"content", token}, {"special", true}});
    vocab.emplace(token, vocab.size());
  }
  for (const std::string& token : ordinary) vocab.emplace(token, vocab.size());
  return tokenizer;
}

// Its fixed padding and truncation are like MiniLM's.
inline nlohmann::json TinyBertTokenizer() {
  return WithVocabulary(R"({
      "truncation": {"max_length": 4}, "padding": {"strategy": {"Fixed": 16}},
      "normalizer": {"type": "BertNormalizer", "strip_accents": null, "lowercase": true},
      "pre_tokenizer": {"type": "BertPreTokenizer"},
      "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
      "decoder": {"type": "WordPiece"},
      "model": {"type": "WordPiece", "unk_token": "[UNK]", "max_input_chars_per_word": 100}})",
                        {"[UNK]", "[CLS]", "[SEP]"},
                        {"a", "b", "##a", "##b", "##ab", "cafe", "café", "Cafe", "Café", "##s",
                         "東", "京", "!", "[", "]", "sep"});
}

inline nlohmann::json TinyGpt2Tokenizer() {
  std::vector<std::string> tokens(256);
  for (size_t byte = 0; byte < tokens.size(); ++byte)
    subwords::AppendCharacter(subwords::CharacterOfByte(byte), tokens[byte]);
  tokens.insert(tokens.end(),
                {"bc", "ab", "aa", "aaaa", "Ġa", "12", "123", "1234", "ĠĠ", "'S", "abc"});
  return WithVocabulary(R"({
      "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
      "decoder": {"type": "ByteLevel"},
      "model": {"merges": ["b c", "a b", "a a", "aa aa", "Ġ a", "1 2", "12 3", "123 4", "Ġ Ġ", "' S"]}})",
                        {"<s>", "</s>", "<mask>"}, tokens);
}

inline nlohmann::json TinyLlamaTokenizer() {
  return WithVocabulary(R"({
      "normalizer": {"type": "Sequence", "normalizers": [
        {"type": "Prepend", "prepend": "▁"},
        {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]},
      "post_processor": {"type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": "<s>"}}, {"Sequence": {"id": "A"}}],
        "pair": [{"Sequence": {"id": "A"}}, {"Sequence": {"id": "B", "type_id": 1}}],
        "special_tokens": {"<s>": {"ids": [1]}}},
      "decoder": {"type": "Sequence", "decoders": [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"}, {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0}]},
      "model": {"type": "BPE", "unk_token": "<unk>", "fuse_unk": true, "byte_fallback": true,
                "merges": [["▁", "a"]]}})",
                        {"<unk>", "<s>", "</s>"}, {"▁", "a", "▁a", "<0xC3>", "<0xA9>"});
}

// A precompiled_charsmap. Each node of its trie has a block of 256 units to itself.
inline std::string Charsmap(const std::map<std::string, std::string>& replacements) {
  std::vector<uint32_t> units(512);
  units[0] = 256 << 10;
  std::string texts;
  for (const auto& [key, replacement] : replacements) {
    uint32_t node = 0;
    for (const char each : key) {
      const auto byte = static_cast<uint8_t>(each);
      node ^= (units[node] >> 10) ^ byte;
      if (units[node] != 0) continue;
      units[node] = (node ^ units.size()) << 10 | byte;
      units.resize(units.size() + 256);
    }
    units[node] |= 1 << 8;
    units[node ^ (units[node] >> 10)] = 1U << 31 | texts.size();
    texts += replacement + '\0';
  }
  units.insert(units.begin(), 4 * units.size());
  std::string bytes =
      std::string(reinterpret_cast<const char*>(units.data()), 4 * units.size()) + texts;
  bytes.append((3 - bytes.size() % 3) % 3, '\0');
  std::string base64;
  for (size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const int two =
        static_cast<uint8_t>(bytes[bit / 8]) << 8 | static_cast<uint8_t>(bytes[bit / 8 + 1]);
    base64 +=
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[two >> (10 - bit % 8) &
                                                                           63];
  }
  return base64;
}

// As XLM-R's, it does not name its model's type, and lists the special tokens with the best score.
inline nlohmann::json TinyUnigramTokenizer() {
  nlohmann::json tokenizer = nlohmann::json::parse(R"({
      "added_tokens": [{"id": 0, "content": "<s>", "special": true},
                       {"id": 2, "content": "</s>", "special": true},
                       {"id": 3, "content": "<unk>", "special": true}],
      "normalizer": {"type": "Precompiled"},
      "pre_tokenizer": {"type": "Sequence", "pretokenizers": [
        {"type": "WhitespaceSplit"},
        {"type": "Metaspace", "replacement": "▁", "add_prefix_space": true}]},
      "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
      "decoder": {"type": "Metaspace", "replacement": "▁"},
      "model": {"unk_id": 3, "vocab": [["<s>", 0], ["<pad>", 0], ["</s>", 0], ["<unk>", 0],
        ["▁", -2], ["a", -3], ["b", -3], ["c", -3], ["▁a", -2.5], ["▁ab", -3], ["bc", -1],
        ["<", -5], ["s", -5], [">", -5], ["ﬁ", -5]]}})");
  tokenizer["normalizer"]["precompiled_charsmap"] = Charsmap({{"A", "a"}});
  return tokenizer;
}

}  // namespace paddle_lite
