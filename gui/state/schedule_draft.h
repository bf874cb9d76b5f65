#pragma once
#include "engine/ir/linked_listing.h"
#include "engine/library/queries.h"
#include "engine/schedule/schedule_text.h"

#include <QList>
#include <QString>

#include <map>

namespace hone::gui {

/// Schedule text for the workload and target of a trial, and all that follows from it. The text is
/// the only state, so undoing an edit brings its knobs back too.
class ScheduleDraft {
public:
    /// Begins with the trial's own schedule.
    explicit ScheduleDraft(std::shared_ptr<const Trial> parent);

    void setText(const QString& text);
    [[nodiscard]] const QString& text() const { return m_text; }
    [[nodiscard]] const Trial& parent() const { return *m_parent; }
    [[nodiscard]] const std::optional<Error>& error() const { return m_reading.error; }

    /// After all the steps that could be applied.
    [[nodiscard]] const Program& program() const {
        return m_reading.steps.empty() ? m_parent->trace.input() : m_reading.steps.back().after;
    }

    /// The knobs of the walk that the text's labels select.
    [[nodiscard]] const std::vector<Trace::Entry>& knobs() const { return m_generated.entries(); }
    /// The text that `knobs()` stand for.
    [[nodiscard]] const QString& knobText() const { return m_knobText; }
    [[nodiscard]] bool isCustom() const { return m_text.trimmed() != m_knobText.trimmed(); }
    /// `knobText` with one decision changed, and the others kept where the space still offers them.
    /// Throws Error if there is no such schedule.
    [[nodiscard]] QString knobTextWith(const std::string& knob, const std::string& decision) const;
    /// The line of a knob's label, or 1.
    [[nodiscard]] int lineOf(const std::string& knob) const;

    /// The program after the steps above `line`, as far as they could be applied.
    [[nodiscard]] const Program& programBefore(int line) const;

    struct Nest {
        Program program;
        LinkedListing listing;
        QList<int> litLines;
        int afterLine = 0; ///< The last step that it includes; 0 if it includes all.
    };
    /// On a step: the program after it, or after the last good one. Elsewhere: the whole program,
    /// in which a comment lights the loops of the steps below it.
    [[nodiscard]] Nest nestAt(int line) const;

    /// The parent with this schedule in place of its own; nothing while there is an error. Edited
    /// steps never pass for the decision in their label: `256` becomes `256-custom-` and a hash.
    [[nodiscard]] std::optional<Trial> edited() const;

private:
    void followLabels();

    std::shared_ptr<const Trial> m_parent;
    QString m_text;
    ScheduleReading m_reading;
    std::optional<std::map<std::string, Decision>> m_labels; ///< Behind `m_generated`.
    Trace m_generated;
    QString m_knobText;
};

} // namespace hone::gui
