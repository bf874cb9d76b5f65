#include "tests/support/random_workload.h"

#include "tests/support/workload_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hone::test {
namespace {

using Writer = WorkloadWriter;
using Axes = Writer::Axes;
using Tensor = Writer::Tensor;
using Value = Writer::Value;

constexpr Int mostPoints = 6000;

Int randomExtent(Dice& dice) {
    // Rows of 4 KiB get padding, and long reductions are split.
    if (dice.percent(6))
        return dice.pick<Int>({96, 128, 130, 257, 512, 1024, 1031});
    return dice.pick<Int>(
        {1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 11, 13, 16, 17, 24, 31, 32, 37, 64, 67});
}

Value infix(const Value& a, char symbol, const Value& b) {
    return {fmt::format("({} {} {})", a.text, symbol, b.text),
            symbol == '*' ? a.bound * b.bound : a.bound + b.bound, a.exact && b.exact};
}

/// Keeps exact values within the integers of f32, and the rounding errors of the others small.
Value tamed(const Value& value, double terms = 1) {
    if (value.bound * terms <= (value.exact ? 1e6 : 200))
        return value;
    if (value.exact && value.bound <= 3)
        return value;
    return {fmt::format("min(max({}, -3), 3)", value.text), 3, value.exact};
}

/// Bodies over given axes that read new and existing tensors in every way the language allows.
class RandomBody {
public:
    RandomBody(Dice& dice, Writer& writer, Axes axes)
        : m_dice(dice), m_writer(writer), m_axes(std::move(axes)) {
        for (const Writer::Axis& axis : m_axes)
            m_ranges.push_back({0, axis.extent - 1});
    }

    /// A random expression that holds `seed`. It may read no other tensor.
    Value around(Value seed, int operations) {
        for (int count = 0; count < operations; ++count)
            seed = tamed(extend(seed));
        return seed;
    }

    Value anyRead() {
        if (!m_writer.tensors().empty() && m_dice.percent(55)) {
            const Tensor tensor = m_dice.pick(m_writer.tensors());
            if (std::isfinite(tensor.element.bound))
                return readOf(tensor);
        }
        return readOfNew();
    }

private:
    Value leaf() {
        if (m_dice.percent(25))
            return {std::to_string(m_dice.between(-2, 3)), 3};
        return around(anyRead(), m_dice.percent(20) ? 1 : 0);
    }

    Value extend(const Value& value) {
        const int kind = m_dice.below(100);
        if (kind < 8)
            return {fmt::format("{}({})", kind < 4 ? "-" : "abs", value.text), value.bound,
                    value.exact};
        if (kind < 20)
            return rounded(tamed({value.text, value.bound, false}));
        if (kind < 25)
            return quotient(value, leaf());
        if (kind < 28)
            return arithmetic(value, '+', gathered(value));
        if (kind < 31 && !m_axes.empty())
            return arithmetic(value, '-', {fmt::format("({} % 5)", m_dice.pick(m_axes).name), 4});
        if (kind < 33 && value.exact)
            return {fmt::format("{}({} * 0.25)",
                                m_dice.pick<std::string>({"floor", "ceil", "round"}), value.text),
                    value.bound};
        Value a = value;
        Value b = leaf();
        if (m_dice.percent(40))
            std::swap(a, b);
        if (kind < 75)
            return arithmetic(a, m_dice.pick<char>({'+', '-', '*', '*'}), b);
        const std::string head =
            kind < 87 ? m_dice.pick<std::string>({"max(", "min("}) : "select(" + condition() + ", ";
        return {fmt::format("{}{}, {})", head, a.text, b.text), std::max(a.bound, b.bound),
                a.exact && b.exact};
    }

    /// A read of any tensor, some of whose indices come from `value` or from a new tensor.
    Value gathered(const Value& value) {
        Tensor tensor =
            m_writer.tensors().empty() || m_dice.percent(30)
                ? m_writer.input({m_dice.between(1, 5), m_axes.empty() ? 2 : m_axes.back().extent})
                : m_dice.pick(m_writer.tensors());
        if (!std::isfinite(tensor.element.bound))
            return readOfNew();
        std::vector<std::string> indices;
        for (const Int extent : tensor.shape) {
            if (!indices.empty() && m_dice.percent(70))
                indices.push_back(text(indexWithin(extent)));
            else
                indices.push_back(fmt::format("i32({}) + 1", value.exact && m_dice.percent(40)
                                                                 ? value.text
                                                                 : readOfNew().text));
        }
        Value element = Writer::read(tensor, fmt::format("{}", fmt::join(indices, ", ")));
        return {element.text + m_dice.pick<std::string>({" else 0", " else -2"}),
                std::max(element.bound, 2.0), element.exact};
    }

