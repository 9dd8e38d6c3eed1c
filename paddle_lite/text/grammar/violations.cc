#include "paddle_lite/text/grammar/violations.h"

#include <algorithm>
#include <utility>

namespace paddle_lite::grammar {
namespace {

std::vector<CountRange> CountsOutside(const CountRange& range) {
  std::vector<CountRange> outside;
  if (range.min > 0) outside.push_back({0, range.min - 1});
  if (range.max != kUnbounded) outside.push_back({range.max + 1});
  return outside;
}

bool AreWrittenAlike(const SchemaNode& a, const SchemaNode& b, Budget& budget) {
  budget.Spend(10 + a.text.size() + a.key.size());
  return a.kind == b.kind && a.text == b.text &&
         std::ranges::equal(a.children, b.children, [&](const SchemaNode* x, const SchemaNode* y) {
           return x->key == y->key && AreWrittenAlike(*x, *y, budget);
         });
}

// Whether one of `terms` is a copy of `term`, as when two branches declare the same property.
bool HasCopyOf(const Term& term, const Terms& terms, Budget& budget) {
  return std::ranges::any_of(terms, [&](const Term& other) {
    return other.is_constant == term.is_constant && other.negated_by == term.negated_by &&
           AreWrittenAlike(*other.node, *term.node, budget);
  });
}

class ViolationFinder {
 public:
  ViolationFinder(const SchemaNode& keyword, Budget& budget) : keyword_(keyword), budget_(budget) {}

  Shapes Find(const Shape& shape, const Shape& other) && {
    if ((shape.types & kNumberType) != 0) AddNumbers(shape.number, other.number);
    if ((shape.types & kStringType) != 0) AddStrings(other.string);
    if ((shape.types & kArrayType) != 0) AddArrays(other.array);
    if ((shape.types & kObjectType) != 0) AddObjects(shape.object, other.object);
    return std::move(ways_);
  }

 private:
  Shape& Add(JsonType type) {
    AddShape({type}, ways_, budget_);
    return ways_.back();
  }

  void RefuseIf(bool condition, std::string_view what) const {
    if (condition) keyword_.Refuse(fmt::format("here, since it needs the opposite of {}", what));
  }

  void AddNumbers(const NumberShape& number, const NumberShape& other) {
    if (number.values) {
      std::vector<Decimal> outside;
      for (const Decimal& value : *number.values) {
        budget_.Spend(50 + 30 * other.range.divisors.size());
        if (!other.range.Contains(value) ||
            (other.values && !std::ranges::binary_search(*other.values, value)))
          outside.push_back(value);
      }
      Add(kNumberType).number.values = std::make_shared<std::vector<Decimal>>(std::move(outside));
      return;
    }
    const NumberRange& range = other.range;
    RefuseIf(!range.divisors.empty(), "multipleOf");
    if (range.low)
      Add(kNumberType).number.range.high = {range.low->value, !range.low->is_exclusive};
    if (range.high)
      Add(kNumberType).number.range.low = {range.high->value, !range.high->is_exclusive};
    if (range.is_integer) Add(kNumberType).number.range.is_fractional = true;
    for (size_t gap = 0; other.values && gap <= other.values->size(); ++gap) {
      NumberRange& between = Add(kNumberType).number.range;
      if (gap > 0) between.low = {(*other.values)[gap - 1], true};
      if (gap < other.values->size()) between.high = {(*other.values)[gap], true};
    }
  }

  void AddStrings(const StringShape& other) {
    RefuseIf(other.has_format, "format");
    for (const CountRange& length : CountsOutside(other.length))
      Add(kStringType).string.length = length;
    if (other.values || !other.patterns.empty())
      Add(kStringType).string.patterns = {Complement(*other.Texts(budget_), budget_)};
  }

  void AddArrays(const ArrayShape& other) {
    RefuseIf(other.unique != nullptr, "uniqueItems");
    for (const CountRange& length : CountsOutside(other.length))
      Add(kArrayType).array.length = length;
    for (uint32_t i = 0; i < other.prefix.size(); ++i) {
      for (const Term& term : other.prefix[i]) {
        budget_.Spend(10 * i);
        ArrayShape& array = Add(kArrayType).array;
        array.length.min = i + 1;
        array.prefix.resize(i + 1);
        AddTerm(term.Negated(keyword_), array.prefix[i]);
      }
    }
    for (const Term& term : other.rest) {
      if (term.IsNothing()) {
        Add(kArrayType).array.length.min = other.prefix.size() + 1;
      } else if (other.length.max > other.prefix.size()) {
        RefuseIf(!other.prefix.empty(), "items after prefixItems");
        Add(kArrayType).array.contains = {{term.Negated(keyword_), {1}, &keyword_}};
      }
    }
    for (const ArrayShape::Contains& contains : other.contains) {
      for (const CountRange& count : CountsOutside(contains.count))
        Add(kArrayType).array.contains = {{contains.term, count, &keyword_}};
    }
  }

  void AddObjects(const ObjectShape& object, const ObjectShape& other) {
    RefuseIf(!other.names.empty(), "propertyNames");
    for (const CountRange& size : CountsOutside(other.size)) Add(kObjectType).object.size = size;
    for (const std::string_view name : other.required)
      Add(kObjectType).object.Add(name, Term::Nothing());
    // Only in a closed object can the further properties be tried one by one.
    const auto closed = std::ranges::find_if(object.sets, [](const auto& set) {
      return set->additional && set->additional->IsNothing() && set->patterns.empty();
    });
    const bool is_closed = closed != object.sets.end();
    for (const auto& set : other.sets) {
      RefuseIf(!is_closed && !set->patterns.empty(), "patternProperties");
      RefuseIf(!is_closed && set->additional && !set->additional->IsAnything(),
               "additionalProperties");
    }
    for (const std::string_view name : is_closed ? (*closed)->names : other.Names(budget_)) {
      const Terms own = object.TermsOf(name, budget_);
      for (const Term& term : other.TermsOf(name, budget_)) {
        // The object cannot break what it demands itself, and the opposite might be refused.
        if (HasCopyOf(term, own, budget_)) continue;
        ObjectShape& failing = Add(kObjectType).object;
        failing.required = {name};
        failing.Add(name, term.Negated(keyword_));
      }
    }
  }

  const SchemaNode& keyword_;
  Budget& budget_;
  Shapes ways_;
};

}  // namespace

Shapes FindViolations(const Shape& shape, const Shape& other, const SchemaNode& keyword,
                      Budget& budget) {
  return ViolationFinder(keyword, budget).Find(shape, other);
}

}  // namespace paddle_lite::grammar
