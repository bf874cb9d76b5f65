#include "gui/panes/banner.h"

#include "gui/look.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace hone::gui {

Banner::Banner() : m_symbol(headingLabel(1.2)), m_message(plainLabel()) {
    auto* dismiss = new QToolButton;
    dismiss->setText("✕");
    dismiss->setAccessibleName("Dismiss");
    dismiss->setToolTip("Dismiss");
    dismiss->setAutoRaise(true);
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);

    constexpr int mostLines = 8;
    m_message->setMaximumHeight(mostLines * fontMetrics().lineSpacing());
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(12, 6, 6, 6);
    layout->setSpacing(10);
    layout->addWidget(m_symbol);
    layout->addWidget(m_message, 1);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    hide();
}

void Banner::showError(const QString& message) {
    present("⚠", failureColour, message);
}

void Banner::showNotice(const QString& message) {
    present("✓", accentColour, message);
}

QString Banner::message() const {
    return isHidden() ? QString() : m_message->text();
}

void Banner::present(const QString& symbol, const QColor& colour, const QString& message) {
    setStyleSheet(QString("hone--gui--Banner { background: %1; border-left: 4px solid %2; }")
                      .arg(faded(colour, 0.14F).name(QColor::HexArgb), colour.name()));
    m_symbol->setText(symbol);
    m_message->setText(message);
    show();
}

} // namespace hone::gui
