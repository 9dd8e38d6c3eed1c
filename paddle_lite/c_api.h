// The C API, for loading a model and predicting from C99 or any language that can call C. It
// mirrors Model and Predictor in the C++ API, whose comments apply. A call that fails returns NULL
// or -1, and paddle_lite_error says why.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming, performance-enum-size): it is C.

typedef struct PaddleLiteModel PaddleLiteModel;          // Threads may share one.
typedef struct PaddleLitePredictor PaddleLitePredictor;  // Each thread needs its own.

// The element type of an input's values.
enum {
  PADDLE_LITE_TEXT = 0,  // const char*, in UTF-8
  PADDLE_LITE_FLOAT = 1,
  PADDLE_LITE_DOUBLE = 2,
  PADDLE_LITE_INT32 = 3,
  PADDLE_LITE_INT64 = 4
};

typedef struct PaddleLiteInput {
  const char* name;  // A data layer or a column. It may be NULL if the model needs only one.
  int32_t type;
  const void* values;
  size_t value_count;
  const int32_t* lengths;  // For sequences of floats or ids: the length of each sample.
  size_t length_count;
} PaddleLiteInput;

typedef struct PaddleLiteLabel {
  const char* name;
  int32_t id;
  float probability;
} PaddleLiteLabel;

// A pointer is NULL if the layer has no such values.
typedef struct PaddleLiteOutput {
  const char* layer;
  int64_t samples;
  const int64_t* shape;  // The shape of one sample or time step.
  size_t rank;
  const float* floats;
  const int32_t* ids;
  size_t value_count;      // The number of floats or ids.
  const int32_t* offsets;  // For sequences: where each sample starts, and then the end.
  const PaddleLiteLabel* labels;
  size_t label_count;  // The number of labels in all samples together.
} PaddleLiteOutput;

// The categories or tokens that one data layer was given and that training did not see.
typedef struct PaddleLiteUnseenValues {
  const char* layer;
  int64_t count;
  int64_t first_sample;
  const char* first_value;
} PaddleLiteUnseenValues;

// The message of this thread's last failure. It is valid until the next one.
const char* paddle_lite_error(void);

int paddle_lite_load_plugin(const char* path);
void paddle_lite_use_openblas(int use);

PaddleLiteModel* paddle_lite_load_model(const char* path);
PaddleLiteModel* paddle_lite_load_model_bytes(const void* bytes, size_t size);
// Predictors made from the model stay valid.
void paddle_lite_free_model(PaddleLiteModel* model);

// `layers` is a comma-separated list of layer names, or NULL for the model's outputs with the top
// `k` labels of each sample.
PaddleLitePredictor* paddle_lite_new_predictor(const PaddleLiteModel* model, const char* layers,
                                               int k, int threads);
void paddle_lite_free_predictor(PaddleLitePredictor* predictor);

// Returns an array of paddle_lite_output_count outputs, which is valid until the next prediction.
const PaddleLiteOutput* paddle_lite_predict(PaddleLitePredictor* predictor,
                                            const PaddleLiteInput* inputs, size_t input_count);
int paddle_lite_output_count(const PaddleLitePredictor* predictor);
// The floats of output `index` in the last prediction, without rounding to float32. Fails unless
// that output predicts a `numbers` target.
const double* paddle_lite_doubles(const PaddleLitePredictor* predictor, int index);
// Returns how many data layers met unseen values in the last prediction. Unless `unseen` is NULL,
// it is pointed at that many entries, which are valid until the next prediction.
int paddle_lite_unseen(const PaddleLitePredictor* predictor, const PaddleLiteUnseenValues** unseen);

// NOLINTEND(modernize-use-using, readability-identifier-naming, performance-enum-size)
#ifdef __cplusplus
}
#endif
