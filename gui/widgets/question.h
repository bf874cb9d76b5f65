#pragma once
#include <QString>

#include <functional>

class QWidget;

namespace hone::gui {

/// All of it is plain text.
struct Question {
    QString title;
    QString text;
    QString yes;
    QString no; ///< The default.
};

/// Opens a message box and returns at once. Calls `confirmed` if the answer is yes.
void ask(QWidget* parent, const Question& question, std::function<void()> confirmed);

} // namespace hone::gui