    static Value arithmetic(const Value& a, char symbol, const Value& b) {
        Value result = infix(a, symbol, b);
        if (result.bound <= (result.exact ? 1e6 : 200))
            return result;
        return infix(tamed(a, 1e6), symbol, tamed(b, 1e6));
    }

    static Value quotient(Value dividend, Value divisor) {
        dividend.exact = divisor.exact = false;
        dividend = tamed(dividend);
        return {fmt::format("({} / (abs({}) + 1))", dividend.text, tamed(divisor).text),
                dividend.bound, false};
    }

    Value rounded(const Value& value) {
        const auto form = m_dice.pick<std::string>(
            {"exp(min({}, 2))", "log(abs({}) + 1)", "sqrt(abs({}) + 1)", "tanh({})", "erf({})",
             "erfc({})", "expm1(min({}, 2))", "log1p(abs({}))", "({} / 3)", "({} * 0.1)",
             "(2 / (abs({}) + 1))", "sin({})", "cos({})", "sigmoid({})", "rsqrt(abs({}) + 1)",
             "pow(abs({}) + 1, -0.3)", "pow(tanh({}), 3)"});
        return {fmt::format(fmt::runtime(form), value.text), std::max(value.bound, 8.0), false};
    }

    std::string condition() {
        const int kind = m_dice.below(100);
        if (kind < 10)
            return "not " + condition();
        if (kind < 30) {
            const std::string first = condition();
            return fmt::format("({} {} {})", first, kind < 20 ? "and" : "or", condition());
        }
        const auto side = [&] { return kind < 65 ? text(anyIndex()) : readOfNew().text; };
        const std::string left = side();
        const auto comparison = m_dice.pick<std::string>({"<", "<=", ">", ">=", "==", "!="});
        const std::string right = kind < 90 ? side() : kind < 95 ? "1" : side() + " * 2 - 1";
        return fmt::format("{} {} {}", left, comparison, right);
    }

    Index anyIndex() { return randomIndex(m_dice, countOf(m_axes), m_dice.below(3)); }

    [[nodiscard]] std::string text(const Index& index) const {
        return toText(index, [&](int axis) { return m_axes[axis].name; });
    }

    Value readAt(const Tensor& tensor, const std::vector<Index>& indices) {
        std::vector<std::string> texts;
        bool needsElse = m_dice.percent(3);
        for (int axis = 0; axis < countOf(indices); ++axis) {
            texts.push_back(text(indices[axis]));
            needsElse = needsElse || !bounds(indices[axis], m_ranges).within(tensor.shape[axis]);
        }
        Value value = Writer::read(tensor, fmt::format("{}", fmt::join(texts, ", ")));
        if (needsElse)
            value.text += fmt::format(" else {}", m_dice.pick<int>({0, 0, 1, -2}));
        value.bound = std::max(value.bound, 2.0);
        return value;
    }

    Index indexWithin(Int extent) {
        std::vector<Index> fitting;
        for (int axis = 0; axis < countOf(m_axes); ++axis) {
            if (m_axes[axis].extent == extent)
                fitting.push_back(Index::variable(axis));
        }
        if (!fitting.empty() && m_dice.percent(80))
            return m_dice.pick(fitting);
        Index index = anyIndex();
        if (bounds(index, m_ranges).within(extent) || m_dice.percent(40))
            return index;
        return m_dice.percent(50) ? floorMod(index, extent) : minOf(maxOf(index, 0), extent - 1);
    }

    Value readOf(const Tensor& tensor) {
        std::vector<Index> indices;
        for (const Int extent : tensor.shape)
            indices.push_back(indexWithin(extent));
        return readAt(tensor, indices);
    }

