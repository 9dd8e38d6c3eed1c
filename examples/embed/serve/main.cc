// serve MODEL: prints a label for each line of standard input. Four threads share one model.
#include <paddle_lite/paddle_lite.h>

#include <atomic>
#include <future>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: serve MODEL < LINES");
  const auto model = paddle_lite::Model::Load(argv[1]);
  std::vector<std::string> requests;
  for (std::string line; std::getline(std::cin, line);) requests.push_back(line);

  std::vector<std::string> answers(requests.size());
  std::atomic<size_t> next = 0;
  const auto serve = [&] {
    paddle_lite::Predictor predictor(model, {.k = 1});  // One for each thread.
    for (size_t i = next++; i < requests.size(); i = next++) {
      for (const auto& label : predictor.Predict(requests[i]).labels) answers[i] = label.name;
    }
  };
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) thread = std::async(std::launch::async, serve);
  for (auto& thread : threads) thread.get();
  for (const std::string& answer : answers) std::cout << answer << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
