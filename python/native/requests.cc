#include <chrono>
#include <exception>

#include "python/native/bindings.h"

namespace paddle_lite::python {
namespace {

using Metrics = std::map<std::string, double>;

// Runs Python's signal handlers during a request, and keeps what they raise, as Ctrl-C's does.
class SignalWatch {
 public:
  bool HasRaised() {
    // Taking the GIL at every step could make each wait for another thread.
    const auto now = std::chrono::steady_clock::now();
    if (!raised_ && now >= next_check_) {
      next_check_ = now + std::chrono::milliseconds(100);
      const nb::gil_scoped_acquire gil;
      if (PyErr_CheckSignals() != 0) raised_ = std::make_exception_ptr(nb::python_error());
    }
    return raised_ != nullptr;
  }

  void Rethrow() {
    if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
  }

 private:
  std::chrono::steady_clock::time_point next_check_;
  std::exception_ptr raised_;
};

void Warn(const std::string& notice) {
  const nb::gil_scoped_acquire gil;
  // This fails if the program has made warnings errors.
  if (PyErr_WarnEx(PyExc_UserWarning, notice.c_str(), /*stack_level=*/2) != 0)
    throw nb::python_error();
}

// A session whose notices are warnings, and whose requests Ctrl-C stops.
class PythonSession {
 public:
  PythonSession(const std::optional<Model>& model, decltype(Host::fetch_model) fetch_model,
                const std::function<void(int, const Metrics&)>& on_pass,
                std::vector<NamedColumn> train_samples, std::vector<NamedColumn> test_samples)
      : train_samples_(std::move(train_samples)), test_samples_(std::move(test_samples)) {
    Host host{.fetch_model = std::move(fetch_model), .on_notice = Warn};
    host.on_row_bytes = [this](int64_t /*bytes*/) {
      if (signals_.HasRaised()) signals_.Rethrow();
    };
    host.stop_cause = [this] { return signals_.HasRaised() ? "a signal" : ""; };
    host.on_pass = [on_pass](const TrainProgress& progress,
                             const std::optional<Evaluation>& measured) {
      Metrics metrics{{"train_loss", progress.loss}};
      if (measured) {
        metrics.insert(measured->metrics.begin(), measured->metrics.end());
        metrics["loss"] = measured->loss;
      }
      on_pass(progress.pass, metrics);
    };
    host.train_samples = ViewAsInputs(train_samples_);
    host.test_samples = ViewAsInputs(test_samples_);
    session_ = model ? Session(*model, std::move(host)) : Session(std::move(host));
  }
  PythonSession(const PythonSession&) = delete;
  PythonSession& operator=(const PythonSession&) = delete;

  std::string Run(const Request& request) {
    try {
      std::string answer = session_.Run(request).json;
      signals_.Rethrow();
      return answer;
    } catch (const Error&) {
      signals_.Rethrow();  // A run that was stopped fails, once it has written its checkpoint.
      throw;
    }
  }

  bool IsRowByRow(const Request& request) { return session_.Start(request).has_value(); }
  std::optional<Model> model() const { return session_.model(); }

 private:
  std::vector<NamedColumn> train_samples_;
  std::vector<NamedColumn> test_samples_;
  SignalWatch signals_;
  Session session_;
};

}  // namespace

void BindRequests(nb::module_& module) {
  module.def("commands", Commands);
  nb::class_<OptionInfo>(module, "OptionInfo")
      .def_ro("type", &OptionInfo::type)
      .def_ro("is_local", &OptionInfo::is_local);
  module.def("options_of", [](const std::string& command) {
    std::map<std::string, OptionInfo> options;
    for (const OptionInfo& option : DescribeCommand(command, /*with_help=*/false).options)
      options[option.name] = option;
    return options;
  });
  nb::class_<Request>(module, "Request")
      .def(nb::init<std::string>())
      .def("set", [](Request& request, std::string_view option,
                     std::string_view json) { request.Set(option, json); })
      .def("set_rows",
           [](Request& request, std::string_view option, std::vector<std::string> rows) {
             request.SetRows(option, std::move(rows));
           });
  nb::class_<PythonSession>(module, "Session")
      .def(nb::init<const std::optional<Model>&, decltype(Host::fetch_model),
                    const std::function<void(int, const Metrics&)>&, std::vector<NamedColumn>,
                    std::vector<NamedColumn>>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg())
      .def("run", &PythonSession::Run, WithoutGil())
      .def("is_row_by_row", &PythonSession::IsRowByRow, WithoutGil())
      .def("model", &PythonSession::model);
}

}  // namespace paddle_lite::python
