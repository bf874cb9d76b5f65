/// A contestant prints its version, then its variants' names with commas, and then answers each
/// line of standard input with one line:
///
///     save VARIANT    runs it and writes its output to the file `reference`; answers 0
///     check VARIANT   runs it; answers its largest error against that file
///     time VARIANT    takes one turn; answers the seconds of one call
#include "tests/bench/contestants/contest.h"

#include <dlfcn.h>
#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <fstream>
#include <iostream>
#include <limits>

namespace hone::bench {
namespace {

constexpr double sampleSeconds = 1e-3;
constexpr double warmUpSeconds = 10e-3;
constexpr double turnSeconds = 30e-3;
constexpr std::size_t fewestSamples = 2;

double secondsOf(const Kernel& kernel, int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call)
        kernel();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The 5th percentile of short samples, after a warm-up that refills caches and wakes threads.
double takeTurn(const Kernel& kernel) {
    double quickest = warmUpSeconds;
    for (double spent = 0; spent < warmUpSeconds;) {
        const double seconds = secondsOf(kernel, 1);
        quickest = std::min(quickest, seconds);
        spent += seconds;
    }
    const int calls = static_cast<int>(std::ceil(sampleSeconds / quickest));
    std::vector<double> samples;
    for (double spent = 0; spent < turnSeconds || samples.size() < fewestSamples;) {
        samples.push_back(secondsOf(kernel, calls));
        spent += samples.back();
    }
    std::ranges::sort(samples);
    return samples[samples.size() / 20] / calls;
}

/// An element that the kernel does not write is left NaN.
std::span<const float> outputOf(const Kernel& kernel, const Problem& problem) {
    std::ranges::fill(problem.output(), std::numeric_limits<float>::quiet_NaN());
    kernel();
    return problem.output();
}

void save(std::span<const float> output, const std::string& path) {
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(output.data()), std::ssize(std::as_bytes(output)));
    if (!file.flush())
        throw std::runtime_error("cannot write " + path);
}

/// The largest |got - want| / (|want| + rms(want)); infinite if any is not a number.
double largestError(std::span<const float> output, const std::string& path) {
    std::vector<float> reference(output.size());
    std::ifstream file(path, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(reference.data()), std::ssize(std::as_bytes(output))))
        throw std::runtime_error("cannot read " + path);
    double squares = 0;
    for (const double want : reference)
        squares += want * want;
    const double rms = std::sqrt(squares / static_cast<double>(reference.size()));
    double largest = 0;
    for (std::size_t i = 0; i < output.size(); ++i) {
        const double error = std::abs(output[i] - reference[i]) / (std::abs(reference[i]) + rms);
        if (std::isnan(error))
            return std::numeric_limits<double>::infinity();
        largest = std::max(largest, error);
    }
    return largest;
}

double answer(const std::string& request, const Kernel& kernel, const Problem& problem) {
    if (request == "time")
        return takeTurn(kernel);
    if (request == "check")
        return largestError(outputOf(kernel, problem), problem.text("reference"));
    if (request != "save")
        throw std::runtime_error("unknown request " + request);
    save(outputOf(kernel, problem), problem.text("reference"));
    return 0;
}

void serve(Problem& problem) {
    const Entry entry = enter(problem);
    std::string names;
    for (const auto& [name, kernel] : entry.variants)
        names += (names.empty() ? "" : ",") + name;
    std::cout << entry.version << '\n' << names << std::endl;
    std::string request;
    std::string variant;
    while (std::getline(std::cin >> request >> std::ws, variant)) {
        const bool wraps = request != "time" && entry.wrapped.contains(variant);
        const Kernel& kernel = (wraps ? entry.wrapped : entry.variants).at(variant);
        std::cout << answer(request, kernel, problem) << std::endl;
    }
}

} // namespace

Library::Library(const std::string& path) : m_handle(dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    if (!m_handle)
        throw std::runtime_error(dlerror());
}

void* Library::address(const std::string& name) const {
    return dlsym(m_handle, name.c_str());
}

} // namespace hone::bench

int main(int argc, char** argv) {
    // Between turns this process is stopped, and would never notice that the driver had died.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
        hone::bench::Problem problem({argv + 1, argv + argc});
        hone::bench::serve(problem);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << argv[0] << ": " << error.what() << '\n';
        return 1;
    }
}
