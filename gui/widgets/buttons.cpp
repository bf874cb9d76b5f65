#include "gui/widgets/buttons.h"

#include "gui/icons.h"
#include "gui/text.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QStyle>
#include <QToolButton>

namespace hone::gui {
namespace {

template <typename Control>
void enableControl(Control* control, const QString& obstacle) {
    // A tip that differs from the last obstacle is the control's own, also if it was set meanwhile.
    if (control->toolTip() != control->property("obstacle").toString())
        control->setProperty("ownTip", control->toolTip());
    control->setProperty("obstacle", plainToolTip(obstacle));
    control->setToolTip(control->property(obstacle.isEmpty() ? "ownTip" : "obstacle").toString());
    control->setEnabled(obstacle.isEmpty());
}

} // namespace

QPushButton* textButton(const QString& name, const QString& text, const QString& toolTip,
                        const QKeySequence& keys) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    if (!keys.isEmpty()) // An empty shortcut would remove the mnemonic.
        button->setShortcut(keys);
    button->setToolTip(keys.isEmpty() ? toolTip : QString("%1 (%2)").arg(toolTip, keys.toString()));
    return button;
}

QPushButton* buttonFor(QAction* action) {
    auto* button = new QPushButton;
    button->setObjectName(action->objectName());
    button->setAutoDefault(false);
    const auto follow = [button, action] {
        button->setText(action->iconText());
        button->setIcon(action->icon());
        button->setToolTip(action->toolTip());
        button->setEnabled(action->isEnabled());
    };
    follow();
    QObject::connect(action, &QAction::changed, button, follow);
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    return button;
}

void enableUnless(QAction* action, const QString& obstacle) {
    enableControl(action, obstacle);
}

void enableUnless(QWidget* widget, const QString& obstacle) {
    enableControl(widget, obstacle);
}

QAbstractButton* foldButton(const QString& name, const QString& text, QWidget* content) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setCheckable(true);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setIconSize({12, 12});
    button->setStyleSheet("QToolButton:checked:!hover { background: transparent; }");
    const auto follow = [button, content](bool open) {
        button->setIcon(iconOf(open ? glyphs::unfolded : glyphs::folded, &Colours::muted));
        content->setVisible(open);
    };
    QObject::connect(button, &QToolButton::toggled, content, follow);
    follow(false);
    return button;
}

QPushButton* makePrimary(QPushButton* button) {
    button->setProperty("primary", true);
    button->style()->polish(button); // The style sheet may be applied already.
    return button;
}

QPushButton* onClick(QPushButton* button, const QObject* context, std::function<void()> slot) {
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, context, std::move(slot));
    return button;
}

QPushButton* copyButton(const QString& text, std::function<QString()> content) {
    auto* button = new QPushButton(iconOf(glyphs::copy), text);
    return onClick(button, button, [content = std::move(content)] {
        QGuiApplication::clipboard()->setText(content());
    });
}

} // namespace hone::gui
