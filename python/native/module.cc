#include "python/native/bindings.h"

namespace paddle_lite::python {

std::vector<Input> ViewAsInputs(const std::vector<NamedColumn>& columns) {
  const auto view = [](const auto& all) { return Values(std::span(all.data(), all.size())); };
  std::vector<Input> inputs;
  inputs.reserve(columns.size());
  for (const auto& [name, values, rows] : columns)
    inputs.push_back({name, std::visit(view, values), {}, rows});
  return inputs;
}

void BindModel(nb::module_& module) {
  nb::enum_<Precision>(module, "Precision")
      .value("f32", Precision::kFloat32)
      .value("f16", Precision::kFloat16)
      .value("bf16", Precision::kBFloat16)
      .value("int8", Precision::kInt8)
      .value("int4", Precision::kInt4)
      .value("as_loaded", Precision::kAsLoaded);

  nb::class_<Model>(module, "Model")
      .def("save", &Model::Save, WithoutGil())
      .def("embedding_layer", &Model::EmbeddingLayer)
      .def("with_prompt", &Model::WithPrompt)
      .def("prompts",
           [](const Model& model) {
             return std::pair(model.Prompts().query, model.Prompts().document);
           })
      .def("search_layers", [](const Model& model, const std::vector<std::string>& layers) {
        const auto [query, candidate] = model.SearchLayers(layers);
        return std::pair(query, candidate);
      });
}

}  // namespace paddle_lite::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  // A daemon thread or a traceback may still hold a model when the interpreter ends.
  nanobind::set_leak_warnings(false);
  const nanobind::exception<paddle_lite::Error> error(module, "Error", PyExc_ValueError);
  error.attr("__module__") = "paddle_lite";
  paddle_lite::python::BindModel(module);
  paddle_lite::python::BindPrediction(module);
  paddle_lite::python::BindSearch(module);
  paddle_lite::python::BindGeneration(module);
  paddle_lite::python::BindRequests(module);
}
