#pragma once
#include "gui/figures/trial_facts.h"

#include <QTreeWidget>

namespace hone::gui {

/// A trial's decisions, beside the baseline's where they differ. Forced ones are folded into the
/// last row, which a click, Return or the arrow keys open.
class DecisionTable final : public QTreeWidget {
    Q_OBJECT
public:
    DecisionTable();
    /// Keeps the scroll position, the current row and whether the fold is open.
    void present(const std::vector<TrialFacts::Decision>& decisions);

private:
    void fill(QTreeWidgetItem& item, const TrialFacts::Decision& decision) const;

    QTreeWidgetItem* m_fold = new QTreeWidgetItem(this);
};

} // namespace hone::gui
