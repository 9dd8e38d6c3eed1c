// Loading and predicting, for C99 and for languages that can call C. It follows the C++ API, whose
// comments apply. A call that fails returns NULL or -1, and paddle_lite_error says why.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming, performance-enum-size): it is C.

typedef struct PaddleLiteModel PaddleLiteModel;          // For any number of threads.
typedef struct PaddleLitePredictor PaddleLitePredictor;  // For one at a time.

// What an input's values are an array of.
enum {
  PADDLE_LITE_TEXT = 0,  // const char*, in UTF-8
  PADDLE_LITE_FLOAT = 1,
  PADDLE_LITE_DOUBLE = 2,
  PADDLE_LITE_INT32 = 3,
  PADDLE_LITE_INT64 = 4
};

typedef struct PaddleLiteInput {
  const char* name;  // Of a data layer or a column. NULL will do if just one is needed.
  int32_t type;
  const void* values;
  size_t value_count;
  const int32_t* lengths;  // For a sequence of floats or ids: each sample's steps.
  size_t length_count;
} PaddleLiteInput;

typedef struct PaddleLiteLabel {
  const char* name;
  int32_t id;
  float probability;
} PaddleLiteLabel;

// What the layer does not have is NULL.
typedef struct PaddleLiteOutput {
  const char* layer;
  int64_t samples;
  const int64_t* shape;  // Of one sample or step.
  size_t rank;
  const float* floats;
  const int32_t* ids;
  size_t value_count;      // Of the floats or the ids.
  const int32_t* offsets;  // One more than there are samples.
  const PaddleLiteLabel* labels;
  size_t label_count;  // Of all samples together.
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
// Its predictors go on working.
void paddle_lite_free_model(PaddleLiteModel* model);

// `layers` is names joined by commas, or NULL for the model's outputs with `k` labels a sample.
PaddleLitePredictor* paddle_lite_new_predictor(const PaddleLiteModel* model, const char* layers,
                                               int k, int threads);
void paddle_lite_free_predictor(PaddleLitePredictor* predictor);

// Returns the first of the outputs, which are valid until the predictor's next call.
const PaddleLiteOutput* paddle_lite_predict(PaddleLitePredictor* predictor,
                                            const PaddleLiteInput* inputs, size_t input_count);
int paddle_lite_output_count(const PaddleLitePredictor* predictor);
// Returns how many data layers met unseen values in the last prediction. Unless `unseen` is NULL,
// it is pointed at that many entries, which are valid until the next prediction.
int paddle_lite_unseen(const PaddleLitePredictor* predictor, const PaddleLiteUnseenValues** unseen);

// NOLINTEND(modernize-use-using, readability-identifier-naming, performance-enum-size)
#ifdef __cplusplus
}
#endif
