#include "layoutcheck/formats/xnnpack_reader.h"

#include <algorithm>
#include <map>

#include "layoutcheck/formats/flat_file.h"
#include "layoutcheck/formats/input_error.h"
#include "xnnpack_generated.h"

namespace layoutcheck {
namespace {

constexpr std::uint32_t kInsertedHandle = 65535;
constexpr std::size_t kMostXnnpackDims = 6;

// A header "XH00" gives the FlatBuffer's offset and length. The copy is aligned, as a verifier
// needs.
std::vector<std::uint8_t> graph_bytes(pte::Bytes data) {
  if (data.size() < 18 || !pte::has_identifier(data, "XH00")) return {};
  std::array<std::uint32_t, 2> place{};
  std::memcpy(place.data(), &data[10], sizeof place);
  if (std::uint64_t{place[0]} + place[1] > data.size()) return {};
  const pte::Bytes graph = data.subspan(place[0], place[1]);
  return {graph.begin(), graph.end()};
}

class XnnpackReader {
 public:
  XnnpackReader(const Program& method, const Instruction& call, const xnn::Graph& graph)
      : method_(method), call_(call), graph_(graph) {}

  XnnpackGraph read() && {
    for (const xnn::Value* const value : pte::entries_of(graph_.values())) {
      const auto* const quantized = value->content_as_QuantizedTensor();
      read_value(present(quantized != nullptr ? quantized->tensor() : value->content_as_Tensor()));
    }
    for (const xnn::Node* const node : pte::entries_of(graph_.nodes())) {
      if (node->op() == nullptr || node->op_type() > xnn::Operator_MAX) continue;
      budget_.spend(sizeof(XnnpackNode));
      if (auto read = read_node(*node)) {
        read->name = xnn::EnumNameOperator(node->op_type());
        if (read->name.starts_with("cat")) read->name = "cat";
        read->is_inserted = node->debug_handle() == kInsertedHandle;
        read_.nodes.push_back(std::move(*read));
      }
    }
    return std::move(read_);
  }

 private:
  template <class Table>
  static const Table& present(const Table* table) {
    if (table == nullptr) throw InputError("the graph lacks a table");
    return *table;
  }

  pte::Bytes bytes_of_constant(std::uint32_t index) const {
    if (index == 0 || index >= flatbuffers::VectorLength(graph_.constants())) return {};
    const auto found = method_.delegate_weights.find(
        flatbuffers::GetStringView(graph_.constants()->Get(index)->name()));
    return found == method_.delegate_weights.end() ? pte::Bytes() : found->second;
  }

  void read_value(const xnn::Tensor& tensor) {
    budget_.spend(sizeof(XnnpackValue));
    XnnpackValue value{.sizes = budget_.list<Dims>(tensor.sizes()),
                       .is_constant = tensor.constant_index() > 0,
                       .bytes = bytes_of_constant(tensor.constant_index())};
    if (value.sizes.size() > kMostXnnpackDims) throw InputError("a value has too many dims");
    // Four bytes hold a whole number of elements of any of XNNPACK's dtypes.
    value.may_be_uniform = value.is_constant && pte::starts_uniform(value.bytes, 4);
    if (tensor.flags() != 0 && tensor.argument() < call_.args.size()) {
      (tensor.flags() == 1 ? value.input : value.output) =
          method_.tensor_at(call_.args[tensor.argument()]);
    }
    positions_[tensor.id()] = read_.values.size();
    read_.values.push_back(std::move(value));
  }

  std::size_t position_of(std::uint32_t id) const {
    const auto found = positions_.find(id);
    if (found == positions_.end()) throw InputError("a node uses a value that the graph lacks");
    return found->second;
  }

  template <class Table>
  XnnpackNode unary(XnnpackOp op, const xnn::Node& node) const {
    const auto& table = *static_cast<const Table*>(node.op());
    return {
        .op = op, .inputs = {position_of(table.input())}, .output = position_of(table.output())};
  }

  XnnpackNode binary(XnnpackOp op, const xnn::Node& node) const {
    const auto& table = *static_cast<const xnn::Binary*>(node.op());
    return {.op = op,
            .inputs = {position_of(table.left()), position_of(table.right())},
            .output = position_of(table.output())};
  }

