/// A kernel that `hone export` wrote: the one in `library` whose functions begin with `kernel`.
#include "tests/bench/contestants/contest.h"

#include <stdexcept>

namespace hone::bench {
namespace {

constexpr std::size_t mostPointers = 6;

/// Calls a C function that takes as many pointers as `pointers` holds.
template <class Result, class... Pointers>
Result call(void (*function)(), const std::vector<float*>& pointers, Pointers... taken) {
    if (sizeof...(taken) == pointers.size())
        return reinterpret_cast<Result (*)(Pointers...)>(function)(taken...);
    if constexpr (sizeof...(taken) <= mostPointers)
        return call<Result>(function, pointers, taken..., pointers[sizeof...(taken)]);
    throw std::runtime_error("the kernel has too many tensors");
}

} // namespace

Entry enter(Problem& problem) {
    const Library library(problem.text("library"));
    auto* create = library.find<void()>(problem.text("kernel") + "_create");
    auto* run = library.find<void()>(problem.text("kernel") + "_run");
    // The state is opaque, so it travels as one more pointer.
    float* state = create && run ? call<float*>(create, problem.constants()) : nullptr;
    if (!state)
        throw std::runtime_error("cannot create the kernel");

    std::vector<float*> arguments{state};
    arguments.insert(arguments.end(), problem.inputs().begin(), problem.inputs().end());
    arguments.push_back(problem.output().data());
    const Kernel kernel = [run, arguments] {
        if (call<int>(run, arguments) != 0)
            throw std::runtime_error("the kernel failed");
    };
    return {.version = "Hone", .variants = {{"export", kernel}}};
}

} // namespace hone::bench
