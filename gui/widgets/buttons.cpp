#include "gui/widgets/buttons.h"

#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace hone::gui {

QPushButton* textButton(const QString& name, const QString& text, const QString& toolTip,
                        const QKeySequence& keys) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setShortcut(keys);
    button->setToolTip(keys.isEmpty() ? toolTip : QString("%1 (%2)").arg(toolTip, keys.toString()));
    return button;
}

QWidget* invitationPage(QLabel* message, QPushButton* button) {
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->addStretch();
    layout->addWidget(message);
    layout->addWidget(button, 0, Qt::AlignHCenter);
    layout->addStretch();
    return page;
}

} // namespace hone::gui
