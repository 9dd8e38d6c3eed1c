// Decoders, which turn tokens back into text.

#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/pattern.h"
#include "paddle_lite/text/text_steps.h"
#include "paddle_lite/text/token.h"

namespace paddle_lite::subwords {
namespace {

using Pieces = std::vector<std::string>;

size_t TotalBytes(const Pieces& pieces) {
  size_t total = 0;
  for (const std::string& piece : pieces) total += piece.size();
  return total;
}

void Fuse(Pieces& pieces) {
  std::string text;
  for (const std::string& piece : pieces) text += piece;
  pieces.assign(1, text);
}

void SeparateWithSpaces(Pieces& pieces) {
  for (size_t i = 1; i < pieces.size(); ++i) pieces[i].insert(0, " ");
}

DecoderStep MakeWordPieceDecoder(const JsonOptions& step) {
  // With `cleanup`, punctuation and English contractions lose the space before them.
  static constexpr std::array<std::string_view, 9> kAttached = {" .",  " ?",  " !",   " ,",  " n't",
                                                                " 'm", " 's", " 've", " 're"};
  step.AllowOnly({"prefix", "cleanup"});
  return
      [prefix = step.Text("prefix", "##"), cleanup = step.Flag("cleanup", true)](Pieces& pieces) {
        for (size_t i = 1; i < pieces.size(); ++i) {
          std::string& piece = pieces[i];
          piece.starts_with(prefix) ? piece.erase(0, prefix.size()) : piece.insert(0, 1, ' ');
          if (!cleanup) continue;
          for (const std::string_view attached : kAttached)
            ReplaceAll(piece, attached, attached.substr(1));
        }
      };
}

std::string BytesOfByteLevelToken(std::string_view token) {
  std::string bytes;
  for (size_t at = 0; at < token.size();) {
    const std::optional<uint8_t> byte = ByteOfCharacter(NextCharacter(token, at));
    if (!byte) return std::string(token);  // Added tokens are plain text.
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

void DecodeByteLevel(Pieces& pieces) {
  std::string bytes;
  for (const std::string& piece : pieces) bytes += BytesOfByteLevelToken(piece);
  pieces.assign(1, RepairUtf8(bytes));
}

// The byte that a token such as "<0xE2>" stands for.
std::optional<uint8_t> ByteOfToken(std::string_view token) {
  uint8_t byte = 0;
  const bool is_byte = token.size() == 6 && token.starts_with("<0x") && token.ends_with('>') &&
                       std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5];
  return is_byte ? std::optional(byte) : std::nullopt;
}

void DecodeByteFallback(Pieces& pieces) {
  Pieces decoded;
  for (size_t i = 0; i < pieces.size();) {
    std::string bytes;
    for (; i < pieces.size() && ByteOfToken(pieces[i]); ++i)
      bytes += static_cast<char>(*ByteOfToken(pieces[i]));
    if (bytes.empty()) {
      decoded.push_back(std::move(pieces[i++]));
    } else if (IsValidUtf8(bytes)) {
      decoded.push_back(bytes);
    } else {
      decoded.insert(decoded.end(), bytes.size(), std::string(kReplacementCharacter));
    }
  }
  pieces = std::move(decoded);
}

DecoderStep MakeMetaspaceDecoder(const JsonOptions& step) {
  return [options = MetaspaceOptions(step)](Pieces& pieces) {
    for (size_t i = 0; i < pieces.size(); ++i)
      ReplaceAll(pieces[i], options.replacement, i == 0 && options.prepends ? "" : " ");
  };
}

DecoderStep MakeReplaceDecoder(const JsonOptions& step) {
  step.AllowOnly({"pattern", "content"});
  if (step.Text("content").size() > 16) step.FailOn("content", "at most 16 bytes long");
  return [pattern = Pattern::Of(step), content = step.Text("content")](Pieces& pieces) {
    for (std::string& piece : pieces) {
      std::string result;
      size_t copied = 0;
      while (const auto match = pattern.Find(piece, copied)) {
        result.append(piece, copied, match->begin - copied).append(content);
        copied = match->end;
      }
      piece = result.append(piece, copied);
    }
  };
}

DecoderStep MakeStripDecoder(const JsonOptions& step) {
  step.AllowOnly({"content", "start", "stop"});
  if (CountCharacters(step.Text("content")) != 1) step.FailOn("content", "one character");
  return [content = step.Text("content"), at_start = step.Count("start", 0),
          at_end = step.Count("stop", 0)](Pieces& pieces) {
    for (std::string& piece : pieces) {
      std::string_view kept = piece;
      for (int i = 0; i < at_start && kept.starts_with(content); ++i)
        kept.remove_prefix(content.size());
      for (int i = 0; i < at_end && kept.ends_with(content); ++i)
        kept.remove_suffix(content.size());
      piece = std::string(kept);
    }
  };
}

DecoderStep MakeDecoder(const JsonOptions& step) {
  const std::string type = step.type();
  if (type == "WordPiece") return MakeWordPieceDecoder(step);
  if (type == "Metaspace") return MakeMetaspaceDecoder(step);
  if (type == "Replace") return MakeReplaceDecoder(step);
  if (type == "Strip") return MakeStripDecoder(step);
  if (type == "ByteLevel") {
    step.AllowOnly({"add_prefix_space", "trim_offsets", "use_regex"});  // None affects decoding.
    return DecodeByteLevel;
  }
  if (type != "ByteFallback" && type != "Fuse")
    step.FailOnType(
        "ByteFallback, ByteLevel, Fuse, Metaspace, Replace, Sequence, Strip and WordPiece");
  step.AllowOnly({});
  return type == "Fuse" ? Fuse : DecodeByteFallback;
}

}  // namespace

std::string BytesOfToken(std::string_view token) {
  const std::optional<uint8_t> byte = ByteOfToken(token);
  return byte ? std::string(1, static_cast<char>(*byte)) : BytesOfByteLevelToken(token);
}

std::string RunDecoders(const std::vector<DecoderStep>& steps, std::vector<std::string> tokens) {
  const size_t max_bytes = MaxExpandedBytes(TotalBytes(tokens));
  for (const DecoderStep& step : steps) {
    step(tokens);
    Require(TotalBytes(tokens) <= max_bytes, "the tokenizer expands the text to over {} bytes",
            max_bytes);
  }
  Fuse(tokens);
  return std::move(tokens[0]);
}

std::vector<DecoderStep> MakeDecoders(const Json& json) {
  if (json.is_null()) return {SeparateWithSpaces};
  std::vector<DecoderStep> steps;
  ForEachStep(json, "decoder", "decoders",
              [&](const JsonOptions& step) { steps.push_back(MakeDecoder(step)); });
  return steps;
}

}  // namespace paddle_lite::subwords
