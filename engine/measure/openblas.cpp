#include "engine/measure/openblas.h"

#include "engine/measure/kernel_memory.h"
#include "engine/measure/timing.h"
#include "engine/measure/worker_client.h"
#include "engine/support/error.h"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace hone {
namespace {

constexpr double blasBudgetSeconds = 0.3;

/// Whether `read` takes a whole matrix as [second, first] (true) or [first, second] (false).
std::optional<bool> isReadTransposed(const Program& workload, const Stage& product,
                                     const Expr& read, int first, int second) {
    const auto reads = [&](int outer, int inner) {
        return read->op == Op::Read &&
               read->indices == std::vector{Index::variable(outer), Index::variable(inner)} &&
               workload[read->source].shape() ==
                   std::vector{product.axes[outer].extent, product.axes[inner].extent};
    };
    if (reads(first, second))
        return false;
    return reads(second, first) ? std::optional(true) : std::nullopt;
}

template <typename Function>
Function* blasFunction(void* library, const char* name) {
    void* address = dlsym(library, name);
    if (address == nullptr)
        throw Error(std::string("OpenBLAS has no ") + name);
    return reinterpret_cast<Function*>(address);
}

template <typename Element>
Sitting timeGemm(void* library, const PlainMatmul& product, bool cold) {
    constexpr int rowMajor = 101; // CBLAS's own numbers.
    constexpr int asStored = 111;
    constexpr int transposed = 112;
    auto* gemm = blasFunction<void(int, int, int, int, int, int, Element, const void*, int,
                                   const void*, int, Element, void*, int)>(
        library, std::is_same_v<Element, float> ? "cblas_sgemm" : "cblas_dgemm");
    const auto m = static_cast<int>(product.rows);
    const auto n = static_cast<int>(product.columns);
    const auto k = static_cast<int>(product.depth);
    std::vector<Block> matrices;
    for (const Int count : {Int{m} * k, Int{k} * n, Int{m} * n}) {
        matrices.push_back(Block::forCaller(count * bytesOf(product.type)));
        auto* values = static_cast<Element*>(matrices.back().data());
        for (Int index = 0; index < count; ++index)
            values[index] = static_cast<Element>(index * 7919 % 2001 - 1000) / 1000;
    }
    Int calls = 1;
    const Sampler sample = [&] {
        if (cold)
            std::ranges::for_each(matrices, &Block::flush);
        const double seconds = secondsOf([&] {
            for (Int call = 0; call < calls; ++call)
                gemm(rowMajor, product.leftTransposed ? transposed : asStored,
                     product.rightTransposed ? transposed : asStored, m, n, k, 1,
                     matrices[0].data(), product.leftTransposed ? m : k, matrices[1].data(),
                     product.rightTransposed ? k : n, 0, matrices[2].data(), n);
        });
        const double each = seconds / static_cast<double>(calls);
        calls = cold ? 1 : std::max(1L, std::lround(sampleSeconds / each));
        return each;
    };
    sample(); // The first call starts threads and allocates buffers.
    const auto start = std::chrono::steady_clock::now();
    const auto goOn = [&] {
        return std::chrono::steady_clock::now() - start <
               std::chrono::duration<double>(blasBudgetSeconds);
    };
    return timeInTurn({&sample, 1}, 1, goOn);
}

} // namespace

std::optional<PlainMatmul> asPlainMatmul(const Program& workload) {
    const std::vector<int> outputs = workload.withRole(Role::Output);
    if (outputs.size() != 1 || !workload.withRole(Role::Intermediate).empty())
        return std::nullopt;
    const Stage& product = workload[outputs.front()];
    const auto fitsBlas = [](const Axis& axis) {
        return axis.extent <= std::numeric_limits<int>::max();
    };
    if (product.reduction != Reduction::Sum || product.rank() != 2 || product.axes.size() != 3 ||
        !isFloat(product.type) || product.type != product.accumulatorType() ||
        product.body->op != Op::Multiply || !std::ranges::all_of(product.axes, fitsBlas))
        return std::nullopt;
    const std::vector<Expr>& factors = product.body->operands;
    for (const int first : {0, 1}) {
        const auto left = isReadTransposed(workload, product, factors[first], 0, 2);
        const auto right = isReadTransposed(workload, product, factors[1 - first], 2, 1);
        if (left && right)
            return PlainMatmul{product.type,
                               product.axes[0].extent,
                               product.axes[1].extent,
                               product.axes[2].extent,
                               *left,
                               *right};
    }
    return std::nullopt;
}

std::optional<Sitting> timeOpenBlas(const MeasureTask& task, const WorkerOptions& workers,
                                    const Interruption& interruption) {
    if (!asPlainMatmul(task.workload))
        return std::nullopt;
    checkFitsInMemory(task.workload);
    constexpr double secondsPerProduct = 1e-8; // Several calls, on a busy machine.
    const double timeout =
        10 + workers.graceSeconds + totalPoints(task.workload) * secondsPerProduct;
    const std::optional<Sitting> sitting = resultOf<Sitting>(
        WorkerClient(workers.command).ask(BlasRequest{toText(task)}, timeout, interruption),
        "time OpenBLAS");
    return sitting && !sitting->series.empty() ? sitting : std::nullopt;
}

Sitting timeOpenBlasInProcess(const MeasureTask& task) {
    const std::optional<PlainMatmul> product = asPlainMatmul(task.workload);
    void* library = product ? dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL) : nullptr;
    if (library == nullptr)
        return {};
    blasFunction<void(int)>(library, "openblas_set_num_threads")(task.target.threads);
    if (blasFunction<int()>(library, "openblas_get_num_threads")() != task.target.threads)
        throw Error("this build of it cannot use " + std::to_string(task.target.threads) +
                    " threads");
    return product->type == ScalarType::F32 ? timeGemm<float>(library, *product, task.target.cold)
                                            : timeGemm<double>(library, *product, task.target.cold);
}

} // namespace hone
