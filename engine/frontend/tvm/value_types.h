#pragma once
#include "engine/frontend/tvm/expression_text.h"
#include "engine/ir/types.h"

namespace hone::tvm {

/// The language's type for a buffer or a value. Throws Error if it has none.
[[nodiscard]] ScalarType languageTypeOf(const Node& typed);

/// Whether `value` depends on the contents of a buffer, and so is no index.
[[nodiscard]] bool readsBuffer(const Node& value, const ExpressionWriter& writer);

/// Throws Error where integers in `value` would mean something else in the language: it has no
/// integer division of values, computes in 32 bits at least, and saturates where TVM wraps.
/// `definitions` holds the value of each buffer that is computed element by element.
void checkIntegers(const Node& value, const ExpressionWriter& writer,
                   const std::map<Node, Node>& definitions);

} // namespace hone::tvm
