#include "paddle_lite/text/subword_model.h"

#include <fmt/format.h>

#include <algorithm>

namespace paddle_lite::subwords {

ByteFallback::ByteFallback(const JsonOptions& options, const TokenTable& vocabulary) {
  if (!options.Flag("byte_fallback", false)) return;
  for (size_t byte = 0; byte < ids_.size(); ++byte)
    ids_[byte] = vocabulary.Find(fmt::format("<0x{:02X}>", byte));
}

bool ByteFallback::CanSpell(std::string_view bytes) const {
  return std::ranges::all_of(bytes, [this](char byte) { return IdOf(byte) != kNoToken; });
}

}  // namespace paddle_lite::subwords
