// How long a workgroup runs. A long dispatch can be cut between its workgroups, but no finer.
#include "engine/ir/spelling.h"
#include "engine/lower/gpu/builder.h"
#include "engine/support/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::gpu {
namespace {

/// A workgroup with fewer threads than this takes no less time.
constexpr Int leastBusyThreads = 32;
/// One multiprocessor of a small GPU needs about 0.5 s for this many, a quarter of a watchdog's
/// limit.
constexpr double mostWorkgroupOperations = 2e10;

double operationsIn(const Expr& expr) {
    constexpr double operationsOfAFunction = 16;
    if (expr->operands.empty())
        return expr->op == Op::Read ? 1 : 0;
    const bool isFunction = expr->op != Op::Cast && expr->op != Op::Read &&
                            spellingOf(expr->op).precedence == Precedence::Function;
    double operations = isFunction && (expr->operands.size() == 1 || expr->op == Op::Pow)
                            ? operationsOfAFunction
                            : 1;
    for (const Expr& operand : expr->operands)
        operations += operationsIn(operand);
    return operations;
}

struct ThreadWork {
    double passes = 0; ///< Loop iterations. A software driver counts leaving a loop as one more.
    double operations = 0;
};

ThreadWork workIn(const loop::Block& block, Ranges ranges) {
    ThreadWork work;
    for (const loop::Statement& statement : block) {
        ThreadWork own{.operations = std::holds_alternative<loop::Assign>(statement.node) ? 0. : 1};
        if (const loop::Block* body = loop::bodyOf(statement))
            own = workIn(*body, ranges);
        if (const auto* counted = std::get_if<loop::For>(&statement.node)) {
            const auto trips = static_cast<double>(ranges[counted->variable].size());
            own = {(trips + 1) * (1 + own.passes), trips * (1 + own.operations)};
        } else if (const Expr value = loop::valueOf(statement)) {
            own.operations += operationsIn(value);
        }
        work.passes += own.passes;
        work.operations += own.operations;
    }
    return work;
}

} // namespace

double checkedOperations(const Kernel& kernel, Int threads, const std::string& stage,
                         const Gpu& gpu) {
    constexpr const char* hint = "use split_reduction, or bind more of its loops";
    const auto [passes, ofThread] = workIn(kernel.body, kernel.ranges);
    const double operations = ofThread * static_cast<double>(std::max(threads, leastBusyThreads));
    if (gpu.loopLimit > 0 && passes >= static_cast<double>(gpu.loopLimit))
        throw Error(fmt::format("a thread of '{}' runs {:.0f} loop iterations, and {} {}", stage,
                                passes,
                                gpu.loopLimit < watchdogLoopLimit
                                    ? "this driver silently stops at"
                                    : "a driver's watchdog could reset the device from",
                                gpu.loopLimit),
                    hint);
    if (operations > mostWorkgroupOperations)
        throw Error(fmt::format("one workgroup of '{}' does {:.2g} operations, and a driver's "
                                "watchdog could reset the device from {:.2g}",
                                stage, operations, mostWorkgroupOperations),
                    hint);
    return operations;
}

} // namespace hone::gpu
