#include <algorithm>

#include "python/native/bindings.h"

namespace paddle_lite::python {
namespace {

// A copy, since the predictor reuses its memory.
template <typename Number>
nb::object CopyToNumpy(std::span<const Number> values) {
  return nb::cast(
      nb::ndarray<nb::numpy, Number>(const_cast<Number*>(values.data()), {values.size()}),
      nb::rv_policy::copy);
}

nb::object CopyValues(const Output& output) {
  if (!output.doubles.empty()) return CopyToNumpy(output.doubles);
  return output.ids.empty() ? CopyToNumpy(output.floats) : CopyToNumpy(output.ids);
}

// The arguments of the class Output in _outputs.py.
nb::dict Describe(const Output& output) {
  std::vector<std::string_view> labels;
  std::vector<float> probabilities;
  for (const Label& label : output.labels) {
    labels.push_back(label.name);
    probabilities.push_back(label.probability);
  }
  nb::dict fields;
  fields["name"] = output.name;
  fields["shape"] = std::vector(output.shape.begin(), output.shape.end());
  fields["is_sequence"] = output.is_sequence;
  fields["levels"] = std::vector(output.levels.begin(), output.levels.end());
  fields["values"] = CopyValues(output);
  fields["offsets"] = std::vector(output.offsets.begin(), output.offsets.end());
  fields["labels"] = labels;
  fields["probabilities"] = probabilities;
  return fields;
}

}  // namespace

void BindPrediction(nb::module_& module) {
  nb::class_<Predictor>(module, "Predictor")
      .def(
          "__init__",
          [](Predictor* self, const Model& model, const std::vector<std::string>& layers, int k,
             int threads, std::optional<bool> truncate) {
            new (self) Predictor(
                model, {.layers = layers, .k = k, .threads = threads, .truncate = truncate});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def("columns",
           [](const Predictor& predictor) {
             std::vector<std::string> names;
             for (const InputColumn& column : predictor.columns()) names.push_back(column.name);
             return names;
           })
      .def("predict",
           [](Predictor& predictor, const std::vector<NamedColumn>& columns) {
             {
               const nb::gil_scoped_release others_may_run;
               predictor.Predict(ViewAsInputs(columns));
             }
             nb::list outputs;
             for (const Output& output : predictor.outputs()) outputs.append(Describe(output));
             return outputs;
           })
      .def("reads_images",
           [](const Predictor& predictor) {
             return std::ranges::any_of(predictor.columns(), &InputColumn::is_image);
           })
      .def("cuts_texts", &Predictor::cuts_texts)
      .def("truncated",
           [](const Predictor& predictor) {
             const std::span<const int64_t> samples = predictor.outputs()[0].truncated;
             return std::vector(samples.begin(), samples.end());
           })
      // Such an output's answer is more than its arrays, so Python takes its JSON.
      .def("has_structure",
           [](const Predictor& predictor) { return predictor.outputs()[0].is_tagged; })
      .def(
          "predict_json",
          [](Predictor& predictor, const std::vector<NamedColumn>& columns) {
            std::vector<std::string> lines(predictor.Predict(ViewAsInputs(columns)).samples);
            for (int64_t i = 0; i < std::ssize(lines); ++i) lines[i] = predictor.JsonOf(i);
            return lines;
          },
          WithoutGil());
}

}  // namespace paddle_lite::python
