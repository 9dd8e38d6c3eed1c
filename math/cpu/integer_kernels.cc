// The integer dot products of each instruction set. Highway 1.0.3 has none, so these are written
// with intrinsics. Each `Isa` has:
//
//   Load        a word from each of kLanes rows of a panel; for int4, its low or high `part`
//   AddDots     adds to each lane the dot product of its four weights with four activations
//   Start       the sum to start a group from
//   AddScaled   adds a group's sums, times the weights' and the activations' scales, to floats

#include <hwy/base.h>

#include <array>
#include <cstring>
#include <vector>

#include "base/platform.h"
#include "math/cpu/panel_tile.h"
#include "math/half.h"

#if HWY_ARCH_X86
#include <immintrin.h>
#elif HWY_ARCH_ARM_A64
#include <arm_neon.h>
#endif

namespace paddle_lite::cpu {
namespace {

namespace portable {
struct Isa {
  static constexpr const char* kName = "portable";
  static constexpr int64_t kLanes = 4;
  static constexpr int64_t kTileRows = 1;
  static constexpr int32_t kLargestActivation = 127;
  static constexpr int64_t PanelsAtOnce(int64_t /*rows*/) { return 1; }
  using Ints = std::array<int32_t, kLanes>;
  using Bytes = std::array<uint8_t, 4 * kLanes>;

  template <int kBits>
  static Bytes Load(const std::byte* from, int part) {
    Bytes bytes;
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = static_cast<uint8_t>(from[i]) >> (4 * part) & ((1 << kBits) - 1);
    return bytes;
  }
  template <int kBits>
  static Ints Start(int32_t correction) {
    return {correction, correction, correction, correction};
  }
  template <int kBits>
  static Ints AddDots(Ints sums, const Bytes& weights, int32_t four_values) {
    const auto values = std::bit_cast<std::array<int8_t, 4>>(four_values);
    for (size_t i = 0; i < weights.size(); ++i) sums[i / 4] += weights[i] * values[i % 4];
    return sums;
  }
  static const Half* LoadHalves(const std::byte* from) {
    return reinterpret_cast<const Half*>(from);
  }
  template <int kBits>
  static void AddScaled(const Ints& sums, const Half* scales, float scale, float* to) {
    for (int64_t i = 0; i < kLanes; ++i)
      to[i] += static_cast<float>(sums[i]) * static_cast<float>(scales[i]) * scale;
  }
};
#include "math/cpu/integer_kernel-inl.h"
}  // namespace portable

#if HWY_ARCH_X86

HWY_PUSH_ATTRIBUTES("avx2,fma,f16c")
struct Vectors256 {
  static constexpr int64_t kLanes = 8;
  // __m256i has 64-bit lanes. With that type, GCC copies every sum in every iteration.
  using Ints = int32_t __attribute__((vector_size(32)));
  using Bytes = __m256i;

  static HWY_INLINE Ints AsInts(Bytes bytes) { return reinterpret_cast<Ints>(bytes); }
  static HWY_INLINE Bytes AsBytes(Ints ints) { return reinterpret_cast<Bytes>(ints); }
  template <int kBits>
  static HWY_INLINE Bytes Load(const std::byte* from, int part) {
    const Bytes bytes = _mm256_loadu_si256(reinterpret_cast<const Bytes*>(from));
    if constexpr (kBits == 8) return bytes;
    return _mm256_and_si256(part == 0 ? bytes : _mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(0xf));
  }
  static HWY_INLINE __m256 LoadHalves(const std::byte* from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }
  template <int kBits>
  static HWY_INLINE void AddScaled(Ints sums, __m256 scales, float scale, float* to) {
    _mm256_store_ps(to, _mm256_fmadd_ps(_mm256_mul_ps(_mm256_cvtepi32_ps(AsBytes(sums)), scales),
                                        _mm256_set1_ps(scale), _mm256_load_ps(to)));
  }
};

namespace avx2 {
// vpmaddubsw adds two products in 16 bits, and saturates. With activations of 7 bits it cannot,
// and for int4 even a whole group's sum fits in 16 bits.
struct Isa : Vectors256 {
  static constexpr const char* kName = "AVX2";
  static constexpr int64_t kTileRows = 5;
  static constexpr int32_t kLargestActivation = 63;
  static constexpr int64_t PanelsAtOnce(int64_t rows) { return rows == 1 ? 2 : 1; }

