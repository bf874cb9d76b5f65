#include "gui/widgets/question.h"

#include <QMessageBox>
#include <QPushButton>

namespace hone::gui {

void ask(QWidget* parent, const Question& question, std::function<void()> confirmed) {
    auto* box = new QMessageBox(parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setIcon(QMessageBox::Warning);
    box->setWindowTitle(question.title);
    box->setTextFormat(Qt::PlainText);
    box->setText(question.text);
    QPushButton* yes = box->addButton(question.yes, QMessageBox::AcceptRole);
    yes->setObjectName("yes");
    QPushButton* no = box->addButton(question.no, QMessageBox::RejectRole);
    no->setObjectName("no");
    box->setDefaultButton(no);
    QObject::connect(yes, &QPushButton::clicked, parent, std::move(confirmed),
                     Qt::QueuedConnection);
    box->open();
}

} // namespace hone::gui
