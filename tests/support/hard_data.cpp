#include "tests/support/hard_data.h"

#include "engine/measure/kernel_memory.h"
#include "engine/measure/reference.h"
#include "tests/support/kernel_check.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace hone::test {
namespace {

double roundedTo(ScalarType type, double value) {
    return type == ScalarType::F32 ? static_cast<float>(value) : value;
}

struct HardFamily {
    std::string name;
    /// From an ordinary value and the magnitude of the type's least normal number.
    std::function<double(double, double)> valueOf;
    bool changesConstants = true;
    bool isEven = true; ///< The magnitudes of a tensor stay close together.
};

HardFamily hardFamily(Dice& dice) {
    const double mean = dice.pick<double>({-1e3, 30, 255, 1e4});
    const double flat = dice.pick<double>({0.1, 255, -1.0 / 3, 1234.567});
    return dice.pick<HardFamily>(
        {{"a large mean", [=](double value, double) { return mean + value; }, false},
         {"one sign", [](double value, double) { return std::abs(value); }},
         {"one value", [=](double, double) { return flat; }},
         {"magnitudes of many orders",
          [](double value, double) { return value * std::exp(20 * std::sin(1e4 * value)); }, true,
          false},
         {"mostly zeros", [](double value, double) { return value > 0.9 ? value : 0; }, false,
          false},
         {"denormal numbers", [](double value, double least) { return value * least; }, false}});
}

/// The tensors that Winograd's algorithm takes for weights. It rounds each output at the scale of
/// its largest weight, which the rule allows and an element's own bounds do not, so they get no
/// finite outliers.
std::set<int> winogradWeights(const Program& scheduled) {
    std::vector<int> open;
    for (int number = 0; number < scheduled.size(); ++number) {
        if (const std::optional<Guard>& guard = scheduled[number].guard)
            for (const Expr& read : guard->stages.front().reads())
                open.push_back(read->source);
    }
    for (std::size_t next = 0; next < open.size(); ++next)
        std::ranges::copy(scheduled.sources(open[next]), std::back_inserter(open));
    return {open.begin(), open.end()};
}

TensorValues hardened(const Program& workload, TensorValues values, const HardFamily& family,
                      const std::set<int>& keptEven) {
    for (auto& [number, elements] : values) {
        if (!family.isEven && keptEven.contains(number))
            continue;
        const Stage& tensor = workload[number];
        const double least = tensor.type == ScalarType::F32 ? 0x1p-126 : 0x1p-1022;
        for (double& value : elements) {
            if (tensor.role == Role::Input || family.changesConstants)
                value = roundedTo(tensor.type, family.valueOf(value, least));
        }
    }
    return values;
}

/// Sets a few elements, or all from some place on, to `fill`. `marked` gets NaN in those places.
void spoil(std::vector<double>& values, std::vector<double>& marked, double fill, Dice& dice) {
    const bool tail = dice.percent(30);
    for (Int spots = tail ? 1 : dice.between(1, 3); spots > 0; --spots) {
        const int first = dice.below(countOf(values));
        for (int offset = first; offset < (tail ? countOf(values) : first + 1); ++offset) {
            values[offset] = fill;
            marked[offset] = NAN;
        }
    }
}

TensorValues interpreted(const Program& workload, const TensorValues& inputs) {
    Interpreter interpreter(workload, inputs);
    TensorValues outputs;
    for (const int output : workload.withRole(Role::Output))
        outputs[output] = interpreter.tensor(output);
    return outputs;
}

/// How `got` fails for `inputs`, whose exact outputs are `wanted`.
std::string inaccuracy(const Program& workload, const TensorValues& inputs,
                       const TensorValues& wanted, const TensorValues& got,
                       const std::string& label) {
    GivenInputs given;
    const std::vector<int> tensors = externalTensors(workload);
    for (int slot = 0; slot < countOf(tensors); ++slot) {
        if (const auto values = inputs.find(tensors[slot]); values != inputs.end())
            given[slot].bytes = std::make_shared<const std::string>(
                bytesOfValues(workload[tensors[slot]].type, values->second, 0));
    }
    std::map<int, ExpectedOutput> expected;
    for (const auto& [output, values] : wanted)
        expected.try_emplace(output, workload[output], values);
    const Reference reference({workload}, TestData(workload, {}, given), expected, label);
    for (const auto& [output, values] : got) {
        const ScalarType type = workload[output].type;
        std::string fault = reference.mismatch(output, type, bytesOfValues(type, values, 0).data());
        if (!fault.empty())
            return fault;
    }
    return {};
}

} // namespace

