// ONNX's file format, at operator set 17. It is written without ONNX's own classes, which a host
// may have in another version.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "math/shape.h"

namespace paddle_lite::onnx {

// The name of a tensor in the graph. An empty one stands for an optional input that is left out.
using Value = std::string;

// With ONNX's numbers.
enum class Type : uint8_t { kFloat = 1, kInt32 = 6, kInt64 = 7 };

struct Attribute {
  std::string name;
  std::variant<int64_t, float, std::string, Shape> value;
};

// A size, or the name of one that varies.
using Axis = std::variant<int64_t, std::string>;

class GraphWriter {
 public:
  // What the names of the next values begin with.
  void set_scope(std::string scope) { scope_ = std::move(scope); }

  Value Input(const std::string& name, Type type, const std::vector<Axis>& axes);
  void Output(const std::string& name, const Value& value, Type type,
              const std::vector<Axis>& axes);

  Value Floats(const Shape& shape, std::span<const float> values);
  Value Float(float value) { return Floats({}, {&value, 1}); }
  Value Ints(const Shape& values);
  Value Int(int64_t value);

  Value Op(const std::string& type, const std::vector<Value>& inputs,
           const std::vector<Attribute>& attributes = {});
  std::vector<Value> OpWithOutputs(int count, const std::string& type,
                                   const std::vector<Value>& inputs,
                                   const std::vector<Attribute>& attributes);

  // A size of 0 is kept from `x`, and one of -1 takes what is left.
  Value Reshape(const Value& x, const Shape& shape) { return Op("Reshape", {x, Ints(shape)}); }
  Value Transpose(const Value& x, const Shape& order) {
    return Op("Transpose", {x}, {{"perm", order}});
  }
  Value Cast(const Value& x, Type type) {
    return Op("Cast", {x}, {{"to", static_cast<int64_t>(type)}});
  }

  void Write(const std::filesystem::path& path) const;

 private:
  Value NewName(std::string_view kind);
  Value Constant(Type type, const Shape& shape, std::span<const std::byte> bytes);
  void AddNode(const std::string& type, const std::vector<Value>& inputs,
               const std::vector<Value>& outputs, const std::vector<Attribute>& attributes);

  std::string scope_;
  int64_t names_ = 0;
  std::string fields_;  // Of the GraphProto so far.
};

}  // namespace paddle_lite::onnx
