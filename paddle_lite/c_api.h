// The C API, for C99 or any language that can call C. paddle_lite_run does all that paddle_trainer
// does. The typed calls mirror Model, Predictor and Generator in the C++ API, whose comments apply.
// A call that fails returns NULL or -1, and paddle_lite_error says why.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming, performance-enum-size): it is C.

typedef struct PaddleLiteModel PaddleLiteModel;          // Threads may share one.
typedef struct PaddleLiteSession PaddleLiteSession;      // Each thread needs its own.
typedef struct PaddleLitePredictor PaddleLitePredictor;  // Each thread needs its own.
typedef struct PaddleLiteGenerator PaddleLiteGenerator;  // Each thread needs its own.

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

typedef struct PaddleLiteMessage {
  const char* role;  // "system", "user" or "assistant"
  const char* content;
} PaddleLiteMessage;

// Start from paddle_lite_default_request. Any pointer may be NULL.
typedef struct PaddleLiteRequest {
  const char* prompt;
  int32_t count;
  int32_t max_length;  // If negative, a sample runs to the end token or the context.
  int32_t chat;
  const char* system;
  const PaddleLiteMessage* messages;
  size_t message_count;
  const char* const* stop;
  size_t stop_count;
  int32_t include_prompt;
  // For each of the next seven, a negative value leaves it unset.
  float temperature;
  int32_t top_k;
  float top_p;
  float min_p;
  float repetition_penalty;
  int32_t log_probabilities;
  int64_t seed;
  // Streams the text. `piece` has `size` bytes and no zero at its end. Returning 0 stops the
  // request.
  int (*on_text)(void* user_data, int sample, const char* piece, size_t size, int ends);
  void* user_data;
} PaddleLiteRequest;

typedef struct PaddleLiteRankedTokens {
  const int32_t* ids;
  const float* log_probabilities;
  size_t count;
} PaddleLiteRankedTokens;

typedef struct PaddleLiteSample {
  int64_t request;   // Its index in paddle_lite_generate, or its number from paddle_lite_submit.
  const char* text;  // It is followed by a zero byte.
  size_t text_size;
  // "end_token", "stop_string", "max_length", "full_context" or "cancelled"
  const char* finish_reason;
  int64_t prompt_tokens;
  int64_t reused_tokens;
  const int32_t* ids;
  size_t id_count;
  // Each has id_count entries, or is NULL if it was not asked for.
  const float* log_probabilities;
  const PaddleLiteRankedTokens* top_tokens;
} PaddleLiteSample;

// The message of this thread's last failure. It is valid until the next one.
const char* paddle_lite_error(void);

int paddle_lite_load_plugin(const char* path);
void paddle_lite_use_openblas(int use);

PaddleLiteModel* paddle_lite_load_model(const char* path);
PaddleLiteModel* paddle_lite_load_model_bytes(const void* bytes, size_t size);
// A published model, with a folder that holds a LoRA adapter of peft, and with another chat format.
// Either of those may be NULL.
PaddleLiteModel* paddle_lite_load_published(const char* path, const char* adapter,
                                            const char* chat_format);
// Predictors made from the model stay valid.
void paddle_lite_free_model(PaddleLiteModel* model);

// `model` may be NULL. The session then has none until it runs `load` or `train`.
PaddleLiteSession* paddle_lite_new_session(const PaddleLiteModel* model);
void paddle_lite_free_session(PaddleLiteSession* session);
// Runs a request such as {"command": "predict", "input": ["my card is lost"]}, whose other members
// are that command's flags. The answer is JSON too, and is valid until the session's next request.
const char* paddle_lite_run(PaddleLiteSession* session, const char* request);

// `layers` is a comma-separated list of layer names, or NULL for the model's outputs with the top
// `k` labels of each sample.
PaddleLitePredictor* paddle_lite_new_predictor(const PaddleLiteModel* model, const char* layers,
                                               int k, int threads);
void paddle_lite_free_predictor(PaddleLitePredictor* predictor);
// With a `truncate` other than 0, an embedding is of a long text's start alone, as in the model's
// own library. The last prediction's outputs are no longer valid afterwards.
int paddle_lite_set_truncate(PaddleLitePredictor* predictor, int truncate);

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
// Returns how many samples of the last prediction had a text that was cut to the model's
// max_length. Unless `samples` is NULL, it is pointed at their indices, which are valid until the
// next prediction.
int64_t paddle_lite_truncated(const PaddleLitePredictor* predictor, const int64_t** samples);

// A batch_size of 0 gives the default.
PaddleLiteGenerator* paddle_lite_new_generator(const PaddleLiteModel* model, int threads,
                                               int batch_size);
void paddle_lite_free_generator(PaddleLiteGenerator* generator);
PaddleLiteRequest paddle_lite_default_request(void);

// Runs the requests together, and returns the number of their samples. Unless `samples` is NULL, it
// is pointed at those, in order. They are valid until the next paddle_lite_generate or
// paddle_lite_step.
int64_t paddle_lite_generate(PaddleLiteGenerator* generator, const PaddleLiteRequest* requests,
                             size_t request_count, const PaddleLiteSample** samples);

// For requests that come at any time. Submitting copies the request, and returns its number.
int64_t paddle_lite_submit(PaddleLiteGenerator* generator, const PaddleLiteRequest* request);
// Runs one step, and gives the samples of the requests that it finished, as paddle_lite_generate
// does.
int64_t paddle_lite_step(PaddleLiteGenerator* generator, const PaddleLiteSample** samples);
// Returns 1 if the request was pending, and otherwise 0.
int paddle_lite_cancel(PaddleLiteGenerator* generator, int64_t request);
int64_t paddle_lite_pending(const PaddleLiteGenerator* generator);
// The text is valid until the next call of this function.
const char* paddle_lite_token_text(PaddleLiteGenerator* generator, int32_t id);

// NOLINTEND(modernize-use-using, readability-identifier-naming, performance-enum-size)
#ifdef __cplusplus
}
#endif