Workload smallConvolution(std::uint64_t /*seed*/, Dice& dice) {
    const auto name =
        dice.pick<std::string>({"conv1d", "conv2d", "conv2d", "conv2d", "conv2d_nchw", "conv3d"});
    std::vector<Parameter> sizes;
    const auto set = [&](const std::string& parameter, Int value) {
        sizes.push_back({parameter, std::to_string(value)});
    };
    const Int groups = dice.pick<Int>({1, 1, 1, 2});
    set("groups", groups);
    set("stride", 1);
    set("pad", dice.pick<Int>({0, 1, 1, 2}));
    set("dilation", dice.pick<Int>({1, 1, 1, 2}));
    set("N", dice.pick<Int>({1, 1, 2}));
    set("CI", groups * dice.pick<Int>({2, 3, 8, 17}));
    set("CO", groups * dice.pick<Int>({2, 5, 16}));
    if (name == "conv1d") {
        set("L", dice.between(5, 40));
    } else {
        set("H", dice.between(5, name == "conv3d" ? 6 : 11));
        set("W", dice.between(5, name == "conv3d" ? 6 : 11));
    }
    if (name == "conv3d")
        set("D", 5);
    return loadWorkload(name, sizes);
}

Workload longSum(std::uint64_t /*seed*/, Dice& dice) {
    const auto text = dice.pick<std::string>(
        {"in X: f32[K, M]\nout Y[c: M] = sum(k: K) X[k, c] / K",
         "in X: f32[M, K]\nout Y[i: M] = sum(k: K) X[i, k] * X[i, k]",
         "in X: f32[K / 100, 100, M]\nout Y[c: M] = sum(y: K / 100, x: 100) X[y, x, c]",
         "in A: f32[M, K]\nconst B: f32[K, 2]\nout C[i: M, j: 2] = sum(k: K) A[i, k] * B[k, j]",
         "in X: f32[M, K]\nS[i: M] = sum(k: K) abs(X[i, k])\nout Y[i: M, k: K] = X[i, k] / S[i]"});
    return parseWorkload(fmt::format("param M = {}, K = {}\n{}", dice.between(1, 3),
                                     dice.between(2'000, dice.percent(70) ? 30'000 : 150'000),
                                     text));
}

std::string hardDataFault(const Program& workload, const Program& scheduled, const Target& target,
                          Dice& dice, const NoteSink& note) {
    const TensorValues ordinary = TestData(workload, {.draw = dice.below(1000)}).values();
    const HardFamily family = hardFamily(dice);
    const std::set<int> weights = winogradWeights(scheduled);
    const TensorValues hard = hardened(workload, ordinary, family, weights);
    const double fill = dice.pick<double>({NAN, HUGE_VAL, -HUGE_VAL, 1e20, -1e9, 3e38, 1e4, 50});
    TensorValues spoilt = ordinary;
    TensorValues marked = ordinary;
    for (auto& [number, values] : spoilt) {
        if (dice.percent(workload[number].role == Role::Input ? 80 : 10) &&
            !(std::isfinite(fill) && weights.contains(number)))
            spoil(values, marked[number], roundedTo(workload[number].type, fill), dice);
    }
    note(fmt::format("# data with {}, and data spoilt by {}", family.name, fill));

    const std::vector<TensorValues> got =
        outputsForEach(workload, scheduled, target, {hard, spoilt});
    std::string fault =
        inaccuracy(workload, hard, interpreted(workload, hard), got[0], "with " + family.name);
    const TensorValues wantedSpoilt = interpreted(workload, spoilt);
    if (fault.empty())
        fault = inaccuracy(workload, spoilt, wantedSpoilt, got[1], "with spoilt data");
    if (!fault.empty())
        return fault;

    // An element is untouched if a NaN in the spoilt places does not reach it, nor changes it.
    const TensorValues wanted = interpreted(workload, ordinary);
    const TensorValues reached = interpreted(workload, marked);
    TensorValues untouched = wanted;
    for (auto& [output, values] : untouched) {
        for (std::size_t at = 0; at < values.size(); ++at) {
            if (reached.at(output)[at] == values[at] && wantedSpoilt.at(output)[at] == values[at])
                values[at] = got[1].at(output)[at];
        }
    }
    return inaccuracy(workload, ordinary, wanted, untouched, "far from the spoilt data");
}

} // namespace hone::test
