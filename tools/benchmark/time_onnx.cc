// Prints the median milliseconds of one call to ONNX Runtime. compare.py builds and runs it:
//   time_onnx MODEL BATCH_SIZE KINDS_OF_ID THREADS SECONDS
// Ids are random, sequences have one step, and recurrent state goes from call to call. All tensors
// are made beforehand, and no token is drawn.

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace {

class Caller {
 public:
  Caller(Ort::Session& session, int64_t batch_size, int64_t kinds_of_id)
      : session_(session),
        input_names_(session.GetInputNames()),
        output_names_(session.GetOutputNames()) {
    for (const std::string& name : input_names_) AddInput(name, batch_size);
    for (const std::string& name : output_names_) {
      output_keys_.push_back(name.c_str());
      outputs_.emplace_back(nullptr);  // The first call makes it, and later ones write into it.
      if (const size_t at = name.find(".next_"); at != std::string::npos) {
        const std::string input = name.substr(0, at + 1) + name.substr(at + 6);
        carried_.emplace_back(outputs_.size() - 1,
                              std::ranges::find(input_names_, input) - input_names_.begin());
      }
    }
    std::mt19937_64 random(1);
    ids_.resize(64 * batch_size);
    for (int64_t& id : ids_) id = static_cast<int64_t>(random() % kinds_of_id);
  }

  void Call() {
    for (int64_t& id : id_input_) id = ids_[next_id_++ % ids_.size()];
    session_.Run(Ort::RunOptions(nullptr), input_keys_.data(), inputs_.data(), inputs_.size(),
                 output_keys_.data(), outputs_.data(), outputs_.size());
    for (const auto& [output, input] : carried_) std::swap(outputs_[output], inputs_[input]);
  }

 private:
  void AddInput(const std::string& name, int64_t batch_size) {
    const Ort::TypeInfo type = session_.GetInputTypeInfo(inputs_.size());
    const auto tensor = type.GetTensorTypeAndShapeInfo();
    std::vector<int64_t> shape = tensor.GetShape();
    *std::ranges::find(shape, -1) = batch_size;
    std::ranges::replace(shape, -1, 1);
    input_keys_.push_back(name.c_str());
    Ort::Value& value = inputs_.emplace_back(Ort::Value::CreateTensor(
        Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size(), tensor.GetElementType()));
    const size_t count = value.GetTensorTypeAndShapeInfo().GetElementCount();
    if (tensor.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) {
      std::fill_n(value.GetTensorMutableData<float>(), count, 0.0F);
    } else if (name.ends_with(".lengths")) {
      std::fill_n(value.GetTensorMutableData<int64_t>(), count, 1);
    } else {
      id_input_ = {value.GetTensorMutableData<int64_t>(), count};
    }
  }

  Ort::Session& session_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
  std::vector<const char*> input_keys_;
  std::vector<const char*> output_keys_;
  std::vector<Ort::Value> inputs_;
  std::vector<Ort::Value> outputs_;
  std::vector<std::pair<size_t, size_t>> carried_;  // From an output to an input.
  std::span<int64_t> id_input_;
  std::vector<int64_t> ids_;
  size_t next_id_ = 0;
};

double MeanMilliseconds(Caller& caller, double seconds) {
  constexpr int kCallsBetweenClockReads = 16;
  const auto start = std::chrono::steady_clock::now();
  for (int calls = kCallsBetweenClockReads;; calls += kCallsBetweenClockReads) {
    for (int call = 0; call < kCallsBetweenClockReads; ++call) caller.Call();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (taken.count() >= seconds) return 1e3 * taken.count() / calls;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6)
    throw std::invalid_argument("expected MODEL BATCH_SIZE KINDS_OF_ID THREADS SECONDS");
  const Ort::Env environment;
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(std::stoi(argv[4]));
  Ort::Session session(environment, argv[1], options);
  Caller caller(session, std::stoi(argv[2]), std::stoi(argv[3]));
  std::array<double, 9> runs{};
  const double seconds = std::stod(argv[5]) / runs.size();
  MeanMilliseconds(caller, seconds);
  for (double& run : runs) run = MeanMilliseconds(caller, seconds);
  std::ranges::sort(runs);
  std::cout << runs[runs.size() / 2] << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
