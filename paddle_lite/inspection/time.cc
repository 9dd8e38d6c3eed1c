#include <algorithm>
#include <array>
#include <cmath>

#include "math/philox.h"
#include "paddle_lite/generation/token_chooser.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/model/weight_loading.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/training/memory_estimate.h"
#include "paddle_lite/training/ranks/divided_tables.h"
#include "paddle_lite/training/step_runner.h"
#include "paddle_lite/training/stopwatch.h"
#include "paddle_lite/training/training_data.h"

namespace paddle_lite {
namespace {

constexpr int64_t kTimedBatches = 64;
constexpr int kTimedRuns = 9;
constexpr int64_t kMaxTimedValues = int64_t{1} << 25;  // For each batch; all 64 then take 8 GiB.

using TimedStep = std::function<void(const Batch&, const Executor::Observer&)>;

std::vector<Batch> MakeTimedBatches(const ModelState& state, int batch_size, int sequence_length) {
  for (const int input : state.graph.inputs()) {
    const Node& node = state.graph.node(input);
    const int64_t rows =
        int64_t{batch_size} * (node.type().sequence ? std::max(sequence_length, 1) : 1);
    Require(rows <= kMaxTimedValues / node.type().width(),
            "{}: a timed batch may have at most {} values; lower batch_size or sequence_length",
            node.place, kMaxTimedValues);
  }
  const std::vector<int> lengths(batch_size, sequence_length);
  std::vector<Batch> batches;
  batches.reserve(kTimedBatches);
  for (int64_t i = 0; i < kTimedBatches; ++i) {
    batches.push_back(RandomBatch(state.graph, lengths, state.options.seed * kTimedBatches + i));
  }
  return batches;
}

class StepTimer {
 public:
  StepTimer(const ModelState& state, const Ranks& ranks, std::vector<Batch> batches, TimedStep step)
      : state_(state), ranks_(ranks), batches_(std::move(batches)), step_(std::move(step)) {}

  // The median time of a step over nine runs, which take about `seconds` together. Steps that
  // are too long for that get three runs or, if each is longer than `seconds`, one.
  double MedianSeconds(double seconds) {
    if (const double first = MeanSeconds(1); first > seconds / kTimedRuns) {
      if (first > seconds) return MeanSeconds(1);
      std::array runs = {MeanSeconds(1), MeanSeconds(1), MeanSeconds(1)};
      std::ranges::sort(runs);
      if (runs[1] > seconds / kTimedRuns) return runs[1];
    }
    MeanSeconds(2);
    const Stopwatch warm_up;  // Warming up fills the caches, and estimates a step's time.
    double estimate = 0;
    for (int64_t count = 1; estimate == 0 || ranks_.Any(warm_up.seconds() < seconds / 20);
         count *= 2) {
      estimate = MeanSeconds(count);
    }
    std::array<double, kTimedRuns> runs{};
    steps_in_run_ = std::max<int64_t>(1, std::llround(seconds / runs.size() / estimate));
    for (double& run : runs) run = MeanSeconds(steps_in_run_);
    std::ranges::sort(runs);
    return runs[runs.size() / 2];
  }

  // The bytes that this rank sends in a step, as a mean over all the batches.
  int64_t BytesSent() {
    const Communicator* communicator = ranks_.communicator();
    if (communicator == nullptr) return 0;
    const int64_t before = communicator->bytes_sent();
    for (const Batch& batch : batches_) step_(batch, {});
    return (communicator->bytes_sent() - before) / std::ssize(batches_);
  }

  // Each layer's fraction of a step. This is measured in a separate run, because it synchronises
  // with the device after each layer.
  std::vector<std::pair<std::string, double>> Shares() {
    const auto& layers = state_.graph.config().proto().model().layer();
    std::vector<std::pair<std::string, double>> shares = {{"(input)", 0}};
    for (const LayerConfig& layer : layers) shares.emplace_back(layer.name(), 0);
    shares.emplace_back("(update)", 0);

    const Stopwatch clock;
    double charged = 0;
    const auto charge = [&](size_t part) {
      state_.backend->Wait();
      const double now = clock.seconds();
      shares[part].second += now - std::exchange(charged, now);
    };
    const Executor::Observer observer = [&](int node) {
      if (node == StepRunner::kUpdated) return charge(shares.size() - 1);
      charge(node == Executor::kFed ? 0 : 1 + state_.graph.node(node).config_index);
    };
    for (int64_t i = 0; i < steps_in_run_; ++i) step_(NextBatch(), observer);
    std::erase_if(shares, [](const auto& share) { return share.second == 0; });
    for (auto& [name, share] : shares) share /= charged;
    return shares;
  }

 private:
  const Batch& NextBatch() { return batches_[next_++ % batches_.size()]; }

  double MeanSeconds(int64_t count) {
    const Executor::Observer none;
    const Stopwatch clock;
    for (int64_t i = 0; i < count; ++i) step_(NextBatch(), none);
    state_.backend->Wait();
    // All ranks use the mean of their times, so that they choose the same numbers of steps.
    return ranks_.Sum(clock.seconds()) / static_cast<double>(count * ranks_.count());
  }

