#include "gui/panes/banner.h"

#include "gui/widgets/layouts.h"

#include <QAccessible>
#include <QPainter>
#include <QToolButton>

namespace hone::gui {

Banner::Banner(Kind kind) {
    auto* dismiss = new QToolButton;
    dismiss->setIcon(iconOf(glyphs::close));
    dismiss->setAccessibleName("Dismiss");
    dismiss->setToolTip("Dismiss");
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);

    constexpr int mostLines = 6;
    m_message->setMaximumHeight(mostLines * fontMetrics().lineSpacing());
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    setLayout(hbox({{m_message, 1}, {dismiss, 0, Qt::AlignTop}}, {.margins = {40, 5, 6, 5}}));
    dismiss->setHidden(kind != Kind::Dismissible);
    if (kind == Kind::Inline) {
        m_message->setWordWrap(false);
        layout()->setContentsMargins(38, 1, 10, 1);
    }
    hide();
}

void Banner::showError(const QString& message) {
    // The hint goes on its cause's line, unless a quoted line stands between them.
    present(glyphs::warning, &Colours::bad,
            message.count('\n') == 1 ? QString(message).replace("\nhint: ", "; ") : message);
}

void Banner::showNotice(const QString& message) {
    present(glyphs::check, &Colours::good, message);
}

void Banner::showWarning(const QString& message) {
    if (message.isEmpty())
        hide();
    else if (message != this->message())
        present(glyphs::warning, &Colours::warning, message);
}

QString Banner::message() const {
    return isHidden() ? QString() : m_message->text();
}

void Banner::present(Glyph glyph, ColourRole colour, const QString& message) {
    m_glyph = glyph;
    m_colour = colour;
    m_message->setText(message);
    setAccessibleName(message);
    show();
    update();
    QAccessibleEvent alert(this, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void Banner::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), faded(colours().*m_colour, 0.14F));
    painter.fillRect(0, 0, 3, height(), colours().*m_colour);
    iconOf(m_glyph, m_colour).paint(&painter, 13, std::min(9, (height() - 18) / 2), 18, 18);
}

} // namespace hone::gui
