// Classifying with no training, by the names or the descriptions of the classes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/tasks/task.h"

namespace paddle_lite {

struct DescribedClasses {
  DescribedClasses() = default;
  // The arguments are a PredictRequest's `labels` and `label_template`, or that option's default.
  DescribedClasses(const std::vector<std::string>& labels, std::string_view label_template);

  std::vector<std::string> names;
  std::vector<std::string> texts;  // What each class is compared as.
};

// The embedder with a last layer that compares each text with the classes' embeddings.
SharedModel WithClassEmbeddings(const SharedModel& embedder, const DescribedClasses& classes,
                                const ColumnRef& label_column = {"label"});

// Whether it is a model of natural language inference: it reads a premise and a hypothesis, and one
// of its classes is entailment.
bool IsEntailmentModel(const Graph& graph);
// Ranks the classes by how strongly a text entails each, as transformers' pipeline does.
std::unique_ptr<OutputDecoder> MakeEntailmentDecoder(const ModelState& model,
                                                     DescribedClasses classes, int k);

// The column of the test files that has one class for each row, if there is one.
std::optional<ColumnRef> FindColumnOfClasses(const TestFit& fit);
// An embedder as a classifier into the classes of that column. Null if the model is no embedder, or
// if there is no such column.
SharedModel AsZeroShotClassifier(const TestFit& fit);

}  // namespace paddle_lite
