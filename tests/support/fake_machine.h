#pragma once
#include "engine/library/best_trial.h"
#include "engine/search/session.h"

#include <QTemporaryDir>

namespace hone::test {

/// A machine whose true times the test decides. A kernel's object is its `stepsKey`.
struct FakeMachine {
    /// By the order in which kernels are first seen.
    std::function<double(int)> trueSeconds = [](int kernel) { return 1e-3 * (1 + kernel % 7); };
    /// By the number of the run: how slow the machine is, and the error of a paired ratio.
    std::function<double(int)> drift = [](int) { return 1.0; };
    std::function<double(int)> luck = [](int) { return 1.0; };
    /// By the candidate: how much slower the incumbent alone runs beside it.
    std::function<double(int)> stall = [](int) { return 1.0; };
    std::function<bool(int)> busy = [](int) { return false; }; ///< By the number of the run.
    std::vector<double> jitter{1.0}; ///< Of each of the incumbent's samples.
    double retimingDrift = 1;
    /// If set, it takes the place of all those: kernels are sampled with it as a worker would.
    std::function<std::function<double()>(int kernel)> sampler;
    bool retimingHangs = false; ///< Until it is interrupted, or for a minute.
    Roof roof{1e11, 5e10, 1e11, 1e11, 1e10, 1e10};
    std::function<TrialStatus(int)> status = [](int) { return TrialStatus::Ok; };
    /// By the kernel, as it is built: whether that build is interrupted.
    std::function<bool(int)> interrupts = [](int) { return false; };
    /// By the scheduled Program.
    std::function<KernelProfile(const Program&)> profile = [](const Program&) {
        return KernelProfile{.seconds = 1e-3};
    };
    bool oneBinary = false;
    /// By the workload: whether it cannot be checked.
    std::function<bool(const Program&)> refuses = [](const Program&) { return false; };
    bool foreign = false; ///< It is not the machine of any target.
    int workers = 1;
    /// By the kernel: whether it is wrong on the user's own data.
    std::function<bool(int)> failsOnData = [](int) { return false; };
    std::map<std::string, int> kernels;
    int runs = 0;
    int roofs = 0;

    int numberOf(const CompiledKernel& kernel) { return kernels.at(kernel.object); }
};

[[nodiscard]] Session sessionOn(FakeMachine& machine, const std::filesystem::path& database);

/// A Session on a fake machine and a new database.
struct Bench {
    QTemporaryDir folder;
    std::filesystem::path path = folder.filePath("hone.db").toStdString();
    FakeMachine machine;
    Workload workload = loadWorkload("matmul", {{"M", "96"}, {"N", "96"}, {"K", "96"}});
    Target target = genericTarget(InstructionSet::Avx2);
    Session session = sessionOn(machine, path);
    std::vector<std::string> warnings;

    RunOutcome tune(const TuneOptions& options, const RunEvents& events = {},
                    const RunControl& control = {}) {
        return session.tune(job(options), events, control).tasks.front().run;
    }
    JobOutcome resume(RecordId run) {
        return session.tune(resumedJob(*openDatabase(path, IfMissing::ReadEmpty), run));
    }
    [[nodiscard]] TuneJob job(const TuneOptions& options) const {
        return {{{workload}}, target, options};
    }
    /// `events`, with warnings going to `warnings`.
    [[nodiscard]] RunEvents noting(RunEvents events = {});
    /// Whether exactly one warning has this text.
    [[nodiscard]] bool warnedOnce(const std::string& text) const;

    [[nodiscard]] std::vector<TuningRecord> trials(const RunOutcome& outcome) const {
        return openDatabase(path)->trialsOfTask(outcome.start.workload, outcome.start.target);
    }
    [[nodiscard]] TuningRecord record(RecordId trial) const {
        return requireTrial(*openDatabase(path), trial);
    }
    [[nodiscard]] RunRecord run(RecordId id) const { return openDatabase(path)->run(id); }
    [[nodiscard]] std::optional<RecordId> best() const {
        const auto trial = bestOf(*openDatabase(path), workload, target).trial;
        return trial ? std::optional(trial->id) : std::nullopt;
    }
    [[nodiscard]] double trueSeconds(RecordId trial) const {
        return machine.trueSeconds(std::stoi(record(trial).codeHash));
    }
    /// The first knob that has three decisions or more, as the default walk meets it.
    [[nodiscard]] Knob wideKnob() const;
};

/// Events that call `action` once, when trial `id` is told.
[[nodiscard]] RunEvents atTrial(RecordId id, const std::function<void()>& action);

} // namespace hone::test
