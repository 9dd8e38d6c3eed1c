#include "paddle_lite/c_api.h"

#include <deque>

#include "base/check.h"
#include "paddle_lite/api/answer_notices.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/paddle_lite.h"

struct PaddleLiteModel {
  paddle_lite::Model model;
};

struct PaddleLiteSession {
  paddle_lite::Session session;
  std::string answer = {};
};

struct PaddleLitePredictor {
  paddle_lite::Model model;
  paddle_lite::PredictorOptions options;
  paddle_lite::Predictor predictor;
  std::vector<paddle_lite::Input> inputs;
  std::vector<PaddleLiteOutput> outputs;
  std::vector<std::vector<PaddleLiteLabel>> labels;
  std::vector<PaddleLiteUnseenValues> unseen;
};

struct PaddleLiteGenerator {
  // The likeliest tokens at each step of one sample.
  struct TopTokens {
    std::vector<int32_t> ids;
    std::vector<float> log_probabilities;
    std::vector<PaddleLiteRankedTokens> steps;
  };

  paddle_lite::Generator generator;
  // What the last results point into.
  std::vector<paddle_lite::FinishedRequest> finished = {};
  std::deque<TopTokens> top_tokens = {};
  std::vector<PaddleLiteSample> samples = {};
  std::string token_text = {};
};

