// Builds an ONNX graph, at opset 17. It encodes the protobuf wire format itself and does not link
// the ONNX library, because a host program may link another version of that.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "math/shape.h"

namespace paddle_lite::onnx {

// The name of a tensor in the graph. An empty one stands for an optional input that is left out.
using Value = std::string;

// The values are those of ONNX's TensorProto.DataType.
enum class Type : uint8_t { kFloat = 1, kInt32 = 6, kInt64 = 7, kBool = 9, kDouble = 11 };

struct Attribute {
  std::string name;
  std::variant<int64_t, float, std::string, Shape> value;
};

// A fixed size, or the name of a dynamic axis.
using Axis = std::variant<int64_t, std::string>;

class GraphWriter {
 public:
  // Sets the prefix of the names of the values that follow.
  void set_scope(std::string scope) { scope_ = std::move(scope); }

  Value Input(const std::string& name, Type type, const std::vector<Axis>& axes);
  void Output(const std::string& name, const Value& value, Type type,
              const std::vector<Axis>& axes);

  // Each of these adds a constant. Float and Int give scalars, and Ints gives one axis.
  Value Floats(const Shape& shape, std::span<const float> values);
  Value Float(float value) { return Floats({}, {&value, 1}); }
  Value Ints(const Shape& values);
  Value Int(int64_t value);

  // Adds a node of the ONNX operator `type`, such as "Gemm", and returns its output.
  Value Op(const std::string& type, const std::vector<Value>& inputs,
           const std::vector<Attribute>& attributes = {});
  std::vector<Value> OpWithOutputs(int count, const std::string& type,
                                   const std::vector<Value>& inputs,
                                   const std::vector<Attribute>& attributes);

  // A size of 0 is copied from `x`, and a size of -1 is inferred.
  Value Reshape(const Value& x, const Shape& shape) { return Op("Reshape", {x, Ints(shape)}); }
  Value Transpose(const Value& x, const Shape& order) {
    return Op("Transpose", {x}, {{"perm", order}});
  }
  Value Cast(const Value& x, Type type) {
    return Op("Cast", {x}, {{"to", static_cast<int64_t>(type)}});
  }
  // x[begin:end] along `axis`. `begin` and `end` have the shape [1].
  Value Slice(const Value& x, const Value& begin, const Value& end, int64_t axis = 0) {
    return Op("Slice", {x, begin, end, Ints({axis})});
  }

  // Adds an If, which runs one of two branches. Both return the same number of float results. A
  // branch may read any earlier value, but the values that it makes are not visible after it.
  using Branch = std::function<std::vector<Value>()>;
  std::vector<Value> If(const Value& condition, const Branch& if_true, const Branch& if_false);

  // Adds a Loop that runs `body` `count` times, at least once, and concatenates each of its float
  // results along `axis`. `count` and the body's `index` have the shape [1]. The body sees values
  // as a branch does.
  std::vector<Value> LoopAndConcat(
      const Value& count, int64_t axis,
      const std::function<std::vector<Value>(const Value& index)>& body);

  // The bytes of the .onnx file.
  std::string Serialize() const;

 private:
  Value NewName(std::string_view kind);
  Value Constant(Type type, const Shape& shape, std::span<const std::byte> bytes);
  void AddNode(const std::string& type, const std::vector<Value>& inputs,
               const std::vector<Value>& outputs,
               const std::vector<std::string>& encoded_attributes);

  std::string scope_;
  int64_t name_count_ = 0;
  // Encoded fields of a GraphProto. `nodes_` belongs to a subgraph while one is being written.
  std::string declarations_;  // The main graph's inputs, outputs and constants.
  std::string nodes_;
};

}  // namespace paddle_lite::onnx
