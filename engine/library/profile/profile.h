#pragma once
#include "engine/backend/kernel_profile.h"
#include "engine/library/machine_limit.h"
#include "engine/schedule/trace.h"

#include <map>

// Where a trial's time goes, and why. Both clients show what is computed here.
namespace hone {

struct Trial;

/// One stage that a call computes.
struct StageProfile {
    int stage = 0;
    std::string name;
    double share = 0;   ///< Of the call. Those of all stages add up to 1.
    double seconds = 0; ///< That share of the call's time.
    Work work;
    std::optional<MachineLimit> limit;
    std::optional<double> ofLimit; ///< From 0 to 1.
};

/// A line of the loop nest: a stage, one of its loops, or its statement.
struct NestProfile {
    CodePlace place;
    std::string label; ///< "C" for a stage, and "C.k:1" for a loop, as in schedule text.
    int parent = -1;   ///< Its place in `Profile::nest`; -1 for a stage at the root.
    double share = 0;  ///< With all that is inside it.

    // For loops only.
    bool isLoop = false;
    LoopKind kind = LoopKind::Serial;
    double trips = 0;
    /// The bytes that one iteration touches, by tensor, the largest first. They must stay in a
    /// cache for the next iteration to reuse any of them.
    std::vector<std::pair<std::string, double>> tensorBytes;
    double workingSetBytes = 0; ///< Their sum.
    std::string level; ///< The nearest that holds it: one of `Profile::caches`, or "memory". Empty
                       ///< if the caches' sizes are not known.
};

/// Schedules that would not have a finding's cause. Timing them beside the trial tests it.
struct Remedy {
    struct Edit {
        std::string description; ///< "C.register_tile = 6x64".
        Trace trace;
    };
    std::string title; ///< For a button: "Try smaller tiles".
    std::string knob;  ///< What its stored sweep is called: "remedies for spills".
    std::vector<Edit> edits;
};

/// One reason why a kernel is slower than its machine allows.
struct Finding {
    std::string kind;    ///< "spills".
    std::string title;   ///< A few words: "Registers spill".
    std::string message; ///< Plain sentences, with the evidence.
    CodePlace place;
    double cost = 0; ///< The estimated share of the call's time that it wastes.
    std::optional<Remedy> remedy;
    bool repeatsWork = false; ///< The kernel's limit counts work that it need not do.
};

struct Profile {
    struct Cache {
        std::string name; ///< "L1".
        double bytes = 0;
    };

    RecordId trial = 0;
    Program program;    ///< As scheduled. Places refer to it.
    double seconds = 0; ///< The trial's time; or the profile's own, if it ran on other data.
    /// Why the shares are the analytic model's and were not measured. Empty if they were.
    std::string whyEstimated;
    std::optional<MachineLimit> limit;
    std::optional<double> ofLimit;
    std::vector<StageProfile> stages; ///< In the order in which they are computed.
    std::vector<NestProfile> nest;    ///< In the order of `printNest`, so parents come first.
    std::vector<Cache> caches;        ///< The nearest first.
    KernelProfile kernel;
    std::vector<Finding> findings; ///< The most costly first.

    /// What a reader must know to trust it, as sentences.
    [[nodiscard]] std::vector<std::string> cautions() const;

    struct Verdict {
        std::string title;
        std::string message;
        bool isNearLimit = false;
    };
    /// What to say if it has no findings.
    [[nodiscard]] Verdict verdict() const;
};

/// How many of its instructions are of each kind that it has.
[[nodiscard]] std::map<InstructionKind, int> countsByKind(const HotLoop& loop);

/// Joins what a back end told of `trial`'s kernel to the analytic model and the machine's limits.
[[nodiscard]] Profile profileOf(const Trial& trial, const std::optional<Roof>& roof,
                                KernelProfile kernel, std::string whyEstimated = {});

} // namespace hone
