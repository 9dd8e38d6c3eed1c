#include "python/native/bindings.h"

namespace paddle_lite::python {

void BindGeneration(nb::module_& module) {
  nb::class_<GenerateOptions>(module, "GenerateOptions")
      .def(nb::init())
      .def_rw("prompt", &GenerateOptions::prompt)
      .def_rw("max_length", &GenerateOptions::max_length)
      .def_rw("temperature", &GenerateOptions::temperature)
      .def_rw("top_k", &GenerateOptions::top_k)
      .def_rw("top_p", &GenerateOptions::top_p)
      .def_rw("min_p", &GenerateOptions::min_p)
      .def_rw("repetition_penalty", &GenerateOptions::repetition_penalty)
      .def_rw("stop", &GenerateOptions::stop)
      .def_rw("seed", &GenerateOptions::seed)
      .def_rw("chat", &GenerateOptions::chat)
      .def_rw("system", &GenerateOptions::system)
      .def_rw("include_prompt", &GenerateOptions::include_prompt)
      .def_rw("cache_key", &GenerateOptions::cache_key)
      .def_rw("client", &GenerateOptions::client)
      .def("set_messages", [](GenerateOptions& options, std::string_view json) {
        options.messages = ParseMessages(json);
      });

  nb::class_<Generator>(module, "Generator")
      .def(
          "__init__",
          [](Generator* self, const Model& model, int threads) {
            new (self) Generator(model, {.threads = threads});
          },
          WithoutGil())
      .def(
          "submit",
          [](Generator& generator, GenerateOptions options,
             std::function<void(std::optional<std::string_view>)> on_piece) {
            options.on_text = [on_piece = std::move(on_piece)](int, std::string_view piece,
                                                               bool ends) {
              if (!piece.empty()) on_piece(piece);
              if (ends) on_piece(std::nullopt);
              return true;
            };
            return generator.Submit(options);
          },
          WithoutGil())
      .def(
          "step", [](Generator& generator) { generator.Step(); }, WithoutGil())
      .def("pending", &Generator::pending)
      .def("cancel", &Generator::Cancel, WithoutGil());
}

}  // namespace paddle_lite::python
