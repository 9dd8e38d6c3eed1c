#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "paddle_lite/text/grammar/schema_reader.h"

namespace paddle_lite::grammar {

// Rewrites shapes so that they exclude nothing. `oneOf`, `not` and `if` all come down to this. Most
// exclusions are shown to be needless, as when a discriminator tells a oneOf's branches apart.
class ShapeResolver {
 public:
  ShapeResolver(SchemaReader& reader, bool closes_objects, Budget& budget)
      : reader_(reader), closes_objects_(closes_objects), budget_(budget) {}

  // Shapes for the values of these types that meet the terms.
  Shapes Resolve(const Terms& terms, uint8_t types);
  // For terms that no such value meets: a pointer and the cause, or nothing if none is found.
  std::string ExplainImpossible(const Terms& terms, uint8_t types, int depth);

 private:
  void Close(ObjectShape& object) const;
  // Adds shapes for the values that fit `shape` but not `other`.
  void Subtract(const Shape& shape, const Shape& other, const SchemaNode& keyword, Shapes& rest);

  // These may miss that nothing fits, but never claim it wrongly. They look `depth` levels of items
  // and properties down.
  uint8_t PossibleTypes(const Shape& shape, int depth);
  bool IsImpossible(const Terms& terms, int depth);
  bool IsImpossible(const StringShape& string);
  bool IsImpossible(const ArrayShape& array, int depth);
  bool IsImpossible(const ObjectShape& object, int depth);

  SchemaReader& reader_;
  bool closes_objects_;
  Budget& budget_;
  std::map<std::pair<Terms, int>, bool> impossible_;
};

}  // namespace paddle_lite::grammar
