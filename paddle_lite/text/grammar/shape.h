// A schema is reduced to a list of shapes, and a value must fit one of them. A shape says what it
// asks of each type. What it asks of items and properties stays unread, as terms, so that schemas
// can be recursive.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/text/grammar/char_dfa.h"
#include "paddle_lite/text/grammar/number_production.h"
#include "paddle_lite/text/grammar/schema_document.h"

namespace paddle_lite::grammar {

// One demand on a value. By default, any value meets it.
struct Term {
  static Term Nothing();
  bool IsAnything() const { return node == nullptr; }
  bool IsNothing() const { return *this == Nothing(); }
  // `keyword` is refused if the opposite cannot be enforced.
  Term Negated(const SchemaNode& keyword) const;

  const SchemaNode* node = nullptr;
  bool is_constant = false;  // Whether the node is the value itself, and not a schema for it.
  const SchemaNode* negated_by = nullptr;

  auto operator<=>(const Term&) const = default;
};

// A value must meet them all.
using Terms = std::vector<Term>;

// Leaves out what adds nothing.
void AddTerm(const Term& term, Terms& terms);

enum JsonType : uint8_t {
  kNullType = 1,
  kTrueType = 2,
  kFalseType = 4,
  kNumberType = 8,
  kStringType = 16,
  kArrayType = 32,
  kObjectType = 64,
  kAllTypes = 127
};

// Bounds on a length or a count.
struct CountRange {
  bool IsEmpty() const { return min > max; }
  void Intersect(const CountRange& other);

  uint32_t min = 0;
  uint32_t max = kUnbounded;
};

// Sorted values, one of which a value must be. It is null if any will do.
template <typename Value>
using ValueList = std::shared_ptr<const std::vector<Value>>;

struct NumberShape {
  NumberRange range;
  ValueList<Decimal> values;
};

struct StringShape {
  // This ignores `values`.
  bool Allows(std::string_view text, Budget& budget) const;
  // All that fit the patterns and the values, whatever their lengths.
  SharedDfa Texts(Budget& budget) const;

  CountRange length;
  std::vector<SharedDfa> patterns;
  bool has_format = false;  // Whether one of the patterns is a format's.
  ValueList<std::string_view> values;
};

struct ArrayShape {
  struct Contains {
    Term term;
    CountRange count;
    const SchemaNode* keyword;
  };

  const Terms& TermsOf(size_t index) const { return index < prefix.size() ? prefix[index] : rest; }

  CountRange length;
  std::vector<Terms> prefix;
  Terms rest;
  const SchemaNode* unique = nullptr;  // The keyword uniqueItems, if it is true.
  std::vector<Contains> contains;
};

// The properties, patternProperties and additionalProperties of one schema.
struct PropertySet {
  void Add(std::string_view name, const Term& term);
  void AddTermsOf(std::string_view name, Terms& terms, Budget& budget) const;

  std::vector<std::string_view> names;  // In the schema's order.
  std::map<std::string_view, Term> properties;
  std::vector<std::pair<SharedDfa, Term>> patterns;
  std::optional<Term> additional;
  bool lists_properties = false;  // Whether it comes from the keyword `properties`.
};

struct ObjectShape {
  void Add(PropertySet set);
  // Demands the term of a property, if that is present.
  void Add(std::string_view name, const Term& term);
  Terms TermsOf(std::string_view name, Budget& budget) const;
  // Those of the sets and then the required ones, each once.
  std::vector<std::string_view> Names(Budget& budget) const;

  CountRange size;
  std::vector<std::shared_ptr<const PropertySet>> sets;
  std::vector<std::string_view> required;
  Terms names;  // From propertyNames.
  // OpenAPI's discriminators. They are always written, though a valid object may lack them.
  std::vector<std::string_view> tags;
};

struct Shape {
  uint8_t types = kAllTypes;
  NumberShape number = {};
  StringShape string = {};
  ArrayShape array = {};
  ObjectShape object = {};
  Terms excluded = {};  // Negated terms. A ShapeResolver works them into the rest.
};

using Shapes = std::vector<Shape>;

// The properties of `a` come before those of `b`.
Shape Intersect(const Shape& a, const Shape& b, Budget& budget);
Shapes Intersect(const Shapes& a, const Shapes& b, Budget& budget);
// Throws if that makes too many.
void AddShape(Shape shape, Shapes& shapes, Budget& budget);

}  // namespace paddle_lite::grammar
