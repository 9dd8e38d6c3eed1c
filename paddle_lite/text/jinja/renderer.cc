// Runs a template's syntax tree.

#include <algorithm>
#include <deque>
#include <span>
#include <string>
#include <utility>

#include "base/check.h"
#include "paddle_lite/text/jinja/builtins.h"
#include "paddle_lite/text/jinja/operators.h"
#include "paddle_lite/text/jinja/printing.h"
#include "paddle_lite/text/jinja/step_limit.h"
#include "paddle_lite/text/jinja/template.h"

namespace paddle_lite::jinja {

// The variables of the template, of one round of a loop, or of one call of a macro.
struct VariableScope {
  Value* FindOwn(std::string_view name) {
    Spend(1 + variables.size() / 8);
    for (auto& [key, value] : variables) {
      if (key == name) return &value;
    }
    return nullptr;
  }

  void Set(std::string_view name, Value value) {
    Value* known = FindOwn(name);
    (known != nullptr ? *known : variables.emplace_back(name, Value()).second) = std::move(value);
  }

  VariableScope* parent;
  std::vector<std::pair<std::string_view, Value>> variables = {};
};

struct Macro {
  const Syntax* definition;
  VariableScope* scope;
};

namespace {

class Renderer {
 public:
  explicit Renderer(const Dict& globals) : globals_(globals) {}

  TracedText Run(const Syntax& root) {
    try {
      return Capture(root, nullptr);
    } catch (const Error& error) {
      Fail("line {}: {}", line_, error.what());
    }
  }

 private:
  using Kind = Syntax::Kind;
  enum class Flow : uint8_t { kNext, kBreak, kContinue };

  // Counts a level of recursion for as long as it lives.
  class Level {
   public:
    Level(Renderer& renderer, const Syntax& node) : depth_(renderer.depth_) {
      constexpr int kMaxDepth = 500;
      renderer.line_ = node.line;
      Spend(1);
      if (++depth_ > kMaxDepth) Fail("it is nested too deep");
    }
    ~Level() { --depth_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    int& depth_;
  };

  // A scope that ends with this object, unless a macro was defined meanwhile, which may need it.
  class InnerScope {
   public:
    InnerScope(Renderer& renderer, VariableScope* parent)
        : renderer_(renderer),
          macro_count_(renderer.macros_.size()),
          scope_(renderer.scopes_.emplace_back(VariableScope{parent})) {}
    ~InnerScope() {
      if (renderer_.macros_.size() == macro_count_) renderer_.scopes_.pop_back();
    }
    InnerScope(const InnerScope&) = delete;
    InnerScope& operator=(const InnerScope&) = delete;

    VariableScope& operator*() const { return scope_; }
    VariableScope* operator->() const { return &scope_; }

   private:
    Renderer& renderer_;
    size_t macro_count_;
    VariableScope& scope_;
  };

  TracedText Capture(const Syntax& block, VariableScope* parent) {
    TracedText text;
    Execute(block, *InnerScope(*this, parent), text);
    return text;
  }

  Flow Execute(const Syntax& node, VariableScope& scope, TracedText& out) {
    const Level level(*this, node);
    const std::vector<const Syntax*>& parts = node.children;
    switch (node.kind) {
      case Kind::kBlock:
        for (const Syntax* statement : parts) {
          if (const Flow flow = Execute(*statement, scope, out); flow != Flow::kNext) return flow;
        }
        return Flow::kNext;
      case Kind::kOutput:
        AppendText(Evaluate(*parts[0], scope), out);
        return Flow::kNext;
      case Kind::kIf:
        for (size_t i = 0; i < parts.size(); i += 2) {
          if (i + 1 == parts.size()) return Execute(*parts[i], scope, out);
          if (Evaluate(*parts[i], scope).IsTrue()) return Execute(*parts[i + 1], scope, out);
        }
        return Flow::kNext;
      case Kind::kFor:
        return RunLoop(node, scope, out);
      case Kind::kSet:
        Assign(*parts[0], Evaluate(*parts[1], scope), scope);
        return Flow::kNext;
      case Kind::kWith: {
        const InnerScope inner(*this, &scope);
        for (const Syntax* set : std::span(parts).subspan(1))
          Assign(*set->children[0], Evaluate(*set->children[1], scope), *inner);
        return Execute(*parts[0], *inner, out);
      }
      default:
        return node.kind == Kind::kBreak ? Flow::kBreak : Flow::kContinue;
    }
  }

