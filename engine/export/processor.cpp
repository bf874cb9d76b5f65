#include "engine/export/processor.h"

#include "engine/export/c_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace hone {
namespace {

struct X86Feature {
    const char* name;
    InstructionSet impliedFrom;
    const char* cpuidBit;        ///< Leaf, register and bit.
    unsigned savedRegisters = 0; ///< The bits of XCR0 that the system must have set.
};

using enum InstructionSet;

/// What LLVM may emit for vector arithmetic and for the integer arithmetic of addresses.
constexpr auto x86Features = std::to_array<X86Feature>({
    {"sse2", Sse2, "1, HONE_EDX, 26"},
    {"sse3", Avx2, "1, HONE_ECX, 0"},
    {"ssse3", Avx2, "1, HONE_ECX, 9"},
    {"sse4.1", Avx2, "1, HONE_ECX, 19"},
    {"sse4.2", Avx2, "1, HONE_ECX, 20"},
    {"popcnt", Avx2, "1, HONE_ECX, 23"},
    {"avx", Avx2, "1, HONE_ECX, 28", 0x06},
    {"avx2", Avx2, "7, HONE_EBX, 5"},
    {"fma", Avx2, "1, HONE_ECX, 12"},
    {"bmi", Avx2, "7, HONE_EBX, 3"},
    {"bmi2", Avx2, "7, HONE_EBX, 8"},
    {"lzcnt", Avx2, "0x80000001, HONE_ECX, 5"},
    {"avx512f", Avx512, "7, HONE_EBX, 16", 0xe6},
    {"avx512dq", Avx512, "7, HONE_EBX, 17"},
    {"avx512cd", Avx512, "7, HONE_EBX, 28"},
    {"avx512bw", Avx512, "7, HONE_EBX, 30"},
    {"avx512vl", Avx512, "7, HONE_EBX, 31"},
});

constexpr const char* withoutX86Extras =
    "-sse4a,-fma4,-xop,-tbm,-gfni,-avxvnni,-avxifma,-avx512vbmi,-avx512vbmi2,-avx512vnni,"
    "-avx512ifma,-avx512bitalg,-avx512vpopcntdq,-avx512bf16,-avx512fp16,-egpr,-push2pop2,-ppx,"
    "-ndd,-ccmp,-nf,-cf,-zu";
constexpr const char* withoutArmExtras = "-sve,-sme,-sha3,-complxnum,-mops,-cssc";

bool isRequired(const X86Feature& feature, const Target& target) {
    const std::string name = feature.name;
    return listsFeature(target, '+' + name) ||
           (target.instructionSet >= feature.impliedFrom && !listsFeature(target, '-' + name));
}

} // namespace

Target portableTarget(Target target) {
    if (target.instructionSet == Thumb)
        return target;
    if (!target.features.empty())
        target.features += ',';
    target.features += target.instructionSet == Neon ? withoutArmExtras : withoutX86Extras;
    return target;
}

std::vector<std::string> requiredFeatures(const Target& target) {
    if (target.instructionSet == Neon)
        return {"neon"};
    if (target.instructionSet == Thumb)
        return {target.cpu};
    std::vector<std::string> names;
    for (const X86Feature& feature : x86Features)
        if (isRequired(feature, target))
            names.emplace_back(feature.name);
    return names;
}

std::string processorTest(const Target& target) {
    std::string test = "true"; // Every AArch64 processor has NEON, and firmware knows its own.
    for (const std::string& name : requiredFeatures(target)) {
        const auto* feature = std::ranges::find(x86Features, name, &X86Feature::name);
        if (feature == x86Features.end())
            continue;
        test += fmt::format(" && hone_has({})", feature->cpuidBit);
        if (feature->savedRegisters != 0)
            test += fmt::format(" && hone_saves({})", feature->savedRegisters);
    }
    return fillTemplate("export_processor.c.in", {{"TEST", test}});
}

} // namespace hone
