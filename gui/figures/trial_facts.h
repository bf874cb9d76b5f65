#pragma once
#include "engine/library/experiments.h"
#include "gui/state/workbench.h"

namespace hone::gui {

/// One trial in words, for the inspector. Parts that do not apply are empty.
struct TrialFacts {
    struct Decision {
        QString knob;
        QString decision;
        QString baseline; ///< The baseline's, where it differs.
        bool isForced =
            false; ///< The knob had no other decision, so it says nothing about the trial.
    };

    QString title;    ///< "Trial #212".
    QString standing; ///< "best of run 3".
    QString time;     ///< "3.07 ms", or how it failed.
    QString speed;    ///< "87.3 GFLOP/s useful".
    QString interval; ///< "95% interval 3.05 ms to 3.10 ms".
    QString warning;  ///< That it is disturbed, and what to do.
    QString message;  ///< Why it failed.
    QString remark;   ///< Hone's own.
    QString againstBaseline;
    Verdict verdict = Verdict::CannotTell; ///< As the Compare tab gives it.
    bool canBeSettled = false;             ///< Only a timing side by side is missing for a verdict.
    std::optional<double> roofShare;       ///< Of the machine's limit, by executed work.
    QString roof;                          ///< That share in words, with the executed rates.
    std::vector<Decision> decisions;
};

/// `baseline` may be null. `stored` is the database's comparison of the two. The `trials` of its
/// run stand in for the knobs of a trial that cannot be replayed.
[[nodiscard]] TrialFacts factsOf(const LoadedTrial& trial, const LoadedTrial* baseline, bool isBest,
                                 const std::optional<Comparison>& stored = {},
                                 const TrialSet& trials = {});

} // namespace hone::gui