  void Assign(const Syntax& target, Value value, VariableScope& scope) {
    if (target.kind == Kind::kVariable) return scope.Set(target.name, std::move(value));
    if (target.kind == Kind::kAttribute)
      return Evaluate(*target.children[0], scope).members().Set(target.name, std::move(value));
    const Value all = Iterate(value);
    Require(all.items().size() == target.children.size(), "expected {} values to unpack, got {}",
            target.children.size(), all.items().size());
    for (size_t i = 0; i < target.children.size(); ++i)
      Assign(*target.children[i], all.items()[i], scope);
  }

  Flow RunLoop(const Syntax& node, VariableScope& scope, TracedText& out) {
    const Syntax& target = *node.children[0];
    Value all = Iterate(Evaluate(*node.children[1], scope));
    if (const Syntax* condition = node.children[2]) {
      List kept;
      for (const Value& item : all.items()) {
        const InnerScope inner(*this, &scope);
        Assign(target, item, *inner);
        if (Evaluate(*condition, *inner).IsTrue()) kept.push_back(item);
      }
      all = std::move(kept);
    }
    // Jinja runs the else block unless some round reaches the end of the body.
    bool runs_else = node.children[4] != nullptr;
    for (size_t i = 0; i < all.items().size(); ++i) {
      const InnerScope inner(*this, &scope);
      inner->Set("loop", Value(Loop{all, i}));
      Assign(target, all.items()[i], *inner);
      const Flow flow = Execute(*node.children[3], *inner, out);
      if (flow == Flow::kBreak) break;
      if (flow == Flow::kNext) runs_else = false;
    }
    return runs_else ? Execute(*node.children[4], *InnerScope(*this, &scope), out) : Flow::kNext;
  }

  Value Evaluate(const Syntax& node, VariableScope& scope) {
    const Level level(*this, node);
    const auto part = [&](size_t index) { return Evaluate(*node.children[index], scope); };
    switch (node.kind) {
      case Kind::kConstant:
        return node.constant;
      case Kind::kVariable:
        return LookUp(node.name, scope);
      case Kind::kAttribute:
        return GetAttribute(part(0), node.name);
      case Kind::kCall:
      case Kind::kFilter:
      case Kind::kTest:
        return EvaluateCall(node, scope);
      case Kind::kNot:
        return Value::Bool(!part(0).IsTrue());
      case Kind::kAnd:
      case Kind::kOr: {
        Value left = part(0);
        if (left.IsTrue() == (node.kind == Kind::kOr)) return left;
        return part(1);
      }
      case Kind::kItem:
      case Kind::kArithmetic:
      case Kind::kComparison: {
        Value left = part(0);
        const Value right = part(1);
        if (node.kind == Kind::kItem) return GetItem(left, right);
        if (node.kind == Kind::kComparison) return Value::Bool(Compare(node.name, left, right));
        return Calculate(node.name, std::move(left), right);
      }
      case Kind::kConditional:
        if (part(0).IsTrue()) return part(1);
        return node.children[2] != nullptr ? part(2) : Value();
      default:
        return Construct(node, scope);
    }
  }

  // The rarer expressions, whose variables would make each level of Evaluate take more stack.
  Value Construct(const Syntax& node, VariableScope& scope) {
    if (node.kind == Kind::kCapture) return Capture(*node.children[0], &scope);
    if (node.kind == Kind::kMacro) {
      Spend(16);
      return Value::OfMacro(macros_.emplace_back(Macro{&node, &scope}));
    }
    List parts;
    for (const Syntax* child : node.children) parts.push_back(Evaluate(*child, scope));
    if (node.kind == Kind::kSlice) return GetSlice(parts[0], parts[1], parts[2], parts[3]);
    if (node.kind != Kind::kDict)
      return {std::move(parts),
              node.kind == Kind::kList ? Value::Kind::kList : Value::Kind::kTuple};
    Dict dict;
    for (size_t i = 0; i < parts.size(); i += 2) dict.Set(parts[i], parts[i + 1]);
    return dict;
  }

