#pragma once

#include <optional>
#include <span>

#include "paddle_lite/search/towers.h"
#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

// What goes in front of the texts of a search, and how their vectors are compared.
struct Comparison {
  bool operator==(const Comparison&) const = default;
  bool is_by_distance() const { return measure != PublishedSearch::DOT_PRODUCT; }

  SearchPrompts prompts;
  PublishedSearch::Measure measure = PublishedSearch::DOT_PRODUCT;
};

// A published model's distance applies only to its `embedding`.
Comparison ChooseComparison(const Graph& graph, Towers towers,
                            const std::optional<SearchPrompts>& prompts);

// Sets each score to the negated distance between the query and a row of `candidates`.
void ScoreByDistance(PublishedSearch::Measure measure, std::span<const float> query,
                     std::span<const float> candidates, std::span<float> scores);

}  // namespace paddle_lite
