#include "tests/fuzz/mutators.h"

#include <onnx/onnx_pb.h>

#include <limits>

namespace hone::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

/// A field that is set, or one item of a repeated one.
struct Slot {
    Message* owner;
    const FieldDescriptor* field;
    int item;
};

void collectSlots(Message& message, std::vector<Slot>& slots) {
    constexpr int mostItems = 12;
    const auto* reflection = message.GetReflection();
    std::vector<const FieldDescriptor*> fields;
    reflection->ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
        const bool nests = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
        const int count = field->is_repeated() ? reflection->FieldSize(message, field) : 1;
        for (int item = 0; item < (nests ? count : std::min(count, mostItems)); ++item) {
            slots.push_back({&message, field, item});
            if (nests)
                collectSlots(field->is_repeated()
                                 ? *reflection->MutableRepeatedMessage(&message, field, item)
                                 : *reflection->MutableMessage(&message, field),
                             slots);
        }
    }
}

/// Gives `slot` an edge number, or the value of `like`, which is a slot of the same field.
void refill(const Slot& slot, const Slot& like, test::Dice& dice) {
    const auto [owner, field, item] = slot;
    const auto* access = owner->GetReflection();
    const bool many = field->is_repeated();
    const Int number = edgeNumber(dice);
    const float real =
        dice.percent(10) ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(number) / 2;
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT64) {
        many ? access->SetRepeatedInt64(owner, field, item, number)
             : access->SetInt64(owner, field, number);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32 && !many) {
        access->SetInt32(owner, field, dice.below(18));
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT) {
        many ? access->SetRepeatedFloat(owner, field, item, real)
             : access->SetFloat(owner, field, real);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        many ? access->SetRepeatedString(
                   owner, field, item,
                   dice.percent(10) ? "" : access->GetRepeatedString(*like.owner, field, like.item))
             : access->SetString(owner, field, access->GetString(*like.owner, field));
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE && many) {
        const std::string bytes =
            access->GetRepeatedMessage(*like.owner, field, like.item).SerializeAsString();
        access->AddMessage(owner, field)->ParseFromString(bytes);
    }
}

void changeField(::onnx::ModelProto& model, ::onnx::ModelProto& donor, test::Dice& dice) {
    std::vector<Slot> slots;
    collectSlots(model, slots);
    const Slot slot = dice.pick(slots);
    const auto* access = slot.owner->GetReflection();
    if (slot.field->is_repeated() && dice.percent(20)) {
        access->SwapElements(slot.owner, slot.field, slot.item,
                             access->FieldSize(*slot.owner, slot.field) - 1);
        access->RemoveLast(slot.owner, slot.field);
    } else if (dice.percent(5)) {
        access->ClearField(slot.owner, slot.field);
    } else {
        collectSlots(donor, slots);
        std::erase_if(slots, [&](const Slot& other) { return other.field != slot.field; });
        refill(slot, dice.pick(slots), dice);
    }
}

/// Shape rules see the values of constants alone, and ONNX's own cases have hardly any.
void fixAnInput(::onnx::GraphProto& graph, test::Dice& dice) {
    const ::onnx::ValueInfoProto& input = graph.input(dice.below(graph.input_size()));
    ::onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(input.name());
    const bool isFloat = input.type().tensor_type().elem_type() == ::onnx::TensorProto::FLOAT;
    tensor.set_data_type(isFloat ? ::onnx::TensorProto::FLOAT : ::onnx::TensorProto::INT64);
    Int count = 1;
    for (const auto& extent : input.type().tensor_type().shape().dim()) {
        tensor.add_dims(std::clamp<Int>(extent.dim_value(), 0, count < 16 ? 8 : 1));
        count *= *tensor.dims().rbegin();
    }
    for (; count > 0; --count) {
        const Int value = dice.percent(80) ? dice.between(-1, 3) : edgeNumber(dice);
        isFloat ? tensor.add_float_data(static_cast<float>(value)) : tensor.add_int64_data(value);
    }
}

/// Adds a node of `donor` that reads the last result, and any other tensors.
void graftNode(::onnx::GraphProto& graph, const ::onnx::GraphProto& donor, test::Dice& dice) {
    std::vector<std::string> names{""};
    for (const auto& input : graph.input())
        names.push_back(input.name());
    for (const auto& node : graph.node())
        names.insert(names.end(), node.output().begin(), node.output().end());
    ::onnx::NodeProto& node = *graph.add_node() = donor.node(dice.below(donor.node_size()));
    for (int at = 0; at < node.input_size(); ++at)
        node.set_input(at, at == 0 ? names.back() : dice.pick(names));
    for (std::string& output : *node.mutable_output())
        output += std::to_string(graph.node_size());
    if (graph.output_size() > 0 && node.output_size() > 0)
        graph.mutable_output(0)->set_name(node.output(0));
}

/// Moves all nodes into a function, and calls that.
void wrapInFunction(::onnx::ModelProto& model) {
    ::onnx::GraphProto& graph = *model.mutable_graph();
    ::onnx::FunctionProto& function = *model.add_functions();
    function.set_name("f" + std::to_string(model.functions_size()));
    function.mutable_node()->Swap(graph.mutable_node());
    ::onnx::NodeProto& call = *graph.add_node();
    call.set_op_type(function.name());
    for (const auto& input : graph.input())
        call.add_input(*function.add_input() = input.name());
    for (const auto& output : graph.output())
        call.add_output(*function.add_output() = output.name());
}

} // namespace

std::string mutatedModel(const std::string& bytes, const std::string& donor, test::Dice& dice) {
    ::onnx::ModelProto model;
    ::onnx::ModelProto other;
    if (!model.ParseFromString(bytes) || !model.has_graph() || !other.ParseFromString(donor))
        return donor;
    if (model.graph().input_size() > 0 && dice.percent(12))
        fixAnInput(*model.mutable_graph(), dice);
    else if (other.graph().node_size() > 0 && dice.percent(20))
        graftNode(*model.mutable_graph(), other.graph(), dice);
    else if (dice.percent(2))
        wrapInFunction(model);
    else
        changeField(model, other, dice);
    return model.SerializeAsString();
}

} // namespace hone::fuzz
