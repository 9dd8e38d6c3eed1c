#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "base/portable.h"

namespace paddle_lite {

enum class Activation : uint8_t { kNone, kRelu, kSigmoid, kTanh, kGelu, kSilu, kGeluTanh };

// The name of each Activation, in the order of the enum.
inline constexpr std::array<std::string_view, 7> kActivationNames = {
    "none", "relu", "sigmoid", "tanh", "gelu", "silu", "gelu_tanh"};

// Whether the activation's derivative needs its input. For the others it follows from the output,
// so the input need not be kept for the backward pass.
PADDLE_LITE_HOST_DEVICE constexpr bool SlopeNeedsInput(Activation activation) {
  return activation == Activation::kGelu || activation == Activation::kSilu ||
         activation == Activation::kGeluTanh;
}

// Calls `body` with the activation as a compile-time constant, so that inner loops do not branch.
template <typename Body>
PADDLE_LITE_HOST_DEVICE void WithActivation(Activation activation, const Body& body) {
  using enum Activation;
  switch (activation) {
    case kNone:
      return body(std::integral_constant<Activation, kNone>());
    case kRelu:
      return body(std::integral_constant<Activation, kRelu>());
    case kSigmoid:
      return body(std::integral_constant<Activation, kSigmoid>());
    case kTanh:
      return body(std::integral_constant<Activation, kTanh>());
    case kGelu:
      return body(std::integral_constant<Activation, kGelu>());
    case kSilu:
      return body(std::integral_constant<Activation, kSilu>());
    case kGeluTanh:
      return body(std::integral_constant<Activation, kGeluTanh>());
  }
}

}  // namespace paddle_lite