    Value readOfNew() {
        std::vector<Index> indices;
        for (int axis = 0; axis < countOf(m_axes); ++axis) {
            if (m_dice.percent(75))
                indices.push_back(m_dice.percent(75) ? Index::variable(axis) : anyIndex());
        }
        if (m_dice.percent(25))
            m_dice.shuffle(indices);
        std::vector<Int> shape;
        Int elements = 1;
        for (Index& index : indices) {
            const Interval range = bounds(index, m_ranges);
            const Int pad = range.size() > 2 && m_dice.percent(12) ? 1 : 0;
            index = index - range.min - pad;
            shape.push_back(std::min(range.size() - 2 * pad, 8 * mostPoints / elements));
            elements *= shape.back();
        }
        const bool isTable = elements <= 40 && m_dice.percent(25);
        return readAt(isTable ? m_writer.table(shape) : m_writer.input(shape), indices);
    }

    Dice& m_dice;
    Writer& m_writer;
    Axes m_axes;
    std::vector<Interval> m_ranges;
};

class Generator {
public:
    explicit Generator(Dice& dice) : m_dice(dice), m_writer(dice) {}

    std::string run() && {
        chain();
        if (m_dice.percent(5)) {
            m_writer.switchType();
            chain();
        }
        return m_writer.finish();
    }

private:
    void chain() {
        const int kind = m_dice.below(100);
        Tensor last = kind < 22   ? contraction()
                      : kind < 44 ? convolution()
                      : kind < 58 ? rows()
                                  : freeStage();
        for (int more = m_dice.below(4); more > 0; --more)
            last = std::isfinite(last.element.bound) && m_dice.percent(70) ? consumerOf(last)
                                                                           : freeStage();
    }

    /// Up to `count` more axes, named from `letters`, while the points stay within `limit`.
    Axes axesFrom(std::string_view letters, int count, Int limit) {
        Axes axes;
        for (const char letter : letters.substr(0, count))
            axes.push_back({std::string(1, letter),
                            std::clamp<Int>(limit / pointsOf(axes), 1, randomExtent(m_dice))});
        return axes;
    }

    Tensor stageAround(const Axes& spatial, const Axes& reduced, const Value& seed) {
        const auto reduction =
            reduced.empty() ? "" : m_dice.pick<std::string>({"sum", "sum", "sum", "max", "min"});
        const Value body =
            RandomBody(m_dice, m_writer, joined(spatial, reduced)).around(seed, m_dice.below(4));
        const Value term = tamed(body, static_cast<double>(pointsOf(reduced)));
        if (reduced.empty() || m_dice.percent(75))
            return m_writer.stage(spatial, term, reduction, reduced);
        // An extent that depends on an axis, or the position of an extremum, or both.
        const bool searches = term.exact && m_dice.percent(50);
        std::vector<std::string> axes;
        for (const auto& [name, extent] : reduced) {
            axes.push_back(
                spatial.empty() || (searches && m_dice.percent(60))
                    ? fmt::format("{}: {}", name, extent)
                    : fmt::format("{}: min({} + 1, {})", name, m_dice.pick(spatial).name, extent));
        }
        const auto points = static_cast<double>(pointsOf(reduced));
        return m_writer.stage(
            spatial,
            {fmt::format("{}({}({}) {})", m_writer.writesF32() ? "f32" : "f64",
                         searches ? m_dice.pick<std::string>({"argmax", "argmin"}) : reduction,
                         fmt::join(axes, ", "), term.text),
             searches ? points : term.bound * points, term.exact});
    }

    Tensor freeStage() {
        const Axes spatial = axesFrom("ijkl", m_dice.pick<int>({0, 1, 1, 2, 2, 2, 3, 4}), 2000);
        const Axes reduced =
            axesFrom("rs", m_dice.pick<int>({0, 0, 1, 1, 2}), mostPoints / pointsOf(spatial));
        // A stage that reads nothing is f32.
        if (m_writer.writesF32() && m_dice.percent(6))
            return stageAround(spatial, reduced, {"2", 2});
        return stageAround(spatial, reduced,
                           RandomBody(m_dice, m_writer, joined(spatial, reduced)).anyRead());
    }

    /// An epilogue, a transpose, a reduction of some axes, or a sliding window.
    Tensor consumerOf(const Tensor& producer) {
        Axes axes;
        for (const Int extent : producer.shape)
            axes.push_back({fmt::format("a{}", axes.size()), extent});
        if (!axes.empty() && m_dice.percent(25))
            return windowOver(producer, axes);
        const Value element = Writer::read(producer, axes);
        if (m_dice.percent(20))
            m_dice.shuffle(axes);
        const auto kept = axes.end() - (m_dice.percent(25) ? m_dice.between(0, countOf(axes)) : 0);
        return stageAround({axes.begin(), kept}, {kept, axes.end()}, element);
    }

