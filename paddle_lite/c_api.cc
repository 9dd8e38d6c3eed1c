#include "paddle_lite/c_api.h"

#include "math/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/paddle_lite.h"

struct PaddleLiteModel {
  paddle_lite::Model model;
};

struct PaddleLitePredictor {
  paddle_lite::Predictor predictor;
  std::vector<paddle_lite::Input> inputs;
  std::vector<PaddleLiteOutput> outputs;
  std::vector<std::vector<PaddleLiteLabel>> labels;
  std::vector<PaddleLiteUnseenValues> unseen;
};

namespace paddle_lite::c_api {
namespace {

// Copying an Error does not allocate, so recording one cannot fail.
thread_local Error last_error("");

template <typename Body, typename Result = std::invoke_result_t<Body>>
// Runs `body`. No exception may cross into C, so one becomes `on_failure` and a stored message.
Result Guarded(const Body& body, Result on_failure = {}) noexcept {
  static const Error kOutOfMemory("out of memory");
  try {
    try {
      return body();
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      last_error = Error(error.what());
    } catch (...) {
      last_error = Error("a layer threw something that is no std::exception");
    }
  } catch (const std::bad_alloc&) {
    last_error = kOutOfMemory;
  }
  return on_failure;
}

template <typename T>
T* NotNull(T* pointer, std::string_view what) {
  Require(pointer != nullptr, "expected {}, got NULL", what);
  return pointer;
}

template <typename T>
std::span<const T> ArrayOf(const void* first, size_t count, std::string_view what) {
  return {static_cast<const T*>(count == 0 ? first : NotNull(first, what)), count};
}

Values ValuesOf(const PaddleLiteInput& input) {
  const auto of_type = [&]<typename T>(T /*element*/) {
    return Values(ArrayOf<T>(input.values, input.value_count, "an input's values"));
  };
  switch (input.type) {
    case PADDLE_LITE_TEXT:
      return of_type("");
    case PADDLE_LITE_FLOAT:
      return of_type(float{});
    case PADDLE_LITE_DOUBLE:
      return of_type(double{});
    case PADDLE_LITE_INT32:
      return of_type(int32_t{});
    case PADDLE_LITE_INT64:
      return of_type(int64_t{});
    default:
      Fail("expected an input's type from PADDLE_LITE_TEXT to PADDLE_LITE_INT64, got {}",
           input.type);
  }
}

PaddleLiteOutput Describe(const Output& output, std::vector<PaddleLiteLabel>& labels) {
  const auto first_of = [](const auto& list) { return list.empty() ? nullptr : list.data(); };
  labels.clear();
  // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): each name views a whole std::string.
  for (const Label& label : output.labels)
    labels.push_back({label.name.data(), label.id, label.probability});
  return {.layer = output.layer.data(),
          .samples = output.samples,
          .shape = first_of(output.shape),
          .rank = output.shape.size(),
          .floats = first_of(output.floats),
          .ids = first_of(output.ids),
          .value_count = output.floats.size() + output.ids.size(),
          .offsets = first_of(output.offsets),
          .labels = first_of(labels),
          .label_count = labels.size()};
  // NOLINTEND(bugprone-suspicious-stringview-data-usage)
}

}  // namespace

// With C linkage, these are the header's functions whatever their namespace.
extern "C" {

const char* paddle_lite_error() { return last_error.what(); }

int paddle_lite_load_plugin(const char* path) {
  return Guarded(
      [&] {
        LoadPlugin(NotNull(path, "a path"));
        return 0;
      },
      -1);
}

void paddle_lite_use_openblas(int use) { UseOpenBlas(use != 0); }

PaddleLiteModel* paddle_lite_load_model(const char* path) {
  return Guarded([&] { return new PaddleLiteModel{Model::Load(NotNull(path, "a path"))}; });
}

PaddleLiteModel* paddle_lite_load_model_bytes(const void* bytes, size_t size) {
  return Guarded([&] {
    return new PaddleLiteModel{Model::FromBytes(ArrayOf<std::byte>(bytes, size, "bytes"))};
  });
}

void paddle_lite_free_model(PaddleLiteModel* model) { delete model; }

PaddleLitePredictor* paddle_lite_new_predictor(const PaddleLiteModel* model, const char* layers,
                                               int k, int threads) {
  return Guarded([&] {
    Predictor predictor(NotNull(model, "a model")->model,
                        {SplitList(layers == nullptr ? "" : layers), k, threads});
    const size_t count = predictor.outputs().size();
    std::vector<PaddleLiteUnseenValues> unseen;
    unseen.reserve(model->model.state().graph.inputs().size());  // So predicting need not allocate.
    return new PaddleLitePredictor{.predictor = std::move(predictor),
                                   .outputs = std::vector<PaddleLiteOutput>(count),
                                   .labels = std::vector<std::vector<PaddleLiteLabel>>(count),
                                   .unseen = std::move(unseen)};
  });
}

void paddle_lite_free_predictor(PaddleLitePredictor* predictor) { delete predictor; }

const PaddleLiteOutput* paddle_lite_predict(PaddleLitePredictor* predictor,
                                            const PaddleLiteInput* inputs, size_t input_count) {
  return Guarded([&] {
    PaddleLitePredictor& self = *NotNull(predictor, "a predictor");
    self.inputs.clear();
    self.unseen.clear();
    for (const PaddleLiteInput& input : ArrayOf<PaddleLiteInput>(inputs, input_count, "inputs")) {
      self.inputs.push_back({input.name == nullptr ? "" : input.name, ValuesOf(input),
                             ArrayOf<int32_t>(input.lengths, input.length_count, "lengths")});
    }
    self.predictor.Predict(self.inputs);
    for (size_t i = 0; i < self.outputs.size(); ++i)
      self.outputs[i] = Describe(self.predictor.outputs()[i], self.labels[i]);
    for (const auto& [layer, count, first_sample, first_value] : self.predictor.unseen()) {
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): both end in a zero byte.
      self.unseen.push_back({layer.data(), count, first_sample, first_value.data()});
    }
    return self.outputs.data();
  });
}

int paddle_lite_output_count(const PaddleLitePredictor* predictor) {
  return Guarded(
      [&] { return static_cast<int>(NotNull(predictor, "a predictor")->outputs.size()); }, -1);
}

const double* paddle_lite_doubles(const PaddleLitePredictor* predictor, int index) {
  return Guarded([&] {
    const std::span<const Output> outputs = NotNull(predictor, "a predictor")->predictor.outputs();
    Require(index >= 0 && index < std::ssize(outputs) && !outputs[index].doubles.empty(),
            "expected the index of an output that has predicted a `numbers` target, got {}", index);
    return outputs[index].doubles.data();
  });
}

int paddle_lite_unseen(const PaddleLitePredictor* predictor,
                       const PaddleLiteUnseenValues** unseen) {
  return Guarded(
      [&] {
        const auto& entries = NotNull(predictor, "a predictor")->unseen;
        if (unseen != nullptr) *unseen = entries.data();
        return static_cast<int>(entries.size());
      },
      -1);
}

}  // extern "C"
}  // namespace paddle_lite::c_api
