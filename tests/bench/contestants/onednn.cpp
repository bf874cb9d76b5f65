/// oneDNN. Weights are reordered once into the format that a primitive likes, and bias and ReLU
/// are fused. Inputs and outputs have the case's layout, so any reordering of those is timed.
#include "tests/bench/contestants/contest.h"

#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <cmath>

namespace hone::bench {
namespace {

using Memory = dnnl::memory;
using Arguments = std::unordered_map<int, Memory>;
using Variants = std::map<std::string, Kernel>;

constexpr auto f32 = Memory::data_type::f32;
constexpr auto inference = dnnl::prop_kind::forward_inference;

const dnnl::engine& cpu() {
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    return engine;
}

/// Primitives that run one after another.
class Sequence {
public:
    Sequence& then(const dnnl::primitive& primitive, const Arguments& arguments) {
        m_steps.emplace_back(primitive, arguments);
        return *this;
    }
    Sequence& thenCopy(const Memory& from, const Memory& to) {
        return then(dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
    }
    void operator()() {
        for (const auto& [primitive, arguments] : m_steps)
            primitive.execute(m_stream, arguments);
        m_stream.wait();
    }

private:
    dnnl::stream m_stream{cpu()};
    std::vector<std::pair<dnnl::primitive, Arguments>> m_steps;
};

Memory wrap(float* data, const View& view) {
    return {{view.extents, f32, view.strides}, cpu(), data};
}

View rowMajor(const Numbers& extents) {
    Numbers strides(extents.size(), 1);
    for (std::size_t axis = extents.size() - 1; axis > 0; --axis)
        strides[axis - 1] = strides[axis] * extents[axis];
    return {extents, strides};
}

View pick(const View& view, std::initializer_list<int> axes) {
    View picked;
    for (const int axis : axes) {
        picked.extents.push_back(view.extents[axis]);
        picked.strides.push_back(view.strides[axis]);
    }
    return picked;
}

Memory::desc anyFormat(const Memory& memory) {
    return {memory.get_desc().get_dims(), f32, Memory::format_tag::any};
}

Memory reordered(const Memory& memory, const Memory::desc& format) {
    Memory copy(format, cpu());
    Sequence().thenCopy(memory, copy)();
    return copy;
}

dnnl::primitive_attr fusing(const dnnl::post_ops& operations) {
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(operations);
    return attributes;
}

dnnl::primitive_attr fusingRelu(dnnl::post_ops operations = {}) {
    operations.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
    return fusing(operations);
}

bool hasRelu(const Problem& problem) {
    return !problem.has("relu") || problem.number("relu") != 0;
}

Arguments product(const Memory& source, const Memory& weights, const Memory& result,
                  const Memory& bias = {}) {
    Arguments all{{DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, result}};
    if (bias)
        all[DNNL_ARG_BIAS] = bias;
    return all;
}

dnnl::matmul matmulOf(const Memory& a, const Memory& b, const Memory& c,
                      const dnnl::primitive_attr& attributes = {}) {
    return dnnl::matmul::primitive_desc(cpu(), a.get_desc(), b.get_desc(), c.get_desc(),
                                        attributes);
}

Variants matmul(const Problem& problem) {
    const View a = problem.view("a");
    const View b = problem.view("b");
    const View c = problem.view("c");
    float* left = problem.inputs()[0];
    float* right = problem.inputs()[1];
    float* out = problem.output().data();
    const Memory source = wrap(left, a);
    const Memory weights = wrap(right, b);
    const Memory result = wrap(out, c);

    const auto layout = [](const View& view) { return view.strides[2] == 1 ? 'N' : 'T'; };
    const auto leading = [](const View& view) {
        return std::max(view.strides[1], view.strides[2]);
    };
    const Kernel sgemm = [=] {
        for (std::int64_t i = 0; i < c.extents[0]; ++i)
            dnnl::sgemm(layout(a), layout(b), c.extents[1], c.extents[2], a.extents[2], 1,
                        left + i * a.strides[0], leading(a), right + i * b.strides[0], leading(b),
                        0, out + i * c.strides[0], leading(c));
    };
    return {{"matmul",
             Sequence().then(matmulOf(source, weights, result), product(source, weights, result))},
            {"sgemm", sgemm}};
}

template <class Primitive>
Sequence denseWith(const Problem& problem, const View& weightView, const Numbers& biasExtents) {
    const Memory source = wrap(problem.inputs()[0], pick(problem.view("a"), {1, 2}));
    const Memory weights = wrap(problem.constants()[0], weightView);
    const Memory bias = wrap(problem.constants()[1], rowMajor(biasExtents));
    const Memory result = wrap(problem.output().data(), pick(problem.view("c"), {1, 2}));
    const auto describe = [&](auto... kind) {
        return typename Primitive::primitive_desc(
            cpu(), kind..., source.get_desc(), anyFormat(weights), bias.get_desc(),
            result.get_desc(), hasRelu(problem) ? fusingRelu() : fusing({}));
    };
    typename Primitive::primitive_desc chosen;
    if constexpr (std::is_same_v<Primitive, dnnl::matmul>)
        chosen = describe();
    else
        chosen = describe(inference);
    return Sequence().then(
        Primitive(chosen),
        product(source, reordered(weights, chosen.weights_desc()), result, bias));
}

Variants dense(const Problem& problem) {
    const View b = problem.view("b");
    const std::int64_t n = b.extents[2];
    return {
        {"matmul", denseWith<dnnl::matmul>(problem, pick(b, {1, 2}), {1, n})},
        {"inner product", denseWith<dnnl::inner_product_forward>(problem, pick(b, {2, 1}), {n})}};
}

/// The constants are the filter, then if present the bias (which brings ReLU), scale and offset.
template <class Primitive>
Variants convolution(Problem& problem, dnnl::algorithm algorithm) {
    const Memory source = wrap(problem.inputs()[0], problem.view("source"));
    const Memory result = wrap(problem.output().data(), problem.view("result"));
    const std::vector<float*>& constants = problem.constants();
    // Through a row-major copy, any view of the filter can take the shape that oneDNN wants.
    const View filterView = problem.view("filter");
    float* plain = problem.allocate(problem.number("constants"));
    Sequence().thenCopy(wrap(constants[0], filterView),
                        wrap(plain, rowMajor(filterView.extents)))();
    const Memory filter = wrap(plain, rowMajor(problem.numbers("filter.shape")));

    const Numbers extents = problem.view("result").extents;
    const Memory bias =
        constants.size() > 1 ? wrap(constants[1], rowMajor({extents[1]})) : Memory();
    Numbers perChannel(extents.size(), 1);
    perChannel[1] = extents[1];
    dnnl::post_ops affine;
    Arguments fused;
    for (int i = 2; i < std::ssize(constants); ++i) {
        const Memory operand = wrap(constants[i], rowMajor(perChannel));
        affine.append_binary(i == 2 ? dnnl::algorithm::binary_mul : dnnl::algorithm::binary_add,
                             operand.get_desc());
        fused[DNNL_ARG_ATTR_MULTIPLE_POST_OP(i - 2) | DNNL_ARG_SRC_1] = operand;
    }

    const auto each = [&](std::int64_t value) { return Numbers(extents.size() - 2, value); };
    const Numbers pad = each(problem.number("pad"));
    Variants variants;
    for (const bool inPlace : {true, false}) {
        const typename Primitive::primitive_desc chosen(
            cpu(), inference, algorithm, inPlace ? source.get_desc() : anyFormat(source),
            anyFormat(filter), bias ? bias.get_desc() : Memory::desc(),
            inPlace ? result.get_desc() : anyFormat(result), each(problem.number("stride")),
            each(problem.number("dilation") - 1), pad, pad,
            bias ? fusingRelu(affine) : dnnl::primitive_attr());
        const auto inFormat = [](const Memory& memory, const Memory::desc& format) {
            return memory.get_desc() == format ? memory : Memory(format, cpu());
        };
        const Memory from = inFormat(source, chosen.src_desc());
        const Memory to = inFormat(result, chosen.dst_desc());
        Arguments arguments = product(from, reordered(filter, chosen.weights_desc()), to, bias);
        arguments.insert(fused.begin(), fused.end());

        Sequence sequence;
        if (from != source)
            sequence.thenCopy(source, from);
        sequence.then(Primitive(chosen), arguments);
        if (to != result)
            sequence.thenCopy(to, result);
        variants[from == source && to == result ? "direct" : "reordered"] = sequence;
    }
    return variants;
}

/// The filter, row-major, and the bias of a layer, with its batch norm folded into both. The
/// settings `bias`, `gamma`, `beta`, `mean` and `variance` give the places of its constants.
std::pair<Memory, Memory> foldedWeights(Problem& problem) {
    const View view = problem.view("filter");
    const std::int64_t outputs = view.extents[0];
    const std::int64_t elements = problem.number("constants");
    float* filter = problem.allocate(elements);
    float* bias = problem.allocate(outputs);
    Sequence().thenCopy(wrap(problem.constants()[0], view), wrap(filter, rowMajor(view.extents)))();
    for (std::int64_t output = 0; output < outputs; ++output) {
        const auto value = [&](const char* name, float otherwise) {
            return problem.has(name) ? problem.constants().at(problem.number(name))[output]
                                     : otherwise;
        };
        constexpr float epsilon = 1e-5F;
        const float scale = value("gamma", 1) / std::sqrt(value("variance", 1 - epsilon) + epsilon);
        for (float& weight : std::span(filter + output * (elements / outputs), elements / outputs))
            weight *= scale;
        bias[output] = (value("bias", 0) - value("mean", 0)) * scale + value("beta", 0);
    }
    return {wrap(filter, rowMajor(view.extents)), wrap(bias, rowMajor({outputs}))};
}

/// A convolution as it runs inside a network: its tensors are in its own formats already. A second
/// input is a residual, which it adds to `inPlace` or reads beside its result.
void addLayer(Entry& entry, Problem& problem, bool anyFormats, bool inPlace) {
    const Memory source = wrap(problem.inputs()[0], problem.view("source"));
    const Memory result = wrap(problem.output().data(), problem.view("result"));
    const auto [filter, bias] = foldedWeights(problem);
    const auto describe = [&, &filter = filter, &bias = bias](const Memory::desc& to,
                                                              const dnnl::post_ops& fused) {
        const Numbers pad(2, problem.number("pad"));
        return dnnl::convolution_forward::primitive_desc(
            cpu(), inference, dnnl::algorithm::convolution_auto,
            anyFormats ? anyFormat(source) : source.get_desc(), anyFormat(filter), bias.get_desc(),
            to, Numbers(2, problem.number("stride")), pad, pad,
            hasRelu(problem) ? fusingRelu(fused) : fusing(fused));
    };
    const Memory::desc format =
        describe(anyFormats ? anyFormat(result) : result.get_desc(), dnnl::post_ops()).dst_desc();
    const bool hasResidual = problem.inputs().size() > 1;
    dnnl::post_ops fused;
    if (inPlace)
        fused.append_sum();
    else if (hasResidual)
        fused.append_binary(dnnl::algorithm::binary_add, format);
    const auto chosen = describe(format, fused);

    const Memory to(format, cpu());
    Arguments arguments = product(reordered(source, chosen.src_desc()),
                                  reordered(filter, chosen.weights_desc()), to, bias);
    Sequence wrapped;
    if (hasResidual) {
        const Memory residual =
            reordered(wrap(problem.inputs()[1], problem.view("result")), format);
        if (inPlace)
            wrapped.thenCopy(residual, to);
        else
            arguments[DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1] = residual;
    }
    const dnnl::convolution_forward primitive(chosen);
    const std::string name = std::string(anyFormats ? "own formats " : "channels-last ") +
                             (inPlace ? "in place " : "") + chosen.impl_info_str();
    entry.variants[name] = Sequence().then(primitive, arguments);
    entry.wrapped[name] = wrapped.then(primitive, arguments).thenCopy(to, result);
}

Sequence& thenSoftmax(Sequence& sequence, const Memory& from, const Memory& to) {
    const dnnl::softmax_forward::primitive_desc rows(
        cpu(), inference, dnnl::algorithm::softmax_accurate, from.get_desc(), to.get_desc(),
        from.get_desc().get_ndims() - 1);
    return sequence.then(dnnl::softmax_forward(rows), {{DNNL_ARG_SRC, from}, {DNNL_ARG_DST, to}});
}

Variants softmax(const Problem& problem) {
    const View view = rowMajor(problem.numbers("shape"));
    Sequence sequence;
    return {{"softmax", thenSoftmax(sequence, wrap(problem.inputs()[0], view),
                                    wrap(problem.output().data(), view))}};
}

Variants layerNorm(const Problem& problem) {
    const View view = rowMajor(problem.numbers("shape"));
    const Memory source = wrap(problem.inputs()[0], view);
    const dnnl::layer_normalization_forward::primitive_desc rows(
        cpu(), inference, source.get_desc(), source.get_desc(), 1e-5F,
        dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift);
    return {{"layer norm",
             Sequence().then(dnnl::layer_normalization_forward(rows),
                             {{DNNL_ARG_SRC, source},
                              {DNNL_ARG_SCALE, wrap(problem.constants()[0], pick(view, {1}))},
                              {DNNL_ARG_SHIFT, wrap(problem.constants()[1], pick(view, {1}))},
                              {DNNL_ARG_DST, wrap(problem.output().data(), view)}})}};
}

Variants attention(const Problem& problem) {
    const Numbers shape = problem.numbers("shape");
    const View view = rowMajor(shape);
    const Memory queries = wrap(problem.inputs()[0], view);
    const Memory keys = wrap(problem.inputs()[1], pick(view, {0, 2, 1}));
    const Memory values = wrap(problem.inputs()[2], view);
    const Memory scores({{shape[0], shape[1], shape[1]}, f32, Memory::format_tag::abc}, cpu());
    const Memory result = wrap(problem.output().data(), view);
    dnnl::post_ops scale;
    scale.append_eltwise(dnnl::algorithm::eltwise_linear,
                         1 / std::sqrt(static_cast<float>(shape[2])), 0);

    Sequence sequence;
    sequence.then(matmulOf(queries, keys, scores, fusing(scale)), product(queries, keys, scores));
    thenSoftmax(sequence, scores, scores);
    sequence.then(matmulOf(scores, values, result), product(scores, values, result));
    return {{"three primitives", sequence}};
}

Variants variantsOf(Problem& problem) {
    const std::string& operation = problem.text("operation");
    if (operation == "matmul")
        return problem.constants().empty() ? matmul(problem) : dense(problem);
    if (operation == "convolution")
        return convolution<dnnl::convolution_forward>(problem, dnnl::algorithm::convolution_direct);
    if (operation == "deconvolution")
        return convolution<dnnl::deconvolution_forward>(problem,
                                                        dnnl::algorithm::deconvolution_direct);
    if (operation == "softmax")
        return softmax(problem);
    if (operation == "layer norm")
        return layerNorm(problem);
    if (operation == "attention")
        return attention(problem);
    return {};
}

} // namespace

Entry enter(Problem& problem) {
    const dnnl::version_t& version = *dnnl::version();
    Entry entry{.version = std::to_string(version.major) + "." + std::to_string(version.minor) +
                           "." + std::to_string(version.patch),
                .variants = variantsOf(problem)};
    if (problem.text("operation") == "layer") {
        for (const bool anyFormats : {false, true}) {
            addLayer(entry, problem, anyFormats, false);
            if (problem.inputs().size() > 1)
                addLayer(entry, problem, anyFormats, true);
        }
    }
    return entry;
}

} // namespace hone::bench