  const ModelState& state_;
  Ranks ranks_;
  std::vector<Batch> batches_;
  TimedStep step_;
  size_t next_ = 0;
  int64_t steps_in_run_ = 1;
};

// Gives the weights their formats as training or serving would.
void LoadTimedWeights(const ModelState* model, bool trains, ModelState& state) {
  const Graph& graph = state.graph;
  if (model != nullptr && !trains) {
    state.weights = model->weights;
    return;
  }
  const ModelFile file =
      model == nullptr ? ModelFile::PublishedIn(graph.config())
                       : ModelFile::Of(model->graph, model->weights, *MakeBackend(model->options));
  PackFrozenWeights(file, state.network(), state.weights);
  LoadWeights(file, state.network(), state.weights, /*strict=*/false);
}

// The work of the modes prefill and generate. No prefix is ever reused.
class TimedGeneration {
 public:
  TimedGeneration(const Network& network, int length)
      : scheduler_(network, /*reuses_prefixes=*/false),
        chooser_(network.graph, scheduler_.decoder()),
        feed_column_(network.graph.node(scheduler_.decoder().loop().feed).column),
        length_(length) {
    Require(length > 0, "sequence_length should be above 0, got {}", length);
  }

  // Reads each sample's tokens, and computes the logits after the last.
  void Prefill(const Batch& batch, const Executor::Observer& observer) {
    const int64_t context = scheduler_.decoder().loop().context;
    Require(context == 0 || length_ <= context,
            "sequence_length should be at most {}, the model's context, got {}", context, length_);
    Start(batch, length_);
    for (int64_t left = batch.samples; left > 0;) {
      for (const Scheduler::Prediction& prediction : scheduler_.Step(observer)) {
        scheduler_.Remove(*prediction.sequence);
        --left;
      }
    }
  }

  // Draws `length` tokens after each sample's first, and does not stop at an end token.
  void Generate(const Batch& batch, const Executor::Observer& observer) {
    Start(batch, 1);
    for (int64_t left = batch.samples * length_; left > 0;) {
      for (const Scheduler::Prediction& prediction : scheduler_.Step(observer)) {
        std::vector<int32_t>& ids = prediction.sequence->ids;
        ids.push_back(chooser_.Draw(prediction, chooser_.defaults(), Draw64(0, draws_++, 0),
                                    std::span(ids).subspan(1)));
        --left;
      }
      if (observer) observer(scheduler_.decoder().loop().from);
    }
    for (TokenSequence& sequence : sequences_) scheduler_.Remove(sequence);
  }

 private:
  void Start(const Batch& batch, int prompt_length) {
    const Column& tokens = batch.columns[feed_column_];
    sequences_.resize(batch.samples);
    for (int64_t i = 0; i < batch.samples; ++i) {
      const auto first = tokens.ids.begin() + tokens.offsets[i];
      sequences_[i].ids.assign(first, first + prompt_length);
      scheduler_.Add(sequences_[i]);
    }
  }

  Scheduler scheduler_;
  TokenChooser chooser_;
  int feed_column_;
  int length_;
  std::vector<TokenSequence> sequences_;
  int64_t draws_ = 0;
};

}  // namespace

Timing TimeNetwork(const ConfigFile& config, const ModelState* model,
                   const schema::TimeRequest& options, const Ranks& ranks,
                   const RunOptions& given) {
  const bool trains = options.mode() == schema::TimeRequest::TRAIN;
  const RunOptions run = ranks.WithLocalDefaults(given);
  Require(ranks.count() == 1 || trains,
          "ranks share only training; to time another mode, run a single process");
  const Graph graph(
      config, model != nullptr ? model->graph.encoders() : FitEncodersIfPossible(config, {}, run));
  const int batch_size = BatchSize(config, options.batch_size());
  const TableSlices slices = ChooseTablesToDivide(graph, ranks);
  if (!run.use_gpu) {
    trains ? RequireMemoryToTrain(graph, DivideRoundingUp(batch_size, ranks.count()), ranks.count(),
                                  slices)
           : RequireMemoryToRun(graph, {graph.outputs()}, batch_size);
  }
  ModelState state(config, run, graph.encoders(), slices);
  std::optional<DividedTables> tables;
  if (!slices.empty()) tables.emplace(state.weights, *state.backend, *ranks.communicator());
  LoadTimedWeights(model, trains, state);
  const auto measure = [&](TimedStep step) {
    StepTimer timer(state, ranks, MakeTimedBatches(state, batch_size, options.sequence_length()),
                    std::move(step));
    const double seconds = timer.MedianSeconds(options.seconds());
    return Timing{1e3 * seconds, batch_size, ThreadCount(run), timer.Shares(), timer.BytesSent()};
  };

  if (trains) {
    StepRunner step_runner(state.network(), ranks);
    const double rate = ReadOptimizer(config).learning_rate;
    Timing timing = measure([&](const Batch& batch, const Executor::Observer& observer) {
      step_runner.Step(batch, rate, observer);
    });
    Require(!step_runner.FirstNonFiniteBatch(),
            "the loss on random batches is not finite, which stops the updates that should be "
            "timed; try a lower learning_rate");
    return timing;
  }
  // A served model packs its weights once, so the timed one does too.
  if (!run.use_gpu) state.backend = MakeBackend(run, state.PackedWeights());
  const bool prefills = options.mode() == schema::TimeRequest::PREFILL;
  if (prefills || options.mode() == schema::TimeRequest::GENERATE) {
    TimedGeneration generation(state.network(), options.sequence_length());
    Timing timing = measure([&](const Batch& batch, const Executor::Observer& observer) {
      prefills ? generation.Prefill(batch, observer) : generation.Generate(batch, observer);
    });
    if (!prefills) timing.step_ms /= options.sequence_length();
    return timing;
  }
  BatchRunner runner(state.network(), {state.graph.outputs()}, ThreadCount(run));
  int64_t step = 0;
  return measure([&](const Batch& batch, const Executor::Observer& observer) {
    runner.Run(batch, step++, observer);
  });
}

}  // namespace paddle_lite
