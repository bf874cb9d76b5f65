#include "gui/look.h"

#include <QAction>
#include <QGuiApplication>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace hone::gui {
namespace {

/// A best-so-far curve on a tile, drawn on a grid of 16 by 16.
QPixmap iconOfSize(int size) {
    QPixmap pixmap(size, size);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.scale(size / 16.0, size / 16.0);
    painter.setPen(Qt::NoPen);
    painter.setBrush(accentColour);
    painter.drawRoundedRect(QRectF(0.5, 0.5, 15, 15), 3, 3);
    painter.setPen(QPen(Qt::white, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(
        QPolygonF({{3, 12.5}, {5.5, 12.5}, {5.5, 8}, {9, 8}, {9, 4.5}, {12, 4.5}}));
    painter.setPen(Qt::NoPen);
    painter.setBrush(bestColour.lighter(130));
    painter.drawEllipse(QPointF(12.2, 4.5), 1.8, 1.8);
    return pixmap;
}

} // namespace

QIcon applicationIcon() {
    QIcon icon;
    for (const int size : {16, 32, 64, 256})
        icon.addPixmap(iconOfSize(size));
    return icon;
}

QColor faded(QColor colour, float opacity) {
    colour.setAlphaF(opacity);
    return colour;
}

QColor mutedColour() {
    return faded(QGuiApplication::palette().windowText().color(), 0.65F);
}

QLabel* plainLabel(const QString& text) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QLabel* colouredLabel(const QColor& colour, const QString& text) {
    QLabel* label = plainLabel(text);
    QPalette palette = label->palette();
    palette.setColor(QPalette::WindowText, colour);
    palette.setColor(QPalette::Text, colour);
    label->setPalette(palette);
    return label;
}

QLabel* headingLabel(double scale, const QString& text) {
    QLabel* label = plainLabel(text);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setBold(true);
    label->setFont(font);
    return label;
}

void setTextOrHide(QLabel* label, const QString& text) {
    label->setText(text);
    label->setVisible(!text.isEmpty());
}

void styleHeader(QHeaderView* header) {
    header->setStyleSheet(
        "QHeaderView::section { background: palette(base); padding: 4px 16px 4px 6px; "
        "border: none; border-bottom: 1px solid palette(mid); }");
}

QPushButton* buttonFor(QAction* action) {
    auto* button = new QPushButton(action->text().remove('&'));
    button->setObjectName(action->objectName());
    button->setToolTip(QString("%1 (%2)").arg(action->statusTip(), action->shortcut().toString()));
    button->setMinimumHeight(button->fontMetrics().height() * 2);
    button->setEnabled(action->isEnabled());
    QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    return button;
}

} // namespace hone::gui
