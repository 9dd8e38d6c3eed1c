#include "python/native/bindings.h"

namespace paddle_lite::python {

void BindSearch(nb::module_& module) {
  nb::class_<Index>(module, "Index")
      .def_static(
          "of_items",
          [](const Model& model, const std::vector<std::string>& layers) {
            return Index(model, {layers});
          },
          WithoutGil())
      .def_static(
          "of_vectors",
          [](const Model& model, const std::vector<std::string>& layers,
             const std::pair<std::string, std::string>& prompts, const FlatArray<float>& vectors) {
            return Index::OfVectors(
                model, {vectors.data(), vectors.data() + vectors.size()},
                {.layers = layers, .prompts = SearchPrompts{prompts.first, prompts.second}});
          },
          WithoutGil())
      .def_static("load", &Index::Load, WithoutGil())
      .def("approximate", &Index::Approximate, WithoutGil())
      .def("plus", &Index::Plus, WithoutGil())
      .def("named", &Index::Named, WithoutGil())
      .def(
          "with_texts_of",
          [](const Index& index, const std::vector<NamedColumn>& columns) {
            return index.WithTextsOf(ViewAsInputs(columns));
          },
          WithoutGil())
      .def("save", &Index::Save, WithoutGil())
      .def("size", &Index::size)
      .def("is_large", [](const Index& index) { return index.size() >= Index::kLargeSize; })
      .def("prompts",
           [](const Index& index) {
             return std::pair(index.prompts().query, index.prompts().document);
           })
      .def("layers", [](const Index& index) {
        return std::pair(index.layers().query, index.layers().candidate);
      });

  nb::class_<Searcher>(module, "Searcher")
      .def(nb::init<const Index&, int>(), WithoutGil())
      .def(
          "search",
          [](Searcher& searcher, const std::vector<NamedColumn>& queries, int k,
             const std::vector<std::string>& exclude, bool exact, int ef) {
            std::vector<std::tuple<int64_t, float, std::string_view>> matches;
            for (const Match& match :
                 searcher.Search(ViewAsInputs(queries), {k, exclude, exact, ef}))
              matches.emplace_back(match.index, match.score, match.name);
            return matches;
          },
          WithoutGil());
}

}  // namespace paddle_lite::python
