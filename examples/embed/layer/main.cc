// Compares the gradients of the layer in soft_cap.cc with finite differences.
#include <paddle_lite/paddle_lite.h>

#include <iostream>

int main() {
  const std::string layers = paddle_lite::DescribeLayerType("soft_cap").example;
  const auto config = paddle_lite::Config::Parse("model {" + layers + "}");
  for (const paddle_lite::GradientCheck& check : paddle_lite::CheckGradients(config)) {
    std::cout << check.name << (check.passed ? " passed: " : " failed: ") << check.error << '\n';
    if (!check.passed) return 1;
  }
}
