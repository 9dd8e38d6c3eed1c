#include "paddle_lite/text/grammar/shape_resolver.h"

#include <algorithm>

#include "base/suggestion.h"
#include "paddle_lite/text/grammar/violations.h"

namespace paddle_lite::grammar {

Shapes ShapeResolver::Resolve(const Terms& terms, uint8_t types) {
  Shapes open = reader_.ShapesOf(terms);
  for (Shape& shape : open) {
    ObjectShape& object = shape.object;
    shape.types &= types;
    object.required.insert(object.required.end(), object.tags.begin(), object.tags.end());
    if (!closes_objects_) continue;
    // Whoever lists properties and no type wants an object. Allowing less is always valid.
    const auto lists_properties = [](const auto& set) { return set->lists_properties; };
    if (shape.types == kAllTypes && std::ranges::any_of(object.sets, lists_properties))
      shape.types = kObjectType;
    Close(object);
  }
  std::ranges::reverse(open);
  Shapes resolved;
  while (!open.empty()) {
    Shapes parts = {std::move(open.back())};
    open.pop_back();
    const Terms excluded = std::exchange(parts[0].excluded, {});
    if (!excluded.empty()) parts[0].types = PossibleTypes(parts[0], 1);
    for (const Term& term : excluded) {
      for (const Shape& other : reader_.ShapesOf(Term{term.node, term.is_constant})) {
        for (const Shape& part : std::exchange(parts, {}))
          Subtract(part, other, *term.negated_by, parts);
      }
    }
    for (Shape& part : parts) {
      Shapes& list = part.excluded.empty() ? resolved : open;
      AddShape(std::move(part), list, budget_);
    }
  }
  return resolved;
}

std::string ShapeResolver::ExplainImpossible(const Terms& terms, uint8_t types, int depth) {
  if (terms.empty() || terms[0].IsNothing()) return "";
  const std::string place = terms[0].node->Pointer();
  const Shapes shapes = Resolve(terms, types);
  for (const Shape& shape : shapes) {
    if ((shape.types & kObjectType) == 0 || depth == 0) continue;
    for (const std::string_view name : shape.object.required) {
      const Terms part = shape.object.TermsOf(name, budget_);
      if (!IsImpossible(part, depth)) continue;
      if (!part[0].IsNothing()) return ExplainImpossible(part, kAllTypes, depth - 1);
      for (const auto& set : shape.object.sets) {
        if (set->additional == Term::Nothing() && !set->properties.contains(name))
          return fmt::format(R"({}: "{:.80}" is required, but additionalProperties forbids it{})",
                             place, name, Suggest(name, {set->names.begin(), set->names.end()}));
      }
      return fmt::format(R"({}: "{:.80}" is required, but its schema is false)", place, name);
    }
  }
  const auto is_possible = [&](const Shape& shape) { return PossibleTypes(shape, depth) != 0; };
  if (std::ranges::any_of(shapes, is_possible)) return "";
  return fmt::format("{}: no {} fits all of its keywords", place,
                     types == kObjectType ? "object" : "value");
}

void ShapeResolver::Close(ObjectShape& object) const {
  PropertySet closed;
  closed.additional = Term::Nothing();
  for (const auto& set : object.sets) {
    if (set->additional) return;
    closed.lists_properties |= set->lists_properties;
    for (const auto& [pattern, term] : set->patterns) closed.patterns.emplace_back(pattern, Term{});
  }
  for (const std::string_view name : object.Names(budget_)) closed.Add(name, {});
  const bool has_enough = closed.lists_properties && object.size.min <= closed.names.size();
  if (object.names.empty() && (has_enough || !closed.patterns.empty()))
    object.Add(std::move(closed));
}

void ShapeResolver::Subtract(const Shape& shape, const Shape& other, const SchemaNode& keyword,
                             Shapes& rest) {
  constexpr int kDepth = 3;
  uint8_t overlap = shape.types & other.types;
  if (overlap != 0) {
    Shape both = Intersect(shape, other, budget_);
    both.types = PossibleTypes(both, 1);
    overlap = PossibleTypes(both, kDepth);
  }
  Shape part = shape;
  part.types &= ~overlap;
  AddShape(part, rest, budget_);
  part.types = overlap;
  if (overlap == 0) return;
  Shapes ways = FindViolations(part, other, keyword, budget_);
  // A value also escapes `other` by being something that `other` excludes.
  for (const Term& term : other.excluded) {
    for (const Shape& way : reader_.ShapesOf(Term{term.node, term.is_constant}))
      AddShape(way, ways, budget_);
  }
  for (const Shape& way : ways) {
    Shape both = Intersect(part, way, budget_);
    both.types = PossibleTypes(both, 1);
    AddShape(std::move(both), rest, budget_);
  }
}

uint8_t ShapeResolver::PossibleTypes(const Shape& shape, int depth) {
  uint8_t types = shape.types;
  if ((types & kNumberType) != 0) {
    const auto& [range, values] = shape.number;
    const auto fits = [&](const Decimal& value) {
      budget_.Spend(30 + 30 * shape.number.range.divisors.size());
      return shape.number.range.Contains(value);
    };
    if (range.IsEmpty() || (values && std::ranges::none_of(*values, fits))) types -= kNumberType;
  }
  if ((types & kStringType) != 0 && IsImpossible(shape.string)) types -= kStringType;
  if ((types & kArrayType) != 0 && IsImpossible(shape.array, depth)) types -= kArrayType;
  if ((types & kObjectType) != 0 && IsImpossible(shape.object, depth)) types -= kObjectType;
  return types;
}

bool ShapeResolver::IsImpossible(const Terms& terms, int depth) {
  if (terms.empty()) return false;
  if (terms[0].IsNothing() || depth == 0) return terms[0].IsNothing();
  budget_.Spend(40 + 10 * terms.size());
  if (const auto known = impossible_.find({terms, depth}); known != impossible_.end())
    return known->second;
  const bool is_impossible = std::ranges::all_of(reader_.ShapesOf(terms), [&](const Shape& shape) {
    // This catches a term beside its own negation.
    const auto is_demanded = [&](const Term& term) {
      budget_.Spend(terms.size());
      return std::ranges::count(terms, Term{term.node, term.is_constant}) > 0;
    };
    return std::ranges::any_of(shape.excluded, is_demanded) || PossibleTypes(shape, depth - 1) == 0;
  });
  return impossible_[{terms, depth}] = is_impossible;
}

bool ShapeResolver::IsImpossible(const StringShape& string) {
  if (string.values)
    return std::ranges::none_of(
        *string.values, [&](std::string_view text) { return string.Allows(text, budget_); });
  return string.length.IsEmpty() || string.Texts(budget_)->size() == 0;
}

bool ShapeResolver::IsImpossible(const ArrayShape& array, int depth) {
  for (size_t i = 0; i < array.length.min && i <= array.prefix.size(); ++i) {
    if (IsImpossible(array.TermsOf(i), depth)) return true;
  }
  return array.length.IsEmpty();
}

bool ShapeResolver::IsImpossible(const ObjectShape& object, int depth) {
  return object.size.IsEmpty() || std::ranges::any_of(object.required, [&](std::string_view name) {
           return IsImpossible(object.TermsOf(name, budget_), depth);
         });
}

}  // namespace paddle_lite::grammar