    Tensor windowOver(const Tensor& producer, Axes axes) {
        const int sliding = m_dice.below(countOf(axes));
        const Int stride = m_dice.between(1, 2);
        std::vector<std::string> indices;
        for (const Writer::Axis& axis : axes)
            indices.push_back(axis.name);
        indices[sliding] += fmt::format("*{} + r - {}", stride, m_dice.below(2));
        axes[sliding].extent = ceilDiv(axes[sliding].extent, stride);
        const Axes window = {{"r", m_dice.between(2, 3)}};
        const Value element = Writer::read(producer, fmt::format("{}", fmt::join(indices, ", ")));
        if (const int kind = m_dice.below(100); kind < 30)
            return m_writer.stage(
                axes, {element.text + (kind < 20 ? " else -inf" : " else inf"), INFINITY},
                kind < 20 ? "max" : "min", window);
        return stageAround(axes, window, {element.text + " else 0", element.bound, element.exact});
    }

    Value operandOver(Axes axes, int constantPercent) {
        if (m_dice.percent(35))
            m_dice.shuffle(axes);
        Value value = m_writer.operand(axes, constantPercent);
        if (m_dice.percent(80))
            return value;
        return Writer::read(m_writer.stage(axes, infix(value, '+', {"1", 1})), axes);
    }

    Value productOf(const Value& a, const Value& b) {
        return m_dice.percent(70) ? infix(a, '*', b) : infix(b, '*', a);
    }

    Tensor contraction() {
        const Axes batch = axesFrom("b", m_dice.percent(25) ? 1 : 0, 3);
        const Axes rows = axesFrom("ih", m_dice.percent(20) ? 2 : 1, 130);
        const Axes columns = axesFrom("j", 1, mostPoints / pointsOf(rows));
        const Axes depth = axesFrom("kl", m_dice.percent(20) ? 2 : 1,
                                    40 * mostPoints / pointsOf(joined(rows, columns)));
        const Value left = operandOver(joined(joined(batch, rows), depth), 10);
        const Value right = operandOver(joined(joined(batch, depth), columns), 40);
        return m_writer.stage(joined(joined(batch, rows), columns), productOf(left, right), "sum",
                              depth);
    }

    /// Plain, strided, dilated, grouped, depthwise or transposed; channels first or last.
    Tensor convolution() {
        const bool isPlain = m_dice.percent(45);
        const auto draw = [&](Int plain, const std::vector<Int>& others) {
            return isPlain ? plain : m_dice.pick(others);
        };
        const Int taps = draw(3, {1, 2, 3, 3, 4, 5});
        const Int stride = draw(1, {1, 1, 1, 2, 2, 3});
        const Int dilation = draw(1, {1, 1, 1, 2});
        const Int spread = stride == 1 ? draw(1, {1, 1, 2, 2, 3}) : 1;
        const Int groups = draw(1, {1, 1, 1, 2, 9});
        const Int inner = groups > 2 ? 1 : m_dice.pick<Int>({1, 3, 4, 8, 16});
        const Int outer = groups > 2 ? 1 : m_dice.pick<Int>({1, 5, 8, 16, 19});
        const Int pad = m_dice.between(0, taps - 1);
        const bool channelsLast = m_dice.percent(70);
        const auto ordered = [&](const Writer::Axis& n, const Writer::Axis& y,
                                 const Writer::Axis& x, const Writer::Axis& c) {
            return channelsLast ? Axes{n, y, x, c} : Axes{n, c, y, x};
        };
        const Writer::Axis batch{"n", m_dice.percent(20) ? 2 : 1};
        const Writer::Axis height{"y", m_dice.between(1, 9)};
        const Writer::Axis width{"x", m_dice.between(1, 10)};
        const auto reach = [&](const Writer::Axis& axis) {
            return Writer::Axis{axis.name, (axis.extent - 1) * stride + (taps - 1) * dilation + 1};
        };
        const auto stored = [&](const Writer::Axis& axis) {
            return Writer::Axis{axis.name,
                                std::max<Int>(1, (reach(axis).extent - 2 * pad) / spread)};
        };
        const Writer::Axis channels{"c", inner * groups};
        const Tensor image =
            m_writer.input(extentsOf(ordered(batch, stored(height), stored(width), channels)), 5);
        const auto paddedAt = [&](const std::string& y, const std::string& x,
                                  const std::string& c) {
            const auto shifted = [&](const std::string& index) {
                return Writer::Axis{fmt::format("({} - {}) / {}", index, pad, spread)};
            };
            Value value = Writer::read(image, ordered(batch, shifted(y), shifted(x), {c}));
            value.text += " else 0";
            if (spread > 1)
                value.text =
                    fmt::format("select(({0} - {2}) % {4} == 0 and ({1} - {2}) % {4} == 0, "
                                "{3}, 0)",
                                y, x, pad, value.text, spread);
            return value;
        };
        const std::string y = fmt::format("y*{} + r*{}", stride, dilation);
        const std::string x = fmt::format("x*{} + s*{}", stride, dilation);
        const std::string c = fmt::format("(o / {})*{} + c", outer, inner);
        Value pixel = paddedAt(y, x, c);
        if (m_dice.percent(60))
            pixel =
                Writer::read(m_writer.stage(ordered(batch, reach(height), reach(width), channels),
                                            paddedAt("y", "x", "c")),
                             ordered(batch, {y}, {x}, {c}));
        const Writer::Axis filters{"o", outer * groups};
        const Axes window = {{"r", taps}, {"s", taps}, {"c", inner}};
        const Value weight = operandOver(joined(window, {filters}), 80);
        return m_writer.stage(ordered(batch, height, width, filters), productOf(pixel, weight),
                              "sum", window);
    }