  Value LookUp(const std::string& name, VariableScope& innermost) const {
    for (VariableScope* scope = &innermost; scope != nullptr; scope = scope->parent) {
      if (const Value* found = scope->FindOwn(name)) return *found;
    }
    if (const Value* found = globals_.Find(name)) return *found;
    return IsGlobalFunction(name) ? Value(Builtin{name}) : Value::Undefined(name);
  }

  static void Unpack(const Syntax& argument, const Value& value, Arguments& arguments) {
    if (argument.name == "*") {
      const Value all = Iterate(value);
      arguments.positional.insert(arguments.positional.end(), all.items().begin(),
                                  all.items().end());
    } else {
      for (const auto& [name, item] : value.dict().entries())
        arguments.named.emplace_back(name.view(), item);
    }
    Spend(arguments.positional.size() + arguments.named.size());
  }

  Value EvaluateCall(const Syntax& node, VariableScope& scope) {
    const Value subject = Evaluate(*node.children[0], scope);
    Arguments arguments;
    List unpacked;  // It keeps the names of the arguments that come from a dict.
    for (const Syntax* argument : std::span(node.children).subspan(1)) {
      if (argument->kind == Kind::kKeyword) {
        arguments.named.emplace_back(argument->name, Evaluate(*argument->children[0], scope));
      } else if (argument->kind == Kind::kUnpacking) {
        Unpack(*argument, unpacked.emplace_back(Evaluate(*argument->children[0], scope)),
               arguments);
      } else {
        arguments.positional.push_back(Evaluate(*argument, scope));
      }
      // This also bounds the recursion of map('map', 'map', ...).
      constexpr size_t kMaxArguments = 100;
      Require(arguments.positional.size() + arguments.named.size() <= kMaxArguments,
              "a call may have at most {} arguments", kMaxArguments);
    }
    line_ = node.line;
    if (node.kind == Kind::kFilter) return ApplyFilter(node.name, subject, arguments);
    if (node.kind == Kind::kTest) return Value::Bool(ApplyTest(node.name, subject, arguments));
    if (subject.kind() == Value::Kind::kMacro) return CallMacro(subject.macro(), arguments);
    Value result = CallBuiltin(subject.builtin(), arguments);
    if (subject.builtin().name != "namespace") return result;
    Spend(4 + 2 * result.dict().entries().size());
    return Value::Namespace(namespaces_.emplace_back(result.dict()));
  }

  TracedText CallMacro(const Macro& macro, const Arguments& arguments) {
    const Syntax& definition = *macro.definition;
    const auto parameters = std::span(definition.children).subspan(1);
    Require(arguments.positional.size() <= parameters.size(), "'{}' takes at most {} arguments",
            definition.name, parameters.size());
    const InnerScope inner(*this, macro.scope);
    for (size_t i = 0; i < arguments.positional.size(); ++i)
      inner->Set(parameters[i]->name, arguments.positional[i]);
    for (const auto& named : arguments.named) {
      Spend(parameters.size());
      const auto rest = parameters.subspan(arguments.positional.size());
      const auto found = std::ranges::find(rest, named.first, &Syntax::name);
      Require(found != rest.end() || named.first == "caller",
              "'{}' takes no further argument '{:.60}'", definition.name, named.first);
      // The scope may outlive the argument's own name.
      inner->Set(found != rest.end() ? std::string_view((*found)->name) : "caller", named.second);
    }
    for (const Syntax* parameter : parameters) {
      if (inner->FindOwn(parameter->name) != nullptr) continue;
      const Syntax* usual = parameter->children[0];
      inner->Set(parameter->name,
                 usual != nullptr ? Evaluate(*usual, *inner) : Value::Undefined(parameter->name));
    }
    TracedText text;
    Execute(*definition.children[0], *inner, text);
    return text;
  }

  const Dict& globals_;
  std::deque<VariableScope> scopes_;
  std::deque<Macro> macros_;
  std::deque<Dict> namespaces_;
  int depth_ = 0;
  int line_ = 1;
};

}  // namespace

TracedText Template::Render(const Dict& variables, int64_t max_steps) const {
  const StepLimit limit(max_steps);
  return Renderer(variables).Run(*tree_.root);
}

}  // namespace paddle_lite::jinja
