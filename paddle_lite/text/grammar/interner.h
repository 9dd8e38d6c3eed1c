#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace paddle_lite::grammar {

// Numbers lists of words from 0, so that equal lists get the same number.
class Interner {
 public:
  // `words` must not point into this.
  uint32_t Intern(std::span<const uint32_t> words);
  // It is valid until the next call of Intern.
  std::span<const uint32_t> operator[](uint32_t id) const {
    return {words_.data() + starts_[id], words_.data() + starts_[id + 1]};
  }
  uint32_t size() const { return starts_.size() - 1; }
  size_t bytes() const { return 4 * (words_.size() + starts_.size() + 2 * slots_.size()); }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;

  struct Slot {
    uint32_t hash = 0;
    uint32_t id = kFree;
  };

  void Grow();

  std::vector<uint32_t> words_;
  std::vector<uint32_t> starts_ = {0};
  std::vector<Slot> slots_ = std::vector<Slot>(64);  // Open addressing, at most half full.
};

}  // namespace paddle_lite::grammar