namespace paddle_lite::c_api {
namespace {

// Copying an Error does not allocate, so recording one cannot fail.
thread_local Error last_error("");

// Runs `body`. No exception may cross into C, so one becomes a stored message, and NULL or -1.
template <typename Body, typename Result = std::invoke_result_t<Body>>
Result Guarded(const Body& body) noexcept {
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
  if constexpr (std::is_integral_v<Result>) return -1;
  return {};
}

template <typename T>
T* NotNull(T* pointer, std::string_view what) {
  Require(pointer != nullptr, "expected {}, got NULL", what);
  return pointer;
}

const char* OrEmpty(const char* text) { return text == nullptr ? "" : text; }

template <typename T>
std::span<const T> ArrayOf(const void* first, size_t count, std::string_view what) {
  return {static_cast<const T*>(count == 0 ? first : NotNull(first, what)), count};
}

// A session that shares the model can then put its notices in an answer.
RunOptions WithNotices() { return {.on_notice = AnswerNotices::Add}; }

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

GenerateOptions OptionsOf(const PaddleLiteRequest& request) {
  const auto set_unless_negative = [](auto& option, auto value) {
    if (!(value < 0)) option = value;
  };
  GenerateOptions options{OrEmpty(request.prompt), request.count};
  options.chat = request.chat != 0;
  options.system = OrEmpty(request.system);
  options.include_prompt = request.include_prompt != 0;
  for (const auto& [role, content] :
       ArrayOf<PaddleLiteMessage>(request.messages, request.message_count, "messages"))
    options.messages.push_back({NotNull(role, "a role"), OrEmpty(content)});
  const auto* stops = static_cast<const void*>(request.stop);
  for (const char* stop : ArrayOf<const char*>(stops, request.stop_count, "stop strings"))
    options.stop.emplace_back(NotNull(stop, "a stop string"));
  set_unless_negative(options.max_length, request.max_length);
  set_unless_negative(options.temperature, request.temperature);
  set_unless_negative(options.top_k, request.top_k);
  set_unless_negative(options.top_p, request.top_p);
  set_unless_negative(options.min_p, request.min_p);
  set_unless_negative(options.repetition_penalty, request.repetition_penalty);
  set_unless_negative(options.log_probabilities, request.log_probabilities);
  set_unless_negative(options.seed, request.seed);
  if (request.on_text != nullptr) {
    options.on_text = [call = request.on_text, data = request.user_data](
                          int sample, std::string_view piece, bool ends) {
      return call(data, sample, piece.data(), piece.size(), ends ? 1 : 0) != 0;
    };
  }
  return options;
}

const PaddleLiteRankedTokens* DescribeTopTokens(const SampleDetails& details,
                                                PaddleLiteGenerator::TopTokens& to) {
  for (const std::vector<RankedToken>& step : details.top_tokens) {
    for (const auto& [id, log_probability] : step) {
      to.ids.push_back(id);
      to.log_probabilities.push_back(log_probability);
    }
  }
  size_t first = 0;
  for (const std::vector<RankedToken>& step : details.top_tokens) {
    to.steps.push_back({to.ids.data() + first, to.log_probabilities.data() + first, step.size()});
    first += step.size();
  }
  return to.steps.data();
}

int64_t GiveSamples(PaddleLiteGenerator& self, std::vector<FinishedRequest> finished,
                    const PaddleLiteSample** samples) {
  self.finished = std::move(finished);
  self.top_tokens.clear();
  self.samples.clear();
  for (const auto& [request, generation] : self.finished) {
    for (size_t i = 0; i < generation.texts.size(); ++i) {
      const SampleDetails& details = generation.details[i];
      self.samples.push_back(
          {.request = request,
           .text = generation.texts[i].c_str(),
           .text_size = generation.texts[i].size(),
           // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it views a whole literal.
           .finish_reason = ToString(details.finish_reason).data(),
           .prompt_tokens = details.prompt_tokens,
           .reused_tokens = details.reused_tokens,
           .ids = details.ids.data(),
           .id_count = details.ids.size(),
           .log_probabilities =
               details.log_probabilities.empty() ? nullptr : details.log_probabilities.data(),
           .top_tokens = details.top_tokens.empty()
                             ? nullptr
                             : DescribeTopTokens(details, self.top_tokens.emplace_back())});
    }
  }
  if (samples != nullptr) *samples = self.samples.data();
  return std::ssize(self.samples);
}

}  // namespace

// With C linkage, these are the header's functions whatever their namespace.
extern "C" {

const char* paddle_lite_error() { return last_error.what(); }

int paddle_lite_load_plugin(const char* path) {
  return Guarded([&] {
    LoadPlugin(NotNull(path, "a path"));
    return 0;
  });
}

void paddle_lite_use_openblas(int use) { UseOpenBlas(use != 0); }

PaddleLiteModel* paddle_lite_load_model(const char* path) {
  return Guarded(
      [&] { return new PaddleLiteModel{Model::Load(NotNull(path, "a path"), WithNotices())}; });
}

PaddleLiteModel* paddle_lite_load_model_bytes(const void* bytes, size_t size) {
  return Guarded([&] {
    return new PaddleLiteModel{
        Model::FromBytes(ArrayOf<std::byte>(bytes, size, "bytes"), WithNotices())};
  });
}

PaddleLiteModel* paddle_lite_load_published(const char* path, const char* adapter,
                                            const char* chat_format) {
  return Guarded([&] {
    return new PaddleLiteModel{Model::LoadPublished(
        NotNull(path, "a path"), {OrEmpty(adapter), OrEmpty(chat_format)}, WithNotices())};
  });
}

void paddle_lite_free_model(PaddleLiteModel* model) { delete model; }

PaddleLiteSession* paddle_lite_new_session(const PaddleLiteModel* model) {
  return Guarded(
      [&] { return new PaddleLiteSession{model == nullptr ? Session() : Session(model->model)}; });
}

void paddle_lite_free_session(PaddleLiteSession* session) { delete session; }

const char* paddle_lite_run(PaddleLiteSession* session, const char* request) {
  return Guarded([&] {
    PaddleLiteSession& self = *NotNull(session, "a session");
    self.answer = self.session.Run(Request::Parse(NotNull(request, "a request"))).json;
    return self.answer.c_str();
  });
}

PaddleLitePredictor* paddle_lite_new_predictor(const PaddleLiteModel* model, const char* layers,
                                               int k, int threads) {
  return Guarded([&] {
    const PredictorOptions options{SplitList(OrEmpty(layers)), k, threads};
    Predictor predictor(NotNull(model, "a model")->model, options);
    const size_t count = predictor.outputs().size();
    std::vector<PaddleLiteUnseenValues> unseen;
    unseen.reserve(model->model.state().graph.inputs().size());  // So predicting need not allocate.
    return new PaddleLitePredictor{.model = model->model,
                                   .options = options,
                                   .predictor = std::move(predictor),
                                   .outputs = std::vector<PaddleLiteOutput>(count),
                                   .labels = std::vector<std::vector<PaddleLiteLabel>>(count),
                                   .unseen = std::move(unseen)};
  });
}

void paddle_lite_free_predictor(PaddleLitePredictor* predictor) { delete predictor; }

int paddle_lite_set_truncate(PaddleLitePredictor* predictor, int truncate) {
  return Guarded([&] {
    PaddleLitePredictor& self = *NotNull(predictor, "a predictor");
    self.options.truncate = truncate != 0;
    self.unseen.clear();
    self.predictor = Predictor(self.model, self.options);
    return 0;
  });
}

const PaddleLiteOutput* paddle_lite_predict(PaddleLitePredictor* predictor,
                                            const PaddleLiteInput* inputs, size_t input_count) {
  return Guarded([&] {
    PaddleLitePredictor& self = *NotNull(predictor, "a predictor");
    self.inputs.clear();
    self.unseen.clear();
    for (const PaddleLiteInput& input : ArrayOf<PaddleLiteInput>(inputs, input_count, "inputs")) {
      self.inputs.push_back({OrEmpty(input.name), ValuesOf(input),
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
      [&] { return static_cast<int>(NotNull(predictor, "a predictor")->outputs.size()); });
}

const double* paddle_lite_doubles(const PaddleLitePredictor* predictor, int index) {
  return Guarded([&] {
    const std::span<const Output> outputs = NotNull(predictor, "a predictor")->predictor.outputs();
    Require(index >= 0 && index < std::ssize(outputs) && !outputs[index].doubles.empty(),
            "expected the index of an output that has predicted a `numbers` target, got {}", index);
    return outputs[index].doubles.data();
  });
}

int64_t paddle_lite_truncated(const PaddleLitePredictor* predictor, const int64_t** samples) {
  return Guarded([&] {
    const auto truncated = NotNull(predictor, "a predictor")->predictor.outputs()[0].truncated;
    if (samples != nullptr) *samples = truncated.data();
    return static_cast<int64_t>(truncated.size());
  });
}

int paddle_lite_unseen(const PaddleLitePredictor* predictor,
                       const PaddleLiteUnseenValues** unseen) {
  return Guarded([&] {
    const auto& entries = NotNull(predictor, "a predictor")->unseen;
    if (unseen != nullptr) *unseen = entries.data();
    return static_cast<int>(entries.size());
  });
}

PaddleLiteGenerator* paddle_lite_new_generator(const PaddleLiteModel* model, int threads,
                                               int batch_size) {
  return Guarded([&] {
    GeneratorOptions options{.threads = threads};
    if (batch_size != 0) options.batch_size = batch_size;
    return new PaddleLiteGenerator{Generator(NotNull(model, "a model")->model, options)};
  });
}

void paddle_lite_free_generator(PaddleLiteGenerator* generator) { delete generator; }

PaddleLiteRequest paddle_lite_default_request() {
  const GenerateOptions defaults;
  return {.count = defaults.count,
          .max_length = -1,
          .include_prompt = 1,
          .temperature = -1,
          .top_k = -1,
          .top_p = -1,
          .min_p = -1,
          .repetition_penalty = -1,
          .log_probabilities = -1,
          .seed = -1};
}

int64_t paddle_lite_generate(PaddleLiteGenerator* generator, const PaddleLiteRequest* requests,
                             size_t request_count, const PaddleLiteSample** samples) {
  return Guarded([&] {
    PaddleLiteGenerator& self = *NotNull(generator, "a generator");
    std::vector<GenerateOptions> options;
    for (const PaddleLiteRequest& request :
         ArrayOf<PaddleLiteRequest>(requests, request_count, "requests"))
      options.push_back(OptionsOf(request));
    std::vector<FinishedRequest> finished;
    for (Generation& generation : self.generator.GenerateAll(options))
      finished.push_back({std::ssize(finished), std::move(generation)});
    return GiveSamples(self, std::move(finished), samples);
  });
}

int64_t paddle_lite_submit(PaddleLiteGenerator* generator, const PaddleLiteRequest* request) {
  return Guarded([&] {
    return NotNull(generator, "a generator")
        ->generator.Submit(OptionsOf(*NotNull(request, "a request")));
  });
}

int64_t paddle_lite_step(PaddleLiteGenerator* generator, const PaddleLiteSample** samples) {
  return Guarded([&] {
    PaddleLiteGenerator& self = *NotNull(generator, "a generator");
    return GiveSamples(self, self.generator.Step(), samples);
  });
}

int paddle_lite_cancel(PaddleLiteGenerator* generator, int64_t request) {
  return Guarded(
      [&] { return NotNull(generator, "a generator")->generator.Cancel(request) ? 1 : 0; });
}

int64_t paddle_lite_pending(const PaddleLiteGenerator* generator) {
  return Guarded([&] { return NotNull(generator, "a generator")->generator.pending(); });
}

const char* paddle_lite_token_text(PaddleLiteGenerator* generator, int32_t id) {
  return Guarded([&] {
    PaddleLiteGenerator& self = *NotNull(generator, "a generator");
    self.token_text = self.generator.TokenText(id);
    return self.token_text.c_str();
  });
}

}  // extern "C"
}  // namespace paddle_lite::c_api