  template <int kBits>
  static HWY_INLINE Ints Start(int32_t correction) {
    return AsInts(_mm256_set1_epi32(kBits == 8 ? correction : correction & 0xffff));
  }
  template <int kBits>
  static HWY_INLINE Ints AddDots(Ints sums, Bytes weights, int32_t four_values) {
    const Bytes pairs = _mm256_maddubs_epi16(weights, _mm256_set1_epi32(four_values));
    sums = kBits == 8 ? sums + Widen(pairs) : AsInts(_mm256_add_epi16(AsBytes(sums), pairs));
    // Without this, GCC computes all the products first, and runs out of registers.
    asm volatile("" : "+x"(sums));
    return sums;
  }
  template <int kBits>
  static HWY_INLINE void AddScaled(Ints sums, __m256 scales, float scale, float* to) {
    Vectors256::AddScaled<kBits>(kBits == 8 ? sums : Widen(AsBytes(sums)), scales, scale, to);
  }
  static HWY_INLINE Ints Widen(Bytes pairs) {
    return AsInts(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }
};
#include "math/cpu/integer_kernel-inl.h"
}  // namespace avx2
HWY_POP_ATTRIBUTES

HWY_PUSH_ATTRIBUTES("avx2,fma,f16c,avxvnni")
namespace avx_vnni {
struct Isa : Vectors256 {
  static constexpr const char* kName = "AVX-VNNI";
  static constexpr int64_t kTileRows = 6;
  static constexpr int32_t kLargestActivation = 127;
  static constexpr int64_t PanelsAtOnce(int64_t rows) { return rows <= 2 ? 2 : 1; }

  template <int kBits>
  static HWY_INLINE Ints Start(int32_t correction) {
    return AsInts(_mm256_set1_epi32(correction));
  }
  template <int kBits>
  static HWY_INLINE Ints AddDots(Ints sums, Bytes weights, int32_t four_values) {
    return AsInts(_mm256_dpbusd_avx_epi32(AsBytes(sums), weights, _mm256_set1_epi32(four_values)));
  }
};
#include "math/cpu/integer_kernel-inl.h"
}  // namespace avx_vnni
HWY_POP_ATTRIBUTES

HWY_PUSH_ATTRIBUTES("avx2,fma,f16c,avx512f,avx512bw,avx512vnni")
namespace avx512_vnni {
struct Isa {
  static constexpr const char* kName = "AVX-512 VNNI";
  static constexpr int64_t kLanes = 16;
  static constexpr int64_t kTileRows = 6;
  static constexpr int32_t kLargestActivation = 127;
  static constexpr int64_t PanelsAtOnce(int64_t /*rows*/) { return 4; }
  using Ints = int32_t __attribute__((vector_size(64)));
  using Bytes = __m512i;
  // GCC 12 warns of an uninitialised operand inside the intrinsics that take no mask.
  static constexpr __mmask16 kAllLanes = 0xffff;

