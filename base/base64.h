#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace paddle_lite {

std::string EncodeBase64(std::span<const std::byte> bytes);

// Takes the standard and the URL-safe alphabet, with or without padding, and skips white space.
// Gives nothing if the text has other characters, or ends where no encoding can.
std::optional<std::string> DecodeBase64(std::string_view text);

}  // namespace paddle_lite
