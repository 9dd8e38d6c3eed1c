#include "paddle_lite/text/grammar/schema_reader.h"

#include <algorithm>
#include <utility>

#include "paddle_lite/text/grammar/schema_mistakes.h"

namespace paddle_lite::grammar {
namespace {

template <typename Value>
ValueList<Value> SortValues(std::vector<Value> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return std::make_shared<std::vector<Value>>(std::move(values));
}

template <typename Value>
bool AreDifferentConstants(const ValueList<Value>& a, const ValueList<Value>& b) {
  return a && b && a->size() == 1 && b->size() == 1 && *a != *b;
}

// A quick test, for a long oneOf that gives each value of an enumeration a title.
bool ArePlainlyDisjoint(const Shape& shape, const Shapes& others) {
  return std::ranges::all_of(others, [&](const Shape& other) {
    const int common = shape.types & other.types;
    return common == 0 ||
           (common == kStringType &&
            AreDifferentConstants(shape.string.values, other.string.values)) ||
           (common == kNumberType &&
            AreDifferentConstants(shape.number.values, other.number.values));
  });
}

Shape ShapeOfContainer(const SchemaNode& value) {
  const auto size = static_cast<uint32_t>(value.children.size());
  if (value.kind == SchemaNode::Kind::kArray) {
    Shape shape = {kArrayType};
    shape.array.length = {size, size};
    for (const SchemaNode* item : value.children)
      shape.array.prefix.push_back({{item, /*is_constant=*/true}});
    return shape;
  }
  Shape shape = {kObjectType};
  PropertySet set;
  for (const SchemaNode* member : value.children)
    set.Add(member->key, {member, /*is_constant=*/true});
  shape.object.size.max = size;
  shape.object.required = set.names;
  shape.object.Add(std::move(set));
  return shape;
}

}  // namespace

const Shapes& SchemaReader::ShapesOf(const Term& term) {
  constexpr int kMaxDepth = 64;
  const auto [entry, is_new] = shapes_.try_emplace(term);
  std::optional<Shapes>& shapes = entry->second;
  if (shapes) return *shapes;
  if (term.IsAnything()) return shapes.emplace(1);
  if (term.IsNothing()) return shapes.emplace();
  if (term.negated_by != nullptr) return shapes.emplace(1, Shape{.excluded = {term}});
  if (term.is_constant) return shapes.emplace(ReadValues({term.node}));
  if (!is_new)
    Fail("{}: $ref leads back here without entering an item or a property", term.node->Pointer());
  if (++depth_ > kMaxDepth)
    Fail("{}: $ref, allOf, anyOf and oneOf may be nested at most {} deep", term.node->Pointer(),
         kMaxDepth);
  shapes = ReadSchema(*term.node);
  --depth_;
  return *shapes;
}

Shapes SchemaReader::ShapesOf(const Terms& terms) {
  Shapes shapes(1);
  for (const Term& term : terms) shapes = Intersect(shapes, ShapesOf(term), budget_);
  return shapes;
}

// Properties keep the order in which they are written, even across allOf and $ref.
Shapes SchemaReader::ReadSchema(const SchemaNode& schema) {
  if (refuses_misspellings_) RequireNoMisspelling(schema, budget_);
  const Shapes own = {keywords_.ReadShape(schema)};
  Shapes shapes = schema.Find("properties") != nullptr ? Shapes(1) : own;
  for (const SchemaNode* keyword : schema.children) {
    if (keyword->key == "properties") shapes = Intersect(shapes, own, budget_);
    if (const auto more = ReadCombination(*keyword)) shapes = Intersect(shapes, *more, budget_);
  }
  for (const SchemaNode* keyword : schema.children) {
    if (const auto more = ReadCondition(*keyword)) shapes = Intersect(shapes, *more, budget_);
  }
  return shapes;
}

Shapes SchemaReader::ReadValues(const std::vector<const SchemaNode*>& values) {
  using Kind = SchemaNode::Kind;
  Shapes shapes;
  Shape scalars = {0};
  std::vector<Decimal> numbers;
  std::vector<std::string_view> strings;
  for (const SchemaNode* value : values) {
    budget_.Spend(30);
    if (value->kind == Kind::kArray || value->kind == Kind::kObject) {
      AddShape(ShapeOfContainer(*value), shapes, budget_);
      continue;
    }
    scalars.types |= 1 << static_cast<int>(value->kind);  // The kinds are in the order of JsonType.
    if (value->kind == Kind::kNumber) numbers.push_back(ReadDecimal(*value));
    if (value->kind == Kind::kString) strings.emplace_back(value->text);
  }
  scalars.number.values = SortValues(std::move(numbers));
  scalars.string.values = SortValues(std::move(strings));
  AddShape(std::move(scalars), shapes, budget_);
  return shapes;
}

std::optional<Shapes> SchemaReader::ReadCombination(const SchemaNode& keyword) {
  if (keyword.key == "$dynamicRef" || keyword.key == "$recursiveRef") keyword.Refuse();
  if (keyword.key == "$ref") return ShapesOf(Terms{TermOf(document_.Follow(keyword))});
  if (keyword.key == "anyOf" || keyword.key == "oneOf") return ReadAlternatives(keyword);
  if (keyword.key != "allOf") return std::nullopt;
  Terms terms;
  for (const SchemaNode* part : ReadList(keyword)) terms.push_back(TermOf(*part));
  return ShapesOf(terms);
}

Shapes SchemaReader::ReadAlternatives(const SchemaNode& keyword) {
  Terms terms;
  for (const SchemaNode* branch : ReadList(keyword)) terms.push_back(TermOf(*branch));
  const SchemaNode* discriminator = keyword.parent->Find("discriminator");
  const SchemaNode* tag = discriminator != nullptr ? discriminator->Find("propertyName") : nullptr;
  std::vector<const Shapes*> branches;
  branches.reserve(terms.size());
  for (const Term& term : terms) branches.push_back(&ShapesOf(term));
  const bool is_exclusive = keyword.key == "oneOf";
  Shapes shapes;
  for (size_t branch = 0; branch < terms.size(); ++branch) {
    for (Shape shape : *branches[branch]) {
      if (tag != nullptr) shape.object.tags.emplace_back(tag->text);
      budget_.Spend(100);
      for (size_t i = 0; is_exclusive && i < terms.size(); ++i) {
        budget_.Spend(1 + 2 * branches[i]->size());
        if (i == branch || ArePlainlyDisjoint(shape, *branches[i])) continue;
        if (terms[i].IsAnything()) shape.types = 0;
        shape.excluded.push_back(terms[i].Negated(keyword));
      }
      AddShape(std::move(shape), shapes, budget_);
    }
  }
  return shapes;
}

std::optional<Shapes> SchemaReader::ReadCondition(const SchemaNode& keyword) {
  if (keyword.key == "const") return ReadValues({&keyword});
  if (keyword.key == "enum") return ReadValues(ReadList(keyword));
  if (keyword.key == "not") return ShapesOf(TermOf(keyword).Negated(keyword));
  if (keyword.key == "dependencies" || keyword.key == "dependentRequired" ||
      keyword.key == "dependentSchemas")
    return ReadDependencies(keyword);
  if (keyword.key != "if") return std::nullopt;
  const auto branch = [&](std::string_view name) {
    const SchemaNode* schema = keyword.parent->Find(name);
    return schema != nullptr ? TermOf(*schema) : Term{};
  };
  const Term then = branch("then");
  const Term otherwise = branch("else");
  if (then.IsAnything() && otherwise.IsAnything()) return std::nullopt;
  Shapes shapes = ShapesOf(Terms{TermOf(keyword), then});
  for (Shape& shape : ShapesOf(Terms{TermOf(keyword).Negated(keyword), otherwise}))
    AddShape(std::move(shape), shapes, budget_);
  return shapes;
}

// Each property is either absent, or present with all that depends on it.
Shapes SchemaReader::ReadDependencies(const SchemaNode& keyword) {
  Shapes shapes(1);
  for (const SchemaNode* dependency : ReadMap(keyword)) {
    const bool lists_names = dependency->kind == SchemaNode::Kind::kArray;
    Shape present = {kObjectType};
    if (lists_names) present.object.required = ReadNames(*dependency);
    present.object.required.insert(present.object.required.begin(), dependency->key);
    Shapes cases =
        Intersect(Shapes{present}, ShapesOf(lists_names ? Term{} : TermOf(*dependency)), budget_);
    cases.emplace_back().object.Add(dependency->key, Term::Nothing());
    shapes = Intersect(shapes, cases, budget_);
  }
  return shapes;
}

}  // namespace paddle_lite::grammar
