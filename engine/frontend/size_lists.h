#pragma once
/// Overrides that stand for several sizes of a workload. A value may be:
///
///   128, 256, 512   a list
///   64:1024:x2      a series, from 64 by doubling to at most 1024; it may stand in a list
///   100:500:+100    a series by adding
///   M               the name of another param, which this one then moves with
#include "engine/frontend/workload.h"

#include <functional>

namespace hone {

/// The values that the list of `given` stands for. Throws Error for a malformed list, for one that
/// may be meant as a single number, and for more than `most` values. It does not check the items.
/// `takesDecimal` says whether a value such as "0.5" would be accepted.
[[nodiscard]] std::vector<std::string>
listedValues(const Parameter& given, std::size_t most,
             const std::function<bool(const std::string&)>& takesDecimal = {});

/// The overrides of each combination of the lists in `given`, in which the last list moves fastest.
/// "M" with the value "N=K=64,128" is short for three overrides. `load` parses the workload.
/// Throws Error as `listedValues`, and for more than `most` combinations.
[[nodiscard]] std::vector<std::vector<Parameter>>
sizeCombinations(const std::vector<Parameter>& given, std::size_t most,
                 const std::function<Workload(const std::vector<Parameter>&)>& load);

} // namespace hone
