#pragma once
#include "db/records.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QTreeWidget;

namespace hone::gui {

class Library;

/// The inspected trial's time, message, knob decisions and schedule text.
class Inspector final : public QWidget {
    Q_OBJECT
public:
    explicit Inspector(Library& library);

private:
    void showTrial();
    void showDecisions(const std::vector<DecisionRecord>& decisions);

    Library& m_library;
    QLabel* m_title;
    QLabel* m_facts;
    QLabel* m_message;
    QTreeWidget* m_decisions;
    QPlainTextEdit* m_schedule;
    std::vector<DecisionRecord> m_shownDecisions;
};

} // namespace hone::gui
