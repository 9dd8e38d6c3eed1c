#include "layers/onnx/graph_writer.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <bit>

#include "base/check.h"

namespace paddle_lite::onnx {
namespace {

// Encodes a protobuf message field by field. The field numbers below are those of onnx.proto.
class Message {
 public:
  Message& Add(int field, int64_t number) {
    fields_.AddVarint(field, number);
    return *this;
  }
  Message& Add(int field, std::string_view bytes) {
    fields_.AddLengthDelimited(field, std::string(bytes));
    return *this;
  }
  Message& Add(int field, const Message& inner) { return Add(field, inner.Bytes()); }
  template <typename T>
  Message& Add(int field, const std::vector<T>& list) {
    for (const T& item : list) Add(field, item);
    return *this;
  }
  Message& AddFloat(int field, float number) {
    fields_.AddFixed32(field, std::bit_cast<uint32_t>(number));
    return *this;
  }

  std::string Bytes() const {
    std::string bytes;
    Require(fields_.SerializeToString(&bytes), "cannot serialize the ONNX model");
    return bytes;
  }

 private:
  google::protobuf::UnknownFieldSet fields_;
};

// NOLINTBEGIN(performance-enum-size): they are passed as ints.
enum ModelField { kIrVersion = 1, kProducer = 2, kGraph = 7, kOperatorSet = 8 };
enum GraphField { kNode = 1, kGraphName = 2, kInitializer = 5, kInput = 11, kOutput = 12 };
enum NodeField { kNodeInput = 1, kNodeOutput = 2, kNodeName = 3, kOperator = 4, kAttribute = 5 };
enum TensorField { kSizes = 1, kTensorType = 2, kTensorName = 8, kRawData = 9 };
enum AttributeField {
  kName = 1,
  kFloat = 2,
  kInt = 3,
  kString = 4,
  kSubgraph = 6,
  kInts = 8,
  kKind = 20
};
// NOLINTEND(performance-enum-size)

std::string AttributeProto(const Attribute& attribute) {
  Message message;
  message.Add(kName, attribute.name);
  if (const auto* number = std::get_if<float>(&attribute.value))
    message.AddFloat(kFloat, *number).Add(kKind, 1);
  if (const auto* number = std::get_if<int64_t>(&attribute.value))
    message.Add(kInt, *number).Add(kKind, 2);
  if (const auto* text = std::get_if<std::string>(&attribute.value))
    message.Add(kString, *text).Add(kKind, 3);
  if (const auto* list = std::get_if<Shape>(&attribute.value))
    message.Add(kInts, *list).Add(kKind, 7);
  return message.Bytes();
}

// { name, type { tensor_type { elem_type, shape { dim { dim_value or dim_param } } } } }
std::string ValueInfoProto(const std::string& name, Type type, const std::vector<Axis>& axes) {
  Message shape;
  for (const Axis& axis : axes) {
    const auto* size = std::get_if<int64_t>(&axis);
    size != nullptr ? shape.Add(1, Message().Add(1, *size))
                    : shape.Add(1, Message().Add(2, std::get<std::string>(axis)));
  }
  Message tensor;
  tensor.Add(1, static_cast<int64_t>(type)).Add(2, shape);
  return Message().Add(1, name).Add(2, Message().Add(1, tensor)).Bytes();
}

// { tensor_type { elem_type } }, of any shape.
std::string FloatTypeProto() {
  return Message().Add(1, Message().Add(1, static_cast<int64_t>(Type::kFloat))).Bytes();
}

// { name, type { sequence_type { elem_type } } }
std::string FloatSequenceInfoProto(const std::string& name) {
  constexpr int kSequenceTypeField = 4;
  return Message()
      .Add(1, name)
      .Add(2, Message().Add(kSequenceTypeField, Message().Add(1, FloatTypeProto())))
      .Bytes();
}

std::string SubgraphAttributeProto(std::string_view name, const std::string& graph) {
  return Message().Add(kName, name).Add(kSubgraph, graph).Add(kKind, 5).Bytes();
}

}  // namespace

Value GraphWriter::NewName(std::string_view kind) {
  return fmt::format("/{}/{}_{}", scope_, kind, name_count_++);
}

Value GraphWriter::Input(const std::string& name, Type type, const std::vector<Axis>& axes) {
  declarations_ += Message().Add(kInput, ValueInfoProto(name, type, axes)).Bytes();
  return name;
}

void GraphWriter::Output(const std::string& name, const Value& value, Type type,
                         const std::vector<Axis>& axes) {
  if (value != name) AddNode("Identity", {value}, {name}, {});
  declarations_ += Message().Add(kOutput, ValueInfoProto(name, type, axes)).Bytes();
}

Value GraphWriter::Constant(Type type, const Shape& shape, std::span<const std::byte> bytes) {
  Value name = NewName("constant");
  Message tensor;
  tensor.Add(kSizes, shape).Add(kTensorType, static_cast<int64_t>(type)).Add(kTensorName, name);
  tensor.Add(kRawData, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  declarations_ += Message().Add(kInitializer, tensor).Bytes();
  return name;
}

Value GraphWriter::Floats(const Shape& shape, std::span<const float> values) {
  return Constant(Type::kFloat, shape, std::as_bytes(values));
}

Value GraphWriter::Ints(const Shape& values) {
  return Constant(Type::kInt64, {std::ssize(values)}, std::as_bytes(std::span(values)));
}

Value GraphWriter::Int(int64_t value) {
  return Constant(Type::kInt64, {}, std::as_bytes(std::span(&value, 1)));
}

void GraphWriter::AddNode(const std::string& type, const std::vector<Value>& inputs,
                          const std::vector<Value>& outputs,
                          const std::vector<std::string>& encoded_attributes) {
  Message node;
  node.Add(kNodeInput, inputs).Add(kNodeOutput, outputs).Add(kNodeName, outputs[0]);
  node.Add(kOperator, type).Add(kAttribute, encoded_attributes);
  nodes_ += Message().Add(kNode, node).Bytes();
}

std::vector<Value> GraphWriter::OpWithOutputs(int count, const std::string& type,
                                              const std::vector<Value>& inputs,
                                              const std::vector<Attribute>& attributes) {
  std::vector<Value> outputs(count);
  for (Value& output : outputs) output = NewName(type);
  std::vector<std::string> encoded(attributes.size());
  std::ranges::transform(attributes, encoded.begin(), AttributeProto);
  AddNode(type, inputs, outputs, encoded);
  return outputs;
}

Value GraphWriter::Op(const std::string& type, const std::vector<Value>& inputs,
                      const std::vector<Attribute>& attributes) {
  return OpWithOutputs(1, type, inputs, attributes)[0];
}

std::vector<Value> GraphWriter::If(const Value& condition, const Branch& if_true,
                                   const Branch& if_false) {
  std::vector<Value> results;
  const auto encode = [&](std::string_view name, const Branch& branch) {
    std::string outer_nodes = std::exchange(nodes_, {});
    Message subgraph;
    subgraph.Add(kGraphName, NewName(name));
    results = branch();
    for (const Value& result : results) {
      // A subgraph's output must be made by one of its own nodes.
      subgraph.Add(kOutput, Message().Add(1, Op("Identity", {result})).Add(2, FloatTypeProto()));
    }
    return SubgraphAttributeProto(name,
                                  std::exchange(nodes_, std::move(outer_nodes)) + subgraph.Bytes());
  };
  const std::vector<std::string> branches = {encode("then_branch", if_true),
                                             encode("else_branch", if_false)};
  for (Value& result : results) result = NewName("If");
  AddNode("If", {condition}, results, branches);
  return results;
}

// The results differ in size from one iteration to the next, so they cannot be scan outputs. Each
// is collected in an ONNX sequence that the loop carries.
std::vector<Value> GraphWriter::LoopAndConcat(
    const Value& count, int64_t axis,
    const std::function<std::vector<Value>(const Value& index)>& body) {
  std::vector<Value> loop_inputs = {Op("Squeeze", {count}), ""};
  std::string outer_nodes = std::exchange(nodes_, {});
  const Value iteration = NewName("iteration");
  const Value condition = NewName("condition");
  Message subgraph;
  subgraph.Add(kGraphName, NewName("body"));
  subgraph.Add(kInput, ValueInfoProto(iteration, Type::kInt64, {}));
  subgraph.Add(kInput, ValueInfoProto(condition, Type::kBool, {}));
  subgraph.Add(kOutput, ValueInfoProto(Op("Identity", {condition}), Type::kBool, {}));
  std::vector<Value> results = body(Reshape(iteration, {1}));
  for (const Value& result : results) {
    const Value earlier = NewName("results");
    subgraph.Add(kInput, FloatSequenceInfoProto(earlier));
    subgraph.Add(kOutput, FloatSequenceInfoProto(Op("SequenceInsert", {earlier, result})));
  }
  const std::string encoded = std::exchange(nodes_, std::move(outer_nodes)) + subgraph.Bytes();

  for (Value& result : results) {
    loop_inputs.push_back(Op("SequenceEmpty", {}));
    result = NewName("Loop");
  }
  AddNode("Loop", loop_inputs, results, {SubgraphAttributeProto("body", encoded)});
  for (Value& result : results) result = Op("ConcatFromSequence", {result}, {{"axis", axis}});
  return results;
}

std::string GraphWriter::Serialize() const {
  constexpr int kVersionField = 2;
  Message model;
  model.Add(kIrVersion, 8).Add(kProducer, "paddle_lite");
  model.Add(kOperatorSet, Message().Add(kVersionField, 17));
  model.Add(kGraph, nodes_ + declarations_ + Message().Add(kGraphName, "model").Bytes());
  return model.Bytes();
}

}  // namespace paddle_lite::onnx
