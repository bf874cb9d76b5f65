#pragma once
/// The user's own inputs, from NumPy's .npy files.
#include "engine/measure/task.h"

#include <iosfwd>

namespace hone {

/// The elements of an array of `tensor`'s shape: row-major, and in its type. It reads versions 1
/// to 3, both byte orders and both element orders, and converts any real type.
/// It also takes an export's arrays: uint16 as the bits of bf16, and uint8 of `shapeInNumPy` as
/// pairs of 4-bit elements. Throws Error for anything else, and for a value that the type cannot
/// hold.
[[nodiscard]] std::string readNpy(std::istream& file, const Stage& tensor);

/// Reads the file at `path` with `readNpy`. Errors name the file.
[[nodiscard]] GivenTensor loadTensor(const std::string& path, const Stage& tensor);

/// The two parts of "NAME=FILE". Throws Error if one is missing.
[[nodiscard]] std::pair<std::string, std::string> splitInput(const std::string& assignment);

/// Reads the values of `--input`, each "NAME=FILE". Throws Error, naming the file if it is at
/// fault, for a name that is no input or constant of `workload`, or is given twice.
[[nodiscard]] GivenInputs loadInputs(const Program& workload,
                                     const std::vector<std::string>& assignments);

} // namespace hone
