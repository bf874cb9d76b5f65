#include "gui/panes/decision_table.h"

#include "gui/icons.h"
#include "gui/text.h"

#include <QHeaderView>
#include <QShortcut>

namespace hone::gui {

DecisionTable::DecisionTable() {
    setHeaderLabels({"Knob", "Decision", "Baseline"});
    setRootIsDecorated(false);
    setIndentation(0);
    setIconSize({12, 12});
    setExpandsOnDoubleClick(false);
    setAlternatingRowColors(true);
    setFrameShape(QFrame::NoFrame);
    header()->setSectionResizeMode(QHeaderView::Stretch);
    header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    header()->setStretchLastSection(false);
    styleHeader(header());

    m_fold->setFirstColumnSpanned(true);
    m_fold->setToolTip(0, "The search had no choice here");
    const auto showArrow = [this] {
        m_fold->setIcon(
            0, iconOf(m_fold->isExpanded() ? glyphs::unfolded : glyphs::folded, &Colours::muted));
        m_fold->setForeground(0, colours().muted);
    };
    for (const auto signal : {&QTreeWidget::itemExpanded, &QTreeWidget::itemCollapsed})
        connect(this, signal, this, showArrow);
    connect(&theme(), &Theme::changed, this, showArrow);
    showArrow();
    const auto toggle = [this] {
        if (currentItem() == m_fold)
            m_fold->setExpanded(!m_fold->isExpanded());
    };
    connect(this, &QTreeWidget::itemClicked, this, toggle);
    new QShortcut(Qt::Key_Return, this, this, toggle, Qt::WidgetShortcut);
}

void DecisionTable::fill(QTreeWidgetItem& item, const TrialFacts::Decision& decision) const {
    const QStringList cells{decision.knob, decision.decision, decision.baseline};
    for (int column = 0; column < cells.size(); ++column) {
        item.setText(column, cells[column]);
        item.setToolTip(column, plainToolTip(cells[column]));
    }
    const int digit = fontMetrics().horizontalAdvance('0');
    const int width = std::min(fontMetrics().horizontalAdvance(decision.decision), 13 * digit);
    item.setSizeHint(1, {width + 2 * digit, fontMetrics().height() + 6});
    // TVM's knobs can have names so long that they would leave their decisions no room.
    const bool isLong = fontMetrics().horizontalAdvance(decision.knob) > 21 * digit;
    item.setSizeHint(0, isLong ? QSize(22 * digit, fontMetrics().height()) : QSize());
}

void DecisionTable::present(const std::vector<TrialFacts::Decision>& decisions) {
    int open = 0;
    int forced = 0;
    bool anyDiffers = false;
    for (const TrialFacts::Decision& decision : decisions) {
        if (decision.isForced && forced == m_fold->childCount())
            m_fold->addChild(new QTreeWidgetItem);
        else if (!decision.isForced && topLevelItem(open) == m_fold)
            insertTopLevelItem(open, new QTreeWidgetItem);
        fill(decision.isForced ? *m_fold->child(forced++) : *topLevelItem(open++), decision);
        anyDiffers = anyDiffers || !decision.baseline.isEmpty();
    }
    while (topLevelItem(open) != m_fold)
        delete topLevelItem(open);
    while (m_fold->childCount() > forced)
        delete m_fold->child(forced);
    m_fold->setText(0, countText(forced, "knob") + " with one decision");
    m_fold->setSizeHint(0, {0, fontMetrics().height() + 8});
    m_fold->setHidden(forced == 0);
    setColumnHidden(2, !anyDiffers);
    header()->setSectionResizeMode(1, anyDiffers ? QHeaderView::ResizeToContents
                                                 : QHeaderView::Stretch);
}

} // namespace hone::gui
