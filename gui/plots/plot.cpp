#include "gui/plots/plot.h"

#include "gui/plots/plot_canvas.h"
#include "gui/text.h"

namespace hone::gui {

Plot::Plot(const QString& name) : m_canvas(new Canvas(*this)) {
    setAccessibleName(name);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(160, 110);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    m_canvas->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_canvas, 0, 0);
    layout->addWidget(m_canvas->down, 0, 1);
    layout->addWidget(m_canvas->across, 1, 0);
}

void Plot::setFigure(Figure figure) {
    setAccessibleDescription(figure.placeholder.isEmpty()
                                 ? QString(figure.title + ' ' + figure.caption).trimmed()
                                 : figure.placeholder);
    m_canvas->figure = std::move(figure);
    m_canvas->redraw();
}

const Figure& Plot::figure() const {
    return m_canvas->figure;
}

void Plot::resetZoom() {
    if (!std::exchange(m_canvas->isZoomed, false))
        return;
    m_canvas->redraw();
    emit zoomed();
}

bool Plot::isZoomed() const {
    return m_canvas->isZoomed;
}

void Plot::reveal(QPointF point) {
    const QRectF area = m_canvas->projection().area.adjusted(30, 30, -30, -30);
    const QPointF pixel = pixelOf(point);
    const auto scroll = [](QScrollBar* bar, double place, double first, double last) {
        bar->setValue(bar->value() + qRound(place - std::max(first, std::min(place, last))));
    };
    scroll(m_canvas->across, pixel.x(), area.left(), area.right());
    scroll(m_canvas->down, pixel.y(), area.top(), area.bottom());
}

PlotRange Plot::visibleX() const {
    m_canvas->arrangeIfStale();
    return {m_canvas->xAxis->range().lower, m_canvas->xAxis->range().upper};
}

PlotRange Plot::visibleY() const {
    m_canvas->arrangeIfStale();
    return {m_canvas->yAxis->range().lower, m_canvas->yAxis->range().upper};
}

void Plot::setCurrent(qint64 id) {
    if (std::exchange(m_canvas->current, id) != id)
        m_canvas->redrawOverlay();
}

void Plot::setDescriber(std::function<QString(qint64 id)> describe) {
    m_describe = std::move(describe);
}

void Plot::setBrushing(bool brushing) {
    m_canvas->setSelectionRectMode(brushing ? QCP::srmCustom : QCP::srmNone);
}

bool Plot::save(const QString& path) {
    m_canvas->arrangeIfStale();
    if (path.endsWith(".pdf", Qt::CaseInsensitive))
        return m_canvas->savePdf(path, 0, 0, QCP::epNoCosmetic, "Hone", accessibleName());
    return m_canvas->savePng(path, 0, 0, 2);
}

void Plot::saveAs() {
    QFileDialog dialog(this, "Save plot");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters({"PNG picture (*.png)", "PDF document (*.pdf)"});
    dialog.setDefaultSuffix("png");
    dialog.selectFile(accessibleName().toLower().replace(' ', '-'));
    connect(&dialog, &QFileDialog::filterSelected, &dialog,
            [&](const QString& filter) { dialog.setDefaultSuffix(filter.left(3).toLower()); });
    if (dialog.exec() != QDialog::Accepted || save(dialog.selectedFiles().front()))
        return;
    QMessageBox message(QMessageBox::Warning, "Save plot",
                        QString("Cannot write %1. Choose another name or folder.")
                            .arg(dialog.selectedFiles().front()),
                        QMessageBox::Ok, this);
    message.setTextFormat(Qt::PlainText);
    message.exec();
}

QPoint Plot::pixelOf(QPointF point) const {
    return m_canvas->projection().start({point.x(), point.y()}).toPoint();
}

std::optional<QPoint> Plot::positionOf(qint64 id) const {
    const std::optional<QPointF> pixel = pixelOfId(figure(), m_canvas->projection(), id);
    return pixel ? std::optional(pixel->toPoint()) : std::nullopt;
}

QPointF Plot::pointAt(QPoint pixel) const {
    return m_canvas->pointAt(pixel);
}

QString Plot::textAt(QPoint pixel) const {
    const Mark* mark = markAt(figure(), m_canvas->projection(), pixel);
    if (!mark)
        return {};
    QStringList lines{mark->text, mark->id != 0 && m_describe ? m_describe(mark->id) : QString()};
    lines.removeAll(QString());
    return lines.join('\n');
}

void Plot::onClick(QPointF pixel, Qt::MouseButton button) {
    if (!figure().placeholder.isEmpty())
        return;
    const Mark* mark = markAt(figure(), m_canvas->projection(), pixel);
    const qint64 id = mark && button != Qt::MiddleButton ? mark->id : 0;
    emit clicked(m_canvas->pointAt(pixel));
    pick(id);
}

void Plot::pick(qint64 id) {
    if (id == 0)
        return;
    setCurrent(id);
    emit picked(id);
}

bool Plot::event(QEvent* event) {
    if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut)
        m_canvas->redrawOverlay();
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const QString text = textAt(help->pos());
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainToolTip(text), this,
                       {help->pos() - QPoint(3, 3), QSize(7, 7)});
    return true;
}

void Plot::contextMenuEvent(QContextMenuEvent* event) {
    QMenu menu(this);
    menu.addActions(actions());
    menu.addSeparator();
    menu.addAction("Reset &zoom", this, &Plot::resetZoom)->setEnabled(isZoomed());
    menu.addAction("Save plot &as…", this, &Plot::saveAs)
        ->setEnabled(figure().placeholder.isEmpty());
    menu.exec(event->globalPos());
}

void Plot::keyPressEvent(QKeyEvent* event) {
    const qint64 current = m_canvas->current;
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Up:
        return pick(neighbouringId(figure(), current, -1));
    case Qt::Key_Right:
    case Qt::Key_Down:
        return pick(neighbouringId(figure(), current, 1));
    case Qt::Key_Home:
        return pick(neighbouringId(figure(), 0, 1));
    case Qt::Key_End:
        return pick(neighbouringId(figure(), 0, -1));
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return m_canvas->zoomBy(0.7);
    case Qt::Key_Minus:
        return m_canvas->zoomBy(1 / 0.7);
    case Qt::Key_0:
        return resetZoom();
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
        if (QScrollBar* bar = m_canvas->scroller(); bar && !event->modifiers())
            return bar->triggerAction(event->key() == Qt::Key_PageUp
                                          ? QScrollBar::SliderPageStepSub
                                          : QScrollBar::SliderPageStepAdd);
        [[fallthrough]];
    default:
        QWidget::keyPressEvent(event);
    }
}

} // namespace hone::gui
