#pragma once
#include "engine/library/knob_guide.h"
#include "engine/schedule/trace.h"

#include <QScrollArea>

class QComboBox;

namespace hone::gui {

/// A list of decisions for each knob that has more than one. A list's object name is its knob's.
class KnobForm final : public QScrollArea {
    Q_OBJECT
public:
    KnobForm();
    /// `guide` is asked whenever a knob or a decision is to be explained.
    void setGuide(std::function<KnobGuide()> guide) { m_guide = std::move(guide); }
    /// Keeps the focus and the scroll position.
    void setKnobs(const std::vector<Trace::Entry>& entries);

signals:
    /// Emitted only for the user's own choice.
    void chosen(const QString& knob, const QString& decision);

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void rebuild(const QStringList& names);

    std::function<KnobGuide()> m_guide = [] { return KnobGuide(); };
    QStringList m_names;
    QList<QComboBox*> m_lists;
};

} // namespace hone::gui
