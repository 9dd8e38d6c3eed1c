#pragma once

#include <map>
#include <optional>
#include <vector>

#include "paddle_lite/text/grammar/schema_keywords.h"
#include "paddle_lite/text/grammar/shape.h"

namespace paddle_lite::grammar {

// Turns a document's schemas into shapes, following their references and combinations. A schema is
// read only when it is needed, so a definition that nothing refers to is never refused.
class SchemaReader {
 public:
  SchemaReader(const SchemaDocument& document, bool refuses_misspellings, Budget& budget)
      : document_(document),
        refuses_misspellings_(refuses_misspellings),
        budget_(budget),
        keywords_(document, budget) {}

  Term TermOf(const SchemaNode& schema) const { return keywords_.TermOf(schema); }
  // The result is valid as long as this is.
  const Shapes& ShapesOf(const Term& term);
  Shapes ShapesOf(const Terms& terms);

 private:
  Shapes ReadSchema(const SchemaNode& schema);
  Shapes ReadValues(const std::vector<const SchemaNode*>& values);
  // These give nothing for a keyword of another kind.
  std::optional<Shapes> ReadCombination(const SchemaNode& keyword);
  std::optional<Shapes> ReadCondition(const SchemaNode& keyword);
  Shapes ReadAlternatives(const SchemaNode& keyword);
  Shapes ReadDependencies(const SchemaNode& keyword);

  const SchemaDocument& document_;
  bool refuses_misspellings_;
  Budget& budget_;
  KeywordReader keywords_;
  std::map<Term, std::optional<Shapes>> shapes_;  // Nothing while the term is being read.
  int depth_ = 0;
};

}  // namespace paddle_lite::grammar
