#include <nanobind/stl/pair.h>

#include <algorithm>

#include "python/native/bindings.h"

namespace paddle_lite::python {
namespace {

bool IsCutUnderConstraint(const SampleDetails& details) {
  return details.is_constrained && (details.finish_reason == FinishReason::kMaxLength ||
                                    details.finish_reason == FinishReason::kFullContext);
}

}  // namespace

void BindGeneration(nb::module_& module) {
  nb::class_<Generator>(module, "Generator")
      .def(
          "__init__",
          [](Generator* self, const Model& model, int threads) {
            new (self) Generator(model, {.threads = threads});
          },
          WithoutGil())
      .def(
          "submit",
          [](Generator& generator, const Request& request, int64_t client,
             const std::function<void(std::string_view)>& on_piece,
             const std::function<void(std::string_view)>& on_reasoning,
             const std::function<void(std::string_view)>& on_error) {
            const auto on_text = [on_piece](int /*sample*/, std::string_view piece, bool /*ends*/) {
              if (!piece.empty()) on_piece(piece);
              return true;
            };
            const auto on_part = [on_reasoning](int /*sample*/, const AnswerPart& part) {
              if (part.kind == AnswerPart::Kind::kReasoning) on_reasoning(part.text);
            };
            // Any other exception, such as that of Ctrl-C, is for the thread that steps.
            const auto on_failure = [on_error](const std::exception_ptr& failure) {
              try {
                std::rethrow_exception(failure);
              } catch (const Error& error) {
                on_error(error.what());
              }
            };
            return generator.Submit(request, {on_text, client, on_failure, on_part});
          },
          WithoutGil())
      .def(
          "step",
          [](Generator& generator) {
            std::map<int64_t, std::pair<std::string, bool>> answers;
            for (const auto& [request, generation] : generator.Step())
              answers[request] = {generator.AnswerOf({&generation, 1}),
                                  std::ranges::any_of(generation.details, IsCutUnderConstraint)};
            return answers;
          },
          WithoutGil())
      .def("pending", &Generator::pending)
      .def("cancel", &Generator::Cancel, WithoutGil());
}

}  // namespace paddle_lite::python
