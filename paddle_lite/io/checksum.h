#pragma once

#include <fmt/format.h>
#include <xxhash.h>

#include <memory>
#include <string>
#include <string_view>

namespace paddle_lite {

// An incremental 64-bit XXH3 hash.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(state_.get()); }

  void Add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }
  std::string Digits() const { return fmt::format("{:016x}", XXH3_64bits_digest(state_.get())); }

 private:
  std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state_{XXH3_createState(),
                                                                         XXH3_freeState};
};

}  // namespace paddle_lite
