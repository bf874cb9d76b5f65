#pragma once
#include "engine/ir/code_place.h"
#include "engine/support/arithmetic.h"

#include <optional>
#include <string>
#include <vector>

// What a back end can tell about one kernel: where its time goes, and what its code is made of.
// A back end leaves empty what does not apply to it. Shares are of the time that all threads
// spend in the kernel's own code, and add up to 1.
namespace hone {

class Program;

enum class InstructionKind : std::uint8_t {
    MultiplyAdd,
    Arithmetic, ///< Any other operation on data.
    Division,   ///< With square roots.
    Load,       ///< With broadcasts from memory.
    Gather,     ///< A gather, a scatter, or a move between memory and one lane.
    Shuffle,
    Store,
    Spill,    ///< Saves a vector register on the stack, or restores one.
    Overhead, ///< Addresses, counters, branches, prefetches and copies of registers.
};

/// "multiply-add", "spill".
[[nodiscard]] std::string nameOf(InstructionKind kind);

/// An innermost loop of the machine code, or a tile function that has no loop.
struct HotLoop {
    struct Instruction {
        std::string text;
        InstructionKind kind = InstructionKind::Overhead;
        bool touchesStack = false; ///< Also arithmetic that takes a spilled operand from memory.
        int vectorBytes = 0;       ///< Of its widest register; 0 if it works on single numbers.
        CodePlace place;
        double share = 0;
    };

    CodePlace place; ///< The loop of the schedule that it runs; -1 if there is none.
    double share = 0;
    bool isLoop = true; ///< False for a tile function, one call of which counts as an iteration.
    std::vector<Instruction> instructions;
    int accumulators = 0; ///< Vector registers that carry a result from one iteration to the next.

    // From LLVM's model of the processor, with all data in L1. Cycles are for one iteration, and
    // are 0 if LLVM has no model.
    std::string model;            ///< The processor that LLVM modelled.
    double cycles = 0;            ///< As simulated.
    double throughputCycles = 0;  ///< If no instruction had to wait for another's result.
    double multiplyAddCycles = 0; ///< What its multiply-adds alone would take.
    std::string busiestUnit;      ///< For people: "the load units".
};

/// One launch of a shader.
struct DispatchProfile {
    std::vector<int> stages; ///< Those that it computes; the last is the one that it stores.
    double share = 0;
    Int workgroups = 0;
    Int threads = 0; ///< Of one workgroup.
    Int sharedBytes = 0;
    std::optional<Int> registers; ///< Of one thread, if the driver tells.
    /// The share of a core's threads that can be resident, and what limits it: "shared memory".
    std::optional<double> occupancy;
    std::string occupancyLimit;
    /// Whatever else the driver says about the compiled shader, as names and values.
    std::vector<std::pair<std::string, std::string>> statistics;
};

struct KernelProfile {
    struct PlaceShare {
        CodePlace place; ///< Without a tensor.
        double share = 0;
    };
    struct ThreadShare {
        double working = 0;                ///< The share of a call that it spends in the kernel.
        std::vector<PlaceShare> workingIn; ///< The parts of `working`, by stage.
    };
    struct Counter {
        std::string name; ///< For people: "L1 misses".
        double perCall = 0;
    };

    double seconds = 0; ///< Of one call while it was profiled; 0 if it was not run.
    Int samples = 0;    ///< Those in the kernel's own code; on a GPU, the calls that were timed.
    bool busy = false;  ///< Other programs took cores meanwhile, so threads may seem idle.
    bool onOtherData = false;       ///< Its inputs were not those that its trial was timed on.
    std::vector<PlaceShare> places; ///< Each place's own time, without the loops inside it.
    std::vector<ThreadShare> threads;
    std::vector<HotLoop> hotLoops; ///< The hottest first.
    std::vector<DispatchProfile> dispatches;
    std::vector<Counter> counters; ///< Those that the system lets a program read.
};

/// Whether every stage and loop that `profile` names is one of `scheduled`.
[[nodiscard]] bool fitsProgram(const KernelProfile& profile, const Program& scheduled);

} // namespace hone
