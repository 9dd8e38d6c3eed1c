#include "paddle_lite/text/grammar/shape.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "paddle_lite/text/characters.h"

namespace paddle_lite::grammar {
namespace {

template <typename Item>
void AppendAll(const std::vector<Item>& more, std::vector<Item>& items) {
  items.insert(items.end(), more.begin(), more.end());
}

void AddTerms(const Terms& more, Terms& terms, Budget& budget) {
  budget.Spend(more.size() * terms.size());
  for (const Term& term : more) AddTerm(term, terms);
}

// Returns whether any value is left.
template <typename Value>
bool IntersectValues(const ValueList<Value>& other, ValueList<Value>& values, Budget& budget) {
  if (values && other && values != other) {
    budget.Spend(4 * (values->size() + other->size()));
    auto common = std::make_shared<std::vector<Value>>();
    std::set_intersection(values->begin(), values->end(), other->begin(), other->end(),
                          std::back_inserter(*common));
    values = std::move(common);
  } else if (other) {
    values = other;
  }
  return !values || !values->empty();
}

// What it costs to copy a shape.
size_t StepsToCopy(const Shape& shape) {
  size_t parts = shape.number.range.divisors.size() * shape.number.range.divisors.size() +
                 shape.string.patterns.size() + shape.array.rest.size() +
                 shape.array.contains.size() + shape.object.sets.size() +
                 shape.object.required.size() + shape.object.names.size() +
                 shape.object.tags.size() + shape.excluded.size();
  for (const Terms& terms : shape.array.prefix) parts += 2 + terms.size();
  return 50 + 4 * parts;
}

void IntersectArrays(const ArrayShape& other, ArrayShape& array, Budget& budget) {
  array.length.Intersect(other.length);
  while (array.prefix.size() < other.prefix.size()) {
    budget.Spend(4 * array.rest.size());
    array.prefix.push_back(array.rest);
  }
  for (size_t i = 0; i < array.prefix.size(); ++i) {
    budget.Spend(4 * other.TermsOf(i).size());
    AddTerms(other.TermsOf(i), array.prefix[i], budget);
  }
  AddTerms(other.rest, array.rest, budget);
  if (array.unique == nullptr) array.unique = other.unique;
  AppendAll(other.contains, array.contains);
}

}  // namespace

Term Term::Nothing() {
  static const SchemaNode kFalse = {SchemaNode::Kind::kFalse};
  return {&kFalse};
}

Term Term::Negated(const SchemaNode& keyword) const {
  if (IsAnything()) return Nothing();
  if (IsNothing()) return {};
  return {node, is_constant, negated_by == nullptr ? &keyword : nullptr};
}

void AddTerm(const Term& term, Terms& terms) {
  if (term.IsAnything() || (!terms.empty() && terms[0].IsNothing())) return;
  if (term.IsNothing()) terms.clear();
  if (std::ranges::count(terms, term) == 0) terms.push_back(term);
}

void CountRange::Intersect(const CountRange& other) {
  min = std::max(min, other.min);
  max = std::min(max, other.max);
}

bool StringShape::Allows(std::string_view text, Budget& budget) const {
  budget.Spend((1 + 3 * patterns.size()) * (1 + text.size()));
  const size_t count = subwords::CountCharacters(text);
  return count >= length.min && count <= length.max &&
         std::ranges::all_of(patterns, [&](const SharedDfa& dfa) { return dfa->Matches(text); });
}

SharedDfa StringShape::Texts(Budget& budget) const {
  SharedDfa texts = values ? DfaOfTexts(*values, budget) : DfaOfAllTexts();
  for (const SharedDfa& pattern : patterns) texts = Intersect(texts, pattern, budget);
  return texts;
}

void PropertySet::Add(std::string_view name, const Term& term) {
  names.push_back(name);
  properties[name] = term;
}

void PropertySet::AddTermsOf(std::string_view name, Terms& terms, Budget& budget) const {
  budget.Spend(20 + terms.size() + (1 + 3 * patterns.size()) * (1 + name.size()));
  const auto property = properties.find(name);
  bool is_additional = property == properties.end();
  if (!is_additional) AddTerm(property->second, terms);
  for (const auto& [pattern, term] : patterns) {
    if (!pattern->Matches(name)) continue;
    budget.Spend(terms.size());
    AddTerm(term, terms);
    is_additional = false;
  }
  if (is_additional && additional) AddTerm(*additional, terms);
}

void ObjectShape::Add(PropertySet set) {
  sets.push_back(std::make_shared<PropertySet>(std::move(set)));
}

void ObjectShape::Add(std::string_view name, const Term& term) {
  PropertySet set;
  set.Add(name, term);
  Add(std::move(set));
}

Terms ObjectShape::TermsOf(std::string_view name, Budget& budget) const {
  Terms terms;
  for (const auto& set : sets) set->AddTermsOf(name, terms, budget);
  return terms;
}

std::vector<std::string_view> ObjectShape::Names(Budget& budget) const {
  std::vector<std::string_view> all;
  std::set<std::string_view> seen;
  const auto add = [&](const std::vector<std::string_view>& more) {
    for (const std::string_view name : more) {
      budget.Spend(30 + name.size());
      if (seen.insert(name).second) all.push_back(name);
    }
  };
  for (const auto& set : sets) add(set->names);
  add(required);
  return all;
}

Shape Intersect(const Shape& a, const Shape& b, Budget& budget) {
  budget.Spend(StepsToCopy(a) + StepsToCopy(b));
  Shape both = a;
  both.types &= b.types;
  both.number.range.Intersect(b.number.range);
  if (!IntersectValues(b.number.values, both.number.values, budget)) both.types &= ~kNumberType;
  both.string.length.Intersect(b.string.length);
  AppendAll(b.string.patterns, both.string.patterns);
  both.string.has_format |= b.string.has_format;
  if (!IntersectValues(b.string.values, both.string.values, budget)) both.types &= ~kStringType;
  IntersectArrays(b.array, both.array, budget);
  both.object.size.Intersect(b.object.size);
  AppendAll(b.object.sets, both.object.sets);
  AppendAll(b.object.required, both.object.required);
  AppendAll(b.object.tags, both.object.tags);
  AddTerms(b.object.names, both.object.names, budget);
  AppendAll(b.excluded, both.excluded);
  return both;
}

Shapes Intersect(const Shapes& a, const Shapes& b, Budget& budget) {
  Shapes shapes;
  for (const Shape& x : a) {
    budget.Spend(b.size());
    for (const Shape& y : b) {
      if ((x.types & y.types) != 0) AddShape(Intersect(x, y, budget), shapes, budget);
    }
  }
  return shapes;
}

void AddShape(Shape shape, Shapes& shapes, Budget& budget) {
  constexpr size_t kMaxShapes = 4096;
  if (shape.types == 0) return;
  Require(shapes.size() < kMaxShapes,
          "anyOf, oneOf and conditions may make at most {} alternatives for one value", kMaxShapes);
  budget.Spend(100 + StepsToCopy(shape));
  shapes.push_back(std::move(shape));
}

}  // namespace paddle_lite::grammar
