#pragma once
#include "tests/support/dice.h"

namespace hone::test {

/// Writes workload text stage by stage, tracking how large and how exact each value is.
class WorkloadWriter {
public:
    struct Axis {
        std::string name;
        Int extent = 1;
    };
    using Axes = std::vector<Axis>;

    struct Value {
        std::string text;
        double bound = 0;  ///< On the magnitude. Infinite for a result that no stage may read.
        bool exact = true; ///< A whole number, whatever the order of the arithmetic.
    };

    struct Tensor {
        Value element; ///< Its text is the tensor's name.
        std::vector<Int> shape;
    };

    explicit WorkloadWriter(Dice& dice);

    /// Declares an input, or with the given chance a constant.
    Tensor input(const std::vector<Int>& shape, int constantPercent = 25);
    Tensor table(const std::vector<Int>& shape);
    /// A read of a new input that has exactly `axes`.
    Value operand(const Axes& axes, int constantPercent = 25);
    Tensor stage(const Axes& spatial, const Value& body, std::string_view reduction = {},
                 const Axes& reduced = {});
    [[nodiscard]] static Value read(const Tensor& tensor, std::string_view indices);
    [[nodiscard]] static Value read(const Tensor& tensor, const Axes& axes);

    /// Those that a new stage may read.
    [[nodiscard]] const std::vector<Tensor>& tensors() const { return m_tensors; }
    [[nodiscard]] bool writesF32() const { return m_type == "f32"; }
    /// Goes on in the other type, and so with new tensors.
    void switchType();
    /// Makes an output of the last stage, of most that nothing reads, and of a few others.
    [[nodiscard]] std::string finish();

private:
    struct Definition {
        std::string name;
        std::string hints;
        std::string text;
    };

    Tensor add(char letter, Value element, const std::vector<Int>& shape);
    std::string tableText(std::span<const Int> shape, double unit);
    std::string hints(const Axes& axes);

    Dice& m_dice;
    std::string m_type;
    std::string m_declarations;
    std::vector<Definition> m_definitions;
    std::vector<Tensor> m_tensors;
    int m_names = 0;
};

[[nodiscard]] std::vector<Int> extentsOf(const WorkloadWriter::Axes& axes);
[[nodiscard]] WorkloadWriter::Axes joined(WorkloadWriter::Axes first,
                                          const WorkloadWriter::Axes& second);
[[nodiscard]] Int pointsOf(const WorkloadWriter::Axes& axes);

} // namespace hone::test