    /// A softmax or a norm along one axis, maybe of a product and followed by one, as in attention.
    Tensor rows() {
        const Axes outer = axesFrom("ih", m_dice.below(3), 40);
        const Axes along = axesFrom("j", 1, 3000 / pointsOf(outer));
        const Axes all = m_dice.percent(85) ? joined(outer, along) : joined(along, outer);
        const Axes depth = axesFrom("k", 1, 17);
        const bool attends = m_dice.percent(35);
        Value x = m_writer.operand(attends ? joined(outer, depth) : all, 0);
        if (attends) {
            const Value term = infix(x, '*', m_writer.operand(joined(along, depth)));
            x = Writer::read(m_writer.stage(all, term, "sum", depth), all);
        }
        const auto across = [&](std::string_view reduction, const Value& body) {
            return Writer::read(m_writer.stage(outer, body, reduction, along), outer).text;
        };
        std::string normalised;
        if (m_dice.percent(60)) {
            const Value shifted{fmt::format("exp({} - {})", x.text, across("max", x)), 1, false};
            const Value weight = Writer::read(m_writer.stage(all, shifted), all);
            normalised = fmt::format("{} / {}", weight.text, across("sum", weight));
        } else {
            normalised = fmt::format("{} / sqrt({} + 1)", x.text, across("sum", infix(x, '*', x)));
        }
        Tensor result = m_writer.stage(all, {normalised, 1, false});
        if (!attends)
            return result;
        const Value mixed =
            infix(Writer::read(result, all), '*', m_writer.operand(joined(along, depth)));
        return m_writer.stage(joined(outer, depth), mixed, "sum", along);
    }

    Dice& m_dice;
    Writer m_writer;
};

} // namespace

Index randomIndex(Dice& dice, int variables, int depth) {
    if (depth == 0)
        return variables > 0 && dice.percent(85) ? Index::variable(dice.below(variables))
                                                 : Index(dice.between(-2, 5));
    const Index a = randomIndex(dice, variables, depth - 1);
    const Index b = randomIndex(dice, variables, dice.below(depth));
    const Int number = dice.pick<Int>({2, 2, 2, 3, 4, 5, 8, -1, -2, -3});
    switch (dice.below(8)) {
    case 0:
        return floorDiv(a, number);
    case 1:
        return floorMod(a, number);
    case 2:
        return dice.percent(50) ? minOf(a, b) : maxOf(a, b);
    case 3:
        return a - b;
    case 4:
        return a + dice.between(-3, 3);
    case 5:
        return a * number;
    default:
        return a * number + b;
    }
}

std::string randomWorkload(Dice& dice) {
    return Generator(dice).run();
}

} // namespace hone::test
