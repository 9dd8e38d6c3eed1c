#include <chrono>

#include "python/native/bindings.h"

namespace paddle_lite::python {
namespace {

using Metrics = std::map<std::string, double>;
// Files, as a comma-separated list, or columns in memory.
using Data = std::variant<std::string, std::vector<NamedColumn>>;

Metrics ToMetrics(const Evaluation& evaluation) {
  Metrics metrics(evaluation.metrics.begin(), evaluation.metrics.end());
  metrics["loss"] = evaluation.loss;
  return metrics;
}

void ChooseData(const Data& data, std::string& files, std::vector<Input>& samples) {
  if (const auto* columns = std::get_if<std::vector<NamedColumn>>(&data)) {
    samples = ViewAsInputs(*columns);
  } else {
    files = std::get<std::string>(data);
  }
}

// Runs Python's signal handlers during training, and keeps what they raise, as Ctrl-C's does.
class SignalWatch {
 public:
  bool ShouldStop() {
    // Taking the GIL at every step could make each wait for another thread.
    const auto now = std::chrono::steady_clock::now();
    if (!raised_ && now >= next_check_) {
      next_check_ = now + std::chrono::milliseconds(100);
      const nb::gil_scoped_acquire gil;
      if (PyErr_CheckSignals() != 0) raised_ = std::make_exception_ptr(nb::python_error());
    }
    return raised_ != nullptr;
  }

  void Rethrow() const {
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  std::chrono::steady_clock::time_point next_check_;
  std::exception_ptr raised_;
};

std::pair<Model, Metrics> TrainUntilSignal(const Config& config, TrainOptions options,
                                           const Data& train_data, const Data& test_data,
                                           const std::function<void(int, const Metrics&)>& on_pass,
                                           int threads, uint64_t seed) {
  ChooseData(train_data, options.train_data, options.train_samples);
  ChooseData(test_data, options.test_data, options.test_samples);
  SignalWatch signals;
  options.should_stop = [&] { return signals.ShouldStop(); };
  options.on_pass = [&](const TrainProgress& progress, const std::optional<Evaluation>& measured) {
    Metrics metrics = measured ? ToMetrics(*measured) : Metrics();
    metrics["train_loss"] = progress.loss;
    on_pass(progress.pass, metrics);
  };
  const TrainResult result = Train(config, options, MakeRunOptions(threads, seed));
  signals.Rethrow();
  Metrics metrics = ToMetrics(result.evaluation);
  for (const auto& [column, evaluation] : result.unseen) {
    const std::string prefix = std::string("unseen/").append(column).append("/");
    for (const auto& [name, value] : ToMetrics(evaluation)) metrics[prefix + name] = value;
  }
  if (result.threshold) metrics["threshold"] = *result.threshold;
  return {result.model, metrics};
}

}  // namespace

void BindTraining(nb::module_& module) {
  using FetchModel = decltype(ConfigOptions::fetch_model);
  nb::class_<Config>(module, "Config")
      .def_static(
          "load",
          [](const std::filesystem::path& path, const std::string& pretrained,
             const FetchModel& fetch) { return Config::Load(path, {pretrained, fetch}); },
          WithoutGil())
      .def_static(
          "parse",
          [](const std::string& text, const std::string& pretrained, const FetchModel& fetch) {
            return Config::Parse(text, "config", {pretrained, fetch});
          },
          WithoutGil());

  nb::class_<TrainOptions>(module, "TrainOptions")
      .def(nb::init())
      .def_rw("num_passes", &TrainOptions::num_passes)
      .def_rw("batch_size", &TrainOptions::batch_size)
      .def_rw("start_from", &TrainOptions::start_from)
      .def_rw("save_dir", &TrainOptions::save_dir)
      .def_rw("group", &TrainOptions::group)
      .def_rw("resume", &TrainOptions::resume)
      .def_rw("overwrite", &TrainOptions::overwrite);

  module.def("train", TrainUntilSignal, WithoutGil());
}

}  // namespace paddle_lite::python
