#pragma once
/// Changes that keep most of an input's form, so that it gets past the first checks of a parser.
#include "tests/support/dice.h"

namespace hone::fuzz {

/// Small, or on the edge of an integer type or of one of Hone's limits.
[[nodiscard]] Int edgeNumber(test::Dice& dice);

/// Replaces, removes or repeats a number, a word, a bracketed group or a line. New parts come from
/// `text` or from `donor`.
[[nodiscard]] std::string mutatedText(std::string text, const std::string& donor, test::Dice& dice);

/// An input of the `schedule` parser with one more step, whose arguments are of the right kinds.
[[nodiscard]] std::string withAnotherStep(std::string text, test::Dice& dice);

/// Changes a field of an ONNX model, or joins the nodes of `donor` to its own.
[[nodiscard]] std::string mutatedModel(const std::string& bytes, const std::string& donor,
                                       test::Dice& dice);

} // namespace hone::fuzz
