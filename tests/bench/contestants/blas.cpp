/// OpenBLAS or MKL, whichever the setting `library` names, through the CBLAS interface.
#include "tests/bench/contestants/contest.h"

#include <algorithm>
#include <cmath>

namespace hone::bench {
namespace {

// The values of CBLAS's enumerations; the last two are MKL's.
constexpr int rowMajor = 101;
constexpr int noTranspose = 111;
constexpr int transpose = 112;
constexpr int packed = 151;
constexpr int matrixB = 162;

using Gemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int, float,
                  float*, int);
using BatchGemm = void(int, int, int, int, int, int, float, const float*, int, int, const float*,
                       int, int, float, float*, int, int, int);
using Gemv = void(int, int, int, int, float, const float*, int, const float*, int, float, float*,
                  int);
using PackedSize = std::size_t(int, int, int, int);
using Pack = void(int, int, int, int, int, int, float, const float*, int, float*);
using PackedGemm = void(int, int, int, int, int, int, const float*, int, const float*, int, float,
                        float*, int);

/// A batch of matrices as BLAS describes it.
struct Matrices {
    Matrices(float* start, const View& view)
        : data(start), layout(view.strides[2] == 1 ? noTranspose : transpose),
          leading(static_cast<int>(view.strides[layout == noTranspose ? 1 : 2])),
          batchStride(static_cast<int>(view.strides[0])) {}

    [[nodiscard]] float* at(std::ptrdiff_t index) const { return data + index * batchStride; }

    float* data;
    int layout;
    int leading;
    int batchStride;
};

/// BLAS cannot fuse these, so they follow the product.
Kernel thenBiasAndRelu(const Kernel& product, const float* bias, std::span<float> output, int n) {
    return [=] {
        product();
        for (float* row = output.data(); row < output.data() + output.size(); row += n) {
            for (int j = 0; j < n; ++j)
                row[j] = std::max(row[j] + bias[j], 0.0F);
        }
    };
}

std::map<std::string, Kernel> matmul(const Library& blas, Problem& problem) {
    const bool dense = !problem.constants().empty();
    const Matrices a(problem.inputs()[0], problem.view("a"));
    const Matrices b(dense ? problem.constants()[0] : problem.inputs()[1], problem.view("b"));
    const Matrices c(problem.output().data(), problem.view("c"));
    const Numbers extents = problem.view("c").extents;
    const auto batch = static_cast<int>(extents[0]);
    const auto m = static_cast<int>(extents[1]);
    const auto n = static_cast<int>(extents[2]);
    const auto k = static_cast<int>(problem.view("a").extents[2]);

    std::map<std::string, Kernel> variants;
    variants["sgemm"] = [=, gemm = blas.find<Gemm>("cblas_sgemm")] {
        for (int i = 0; i < batch; ++i)
            gemm(rowMajor, a.layout, b.layout, m, n, k, 1, a.at(i), a.leading, b.at(i), b.leading,
                 0, c.at(i), c.leading);
    };
    // MKL's interface wants each matrix of a batch to end before the next begins.
    const bool apart = a.batchStride >= m * k && b.batchStride >= k * n;
    if (auto* gemm = blas.find<BatchGemm>("cblas_sgemm_batch_strided"); gemm && batch > 1 && apart)
        variants["batched sgemm"] = [=] {
            gemm(rowMajor, a.layout, b.layout, m, n, k, 1, a.data, a.leading, a.batchStride, b.data,
                 b.leading, b.batchStride, 0, c.data, c.leading, c.batchStride, batch);
        };
    if (batch == 1 && m == 1 && b.layout == transpose)
        variants["sgemv"] = [=, gemv = blas.find<Gemv>("cblas_sgemv")] {
            gemv(rowMajor, noTranspose, n, k, 1, b.data, b.leading, a.data, 1, 0, c.data, 1);
        };
    if (!dense)
        return variants;

    if (auto* pack = blas.find<Pack>("cblas_sgemm_pack")) {
        float* weights = problem.allocate(
            blas.find<PackedSize>("cblas_sgemm_pack_get_size")(matrixB, m, n, k) / sizeof(float));
        pack(rowMajor, matrixB, b.layout, m, n, k, 1, b.data, b.leading, weights);
        variants["packed sgemm"] = [=, gemm = blas.find<PackedGemm>("cblas_sgemm_compute")] {
            gemm(rowMajor, a.layout, packed, m, n, k, a.data, a.leading, weights, b.leading, 0,
                 c.data, c.leading);
        };
    }
    for (auto& [name, kernel] : variants)
        kernel = thenBiasAndRelu(kernel, problem.constants()[1], problem.output(), n);
    return variants;
}

std::map<std::string, Kernel> norm(const Library& blas, const Problem& problem) {
    const float* x = problem.inputs()[0];
    const auto n = static_cast<int>(problem.number("inputs"));
    float* y = problem.output().data();
    auto* nrm2 = blas.find<float(int, const float*, int)>("cblas_snrm2");
    auto* dot = blas.find<float(int, const float*, int, const float*, int)>("cblas_sdot");
    return {{"nrm2", [=] { *y = nrm2(n, x, 1); }},
            {"dot", [=] { *y = std::sqrt(dot(n, x, 1, x, 1)); }}};
}

std::string versionOf(const Library& blas) {
    std::string banner(256, '\0');
    if (auto* openBlas = blas.find<const char*()>("openblas_get_config"))
        banner = openBlas();
    else if (auto* mkl = blas.find<void(char*, int)>("MKL_Get_Version_String"))
        mkl(banner.data(), static_cast<int>(banner.size()));
    const std::size_t start = std::min(banner.find_first_of("0123456789"), banner.size());
    std::string version =
        banner.substr(start, banner.find_first_not_of("0123456789.", start) - start);
    // OpenBLAS falls back to slow kernels on a processor that it does not know, so name them.
    if (auto* kernels = blas.find<const char*()>("openblas_get_corename"))
        version += std::string(" (") + kernels() + " kernels)";
    return version;
}

} // namespace

Entry enter(Problem& problem) {
    const Library blas(problem.text("library"));
    const std::string& operation = problem.text("operation");
    Entry entry{.version = versionOf(blas), .variants = {}};
    if (operation == "matmul")
        entry.variants = matmul(blas, problem);
    else if (operation == "norm")
        entry.variants = norm(blas, problem);
    return entry;
}

} // namespace hone::bench