  template <int kBits>
  static HWY_INLINE Bytes Load(const std::byte* from, int part) {
    const Bytes bytes = _mm512_loadu_si512(from);
    if constexpr (kBits == 8) return bytes;
    return _mm512_and_si512(part == 0 ? bytes : _mm512_srli_epi16(bytes, 4), _mm512_set1_epi8(0xf));
  }
  template <int kBits>
  static HWY_INLINE Ints Start(int32_t correction) {
    return reinterpret_cast<Ints>(_mm512_set1_epi32(correction));
  }
  template <int kBits>
  static HWY_INLINE Ints AddDots(Ints sums, Bytes weights, int32_t four_values) {
    return reinterpret_cast<Ints>(_mm512_dpbusd_epi32(reinterpret_cast<__m512i>(sums), weights,
                                                      _mm512_set1_epi32(four_values)));
  }
  static HWY_INLINE __m512 LoadHalves(const std::byte* from) {
    return _mm512_maskz_cvtph_ps(kAllLanes,
                                 _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }
  template <int kBits>
  static HWY_INLINE void AddScaled(Ints sums, __m512 scales, float scale, float* to) {
    _mm512_store_ps(to, _mm512_fmadd_ps(__builtin_convertvector(sums, __m512) * scales,
                                        _mm512_set1_ps(scale), _mm512_load_ps(to)));
  }
};
#include "math/cpu/integer_kernel-inl.h"
}  // namespace avx512_vnni
HWY_POP_ATTRIBUTES

#elif HWY_ARCH_ARM_A64

HWY_PUSH_ATTRIBUTES("arch=armv8.2-a+dotprod")
namespace neon_dot {
// sdot takes two signed operands, so the zero point is taken off the weights as they are loaded.
struct Isa {
  static constexpr const char* kName = "NEON dot product";
  static constexpr int64_t kLanes = 4;
  static constexpr int64_t kTileRows = 6;
  static constexpr int32_t kLargestActivation = 127;
  static constexpr int64_t PanelsAtOnce(int64_t /*rows*/) { return 1; }
  using Ints = int32x4_t;
  using Bytes = int8x16_t;

  template <int kBits>
  static HWY_INLINE Bytes Load(const std::byte* from, int part) {
    uint8x16_t bytes = vld1q_u8(reinterpret_cast<const uint8_t*>(from));
    if constexpr (kBits == 4)
      bytes = part == 0 ? vandq_u8(bytes, vdupq_n_u8(0xf)) : vshrq_n_u8(bytes, 4);
    return vreinterpretq_s8_u8(vsubq_u8(bytes, vdupq_n_u8(1 << (kBits - 1))));
  }
  template <int kBits>
  static HWY_INLINE Ints Start(int32_t /*correction*/) {
    return vdupq_n_s32(0);
  }
  template <int kBits>
  static HWY_INLINE Ints AddDots(Ints sums, Bytes weights, int32_t four_values) {
    return vdotq_s32(sums, weights, vreinterpretq_s8_s32(vdupq_n_s32(four_values)));
  }
  static HWY_INLINE float32x4_t LoadHalves(const std::byte* from) {
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(reinterpret_cast<const uint8_t*>(from))));
  }
  template <int kBits>
  static HWY_INLINE void AddScaled(Ints sums, float32x4_t scales, float scale, float* to) {
    vst1q_f32(to, vfmaq_n_f32(vld1q_f32(to), vmulq_f32(vcvtq_f32_s32(sums), scales), scale));
  }
};
#include "math/cpu/integer_kernel-inl.h"
}  // namespace neon_dot
HWY_POP_ATTRIBUTES

#endif

std::vector<IntegerKernel> FindIntegerKernels() {
  std::vector<IntegerKernel> kernels;
#if HWY_ARCH_X86
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw"))
    kernels.push_back(avx512_vnni::kKernel);
  if (__builtin_cpu_supports("avxvnni")) kernels.push_back(avx_vnni::kKernel);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    kernels.push_back(avx2::kKernel);
#elif HWY_ARCH_ARM_A64
  if (HasArmDotProduct()) kernels.push_back(neon_dot::kKernel);
#endif
  kernels.push_back(portable::kKernel);
  return kernels;
}

}  // namespace

std::span<const IntegerKernel> SupportedIntegerKernels() {
  static const std::vector<IntegerKernel> kKernels = FindIntegerKernels();
  return kKernels;
}

}  // namespace paddle_lite::cpu
