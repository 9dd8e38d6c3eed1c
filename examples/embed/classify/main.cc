// classify MODEL TEXT: prints the text's likeliest labels.
#include <paddle_lite/paddle_lite.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: classify MODEL TEXT");
  const auto model = paddle_lite::Model::Load(argv[1]);
  paddle_lite::Predictor predictor(model);
  for (const paddle_lite::Label& label : predictor.Predict(argv[2]).labels) {
    std::cout << label.name << ' ' << label.probability << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