  XnnpackNode cat(std::size_t count, const xnn::Node& node) const {
    const auto& table = *static_cast<const xnn::Cat*>(node.op());
    const std::array ids{table.first(), table.second(), table.third(), table.fourth(),
                         table.fifth()};
    XnnpackNode read{.op = XnnpackOp::Resize, .output = position_of(table.output())};
    for (const std::uint32_t id : std::span(ids).first(count)) {
      read.inputs.push_back(position_of(id));
    }
    return read;
  }

  XnnpackNode transpose(const xnn::Node& node) {
    XnnpackNode read = unary<xnn::Transpose>(XnnpackOp::Transpose, node);
    read.order = budget_.list<Dims>(node.op_as_permute()->order());
    if (!std::ranges::is_permutation(read.order,
                                     Dims::iota(read_.values[read.output].sizes.size()))) {
      throw InputError("a transpose has no valid order");
    }
    return read;
  }

  XnnpackNode convolution(const xnn::Node& node) const {
    const auto& table = *static_cast<const xnn::Convolution*>(node.op());
    const bool is_thin = table.kernel_height() == 1 || table.kernel_width() == 1;
    return unary<xnn::Convolution>(is_thin ? XnnpackOp::Linear : XnnpackOp::Convolution, node);
  }

  std::optional<XnnpackNode> read_node(const xnn::Node& node) {
    using enum XnnpackOp;
    using enum xnn::Operator;
    // clang-format off
    switch (node.op_type()) {
      case Operator_abs: case Operator_approximate_gelu: case Operator_ceil: case Operator_clamp:
      case Operator_clone: case Operator_convert: case Operator_cos: case Operator_exp:
      case Operator_floor: case Operator_gelu: case Operator_hardswish: case Operator_log:
      case Operator_neg: case Operator_rsqrt: case Operator_sigmoid: case Operator_sin:
      case Operator_sqrt: case Operator_square: case Operator_tanh:
        return unary<xnn::Unary>(Elementwise, node);
      case Operator_elu: case Operator_leaky_relu:
        return unary<xnn::UnaryAfterOne>(Elementwise, node);
      case Operator_add: case Operator_div: case Operator_maximum: case Operator_minimum:
      case Operator_mul: case Operator_prelu: case Operator_sub:
        return binary(Elementwise, node);
      case Operator_convolution: case Operator_depthwise_convolution:
      case Operator_transposed_convolution:
        return convolution(node);
      case Operator_softmax: return unary<xnn::Unary>(Softmax, node);
      case Operator_permute: return transpose(node);
      case Operator_reshape: return unary<xnn::UnaryAfterTwo>(Reshape, node);
      case Operator_linear: return unary<xnn::Linear>(Linear, node);
      case Operator_bmm: return binary(MatMul, node);
      case Operator_mean: return unary<xnn::Unary>(Resize, node);
      case Operator_upsample: return unary<xnn::UnaryAfterTwo>(Resize, node);
      case Operator_pad: case Operator_slice: return unary<xnn::UnaryAfterThree>(Resize, node);
      case Operator_avg_pool: case Operator_max_pool: return unary<xnn::Pooling>(Resize, node);
      case Operator_cat2: return cat(2, node);
      case Operator_cat3: return cat(3, node);
      case Operator_cat4: return cat(4, node);
      case Operator_cat5: return cat(5, node);
      case Operator_argmax_pool: case Operator_attention: case Operator_NONE: break;
    }
    // clang-format on
    return std::nullopt;
  }

  const Program& method_;
  const Instruction& call_;
  const xnn::Graph& graph_;
  pte::Budget budget_;
  std::map<std::uint32_t, std::size_t> positions_;
  XnnpackGraph read_;
};

}  // namespace

std::optional<XnnpackGraph> read_xnnpack_graph(const Program& method, const Instruction& call) try {
  const std::vector<std::uint8_t> bytes = graph_bytes(call.data);
  const bool is_known = pte::has_identifier(bytes, "XN00") || pte::has_identifier(bytes, "XN01");
  if (!is_known || !pte::verifier_of(bytes, bytes.size()).VerifyBuffer<xnn::Graph>(nullptr)) {
    return std::nullopt;
  }
  return XnnpackReader(method, call, *flatbuffers::GetRoot<xnn::Graph>(bytes.data())).read();
} catch (const InputError&) {
  return std::nullopt;  // Whether the runtime loads it is for the whole run to show.
}

}  // namespace layoutcheck
