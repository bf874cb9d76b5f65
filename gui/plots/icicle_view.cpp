#include "gui/plots/icicle_view.h"

#include "engine/schedule/gpu_nest.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "gui/figures/profile_facts.h"
#include "gui/text.h"
#include "gui/theme.h"
#include "gui/widgets/cards.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

namespace hone::gui {

void paintFindingBadge(QPainter& painter, const QRectF& place, int number) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colourOf(Tint{wasteInk}));
    painter.drawEllipse(place);
    QFont font = painter.font();
    font.setBold(true);
    font.setPixelSize(qRound(place.height() * 0.68));
    painter.setFont(font);
    painter.setPen(colours().base);
    painter.drawText(place, Qt::AlignCenter, QString::number(number));
    painter.restore();
}

IcicleView::IcicleView() {
    setAccessibleName("Time over the loop nest");
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setContextMenuPolicy(Qt::ActionsContextMenu);
}

void IcicleView::setProfile(std::shared_ptr<const Profile> profile) {
    m_profile = std::move(profile);
    m_tints = stageTints(*m_profile);
    m_ownShares = listOf(m_profile->nest, &NestProfile::share);
    for (const NestProfile& line : m_profile->nest)
        if (line.parent >= 0)
            m_ownShares[line.parent] -= line.share;
    m_badges.clear();
    for (int place = 0; place < countOf(m_profile->findings); ++place)
        m_badges.emplace(nearestDrawn(lineOf(*m_profile, m_profile->findings[place].place)), place);
    m_selected = m_hovered = -1;
    zoomTo(-1);
    m_rows = m_cells.empty() ? 1 : std::ranges::max(m_cells, {}, &IcicleCell::depth).depth + 1;
    const int line = fontMetrics().height();
    setFixedHeight(m_rows * std::clamp(17 * line / m_rows, line + 4, line + 12));
}

int IcicleView::nearestDrawn(int line) const {
    while (line >= 0 && !(m_profile->nest[line].share > 0))
        line = m_profile->nest[line].parent;
    return line;
}

void IcicleView::select(int line) {
    m_selected = nearestDrawn(line);
    if (m_selected >= 0 && placeOf(m_selected).isNull())
        zoomTo(-1);
    setAccessibleDescription(line < 0 ? "" : describeLine(*m_profile, line).join(' '));
    update();
    emit changed();
}

void IcicleView::zoomTo(int line) {
    m_root = line;
    m_cells = layOutIcicle(m_profile->nest, line);
    update();
    emit changed();
}

QRectF IcicleView::placeOf(const IcicleCell& cell) const {
    const int row = height() / m_rows;
    const double left = std::round(cell.left * width());
    const double right = std::round((cell.left + cell.width) * width());
    return {left, static_cast<double>(cell.depth * row), std::max(1.0, right - left - 1),
            row - 1.0};
}

QRectF IcicleView::placeOf(int line) const {
    const auto found = std::ranges::find(m_cells, line, &IcicleCell::line);
    return found == m_cells.end() ? QRectF() : placeOf(*found);
}

int IcicleView::lineAt(QPointF pixel) const {
    const auto found = std::ranges::find_if(m_cells, [&](const IcicleCell& cell) {
        return placeOf(cell).adjusted(0, 0, 1, 1).contains(pixel);
    });
    return found == m_cells.end() ? -1 : found->line;
}

void IcicleView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    for (const IcicleCell& cell : m_cells)
        paintCell(painter, cell);
    painter.setBrush(Qt::NoBrush);
    const auto outline = [&](const QRectF& place, const QColor& colour, double thickness) {
        const double inset = thickness / 2;
        painter.setPen(QPen(colour, thickness));
        if (!place.isNull())
            painter.drawRoundedRect(place.adjusted(inset, inset, -inset, -inset), 3, 3);
    };
    outline(placeOf(m_hovered), colours().muted, 1);
    outline(placeOf(m_selected), colours().current, hasFocus() ? 2 : 1.3);
    if (hasFocus() && m_selected < 0 && window()->testAttribute(Qt::WA_KeyboardFocusChange))
        outline(rect(), colours().accent, 2);
}

void IcicleView::paintCell(QPainter& painter, const IcicleCell& cell) const {
    const NestProfile& line = m_profile->nest[cell.line];
    const QRectF place = placeOf(cell);
    Tint tint = line.place.stage < 0 ? Tint{Ink::Muted} : m_tints[line.place.stage];
    if (line.place.loop >= 0)
        tint.opacity =
            0.13F + 0.35F * static_cast<float>(std::sqrt(std::max(0.0, m_ownShares[cell.line])));
    if (place.width() < 8)
        return painter.fillRect(place, colourOf(tint));
    painter.setPen(Qt::NoPen);
    painter.setBrush(colourOf(tint));
    painter.drawRoundedRect(place, 3, 3);

    QRectF room = place.adjusted(5, 0, -5, 0);
    const double side = std::min(place.height() - 2, fontMetrics().height() + 2.0);
    for (auto [badge, end] = m_badges.equal_range(cell.line);
         badge != end && room.width() + 10 > side; ++badge) {
        paintFindingBadge(painter, {room.left() - 2, room.center().y() - side / 2, side, side},
                          badge->second + 1);
        room.setLeft(room.left() + side + 2);
    }
    paintWords(painter, cell.line, room);
}

void IcicleView::paintWords(QPainter& painter, int line, QRectF room) const {
    const NestProfile& shown = m_profile->nest[line];
    const bool isStage = shown.place.loop < 0;
    // The words come by importance, until one does not fit.
    const auto write = [&](const QString& text, const QColor& colour, Qt::Alignment side) {
        const double length = painter.fontMetrics().horizontalAdvance(text);
        if (length > room.width())
            room.setWidth(0);
        if (text.isEmpty() || room.width() <= 0)
            return;
        painter.setPen(isStage ? colours().base : colour);
        painter.drawText(room, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextSingleLine,
                         text);
        room.adjust(side == Qt::AlignLeft ? length + 8 : 0, 0,
                    side == Qt::AlignLeft ? 0 : -length - 8, 0);
    };
    QFont bold = font();
    bold.setBold(isStage);
    painter.setFont(bold);
    // Where a line's stage does not fit, its colour still tells it.
    QString label = qt(shown.label);
    if (!isStage && painter.fontMetrics().horizontalAdvance(label + " 100%") > room.width())
        label = shown.isLoop ? label.section('.', -1) : label.section(' ', 1);
    if (isStage && room.width() > 3 * painter.fontMetrics().averageCharWidth())
        label = painter.fontMetrics().elidedText(label, Qt::ElideMiddle,
                                                 static_cast<int>(room.width()) - 1);
    write(label == "…" ? "" : label, colours().text, Qt::AlignLeft);
    write(qt(formatShare(shown.share)), colours().text, Qt::AlignRight);
    painter.setFont(font());
    if (!shown.isLoop)
        return;
    const QColor quiet = blend(colours().muted, colours().text, 0.3F);
    write(kindText(shown), colours().keyword, Qt::AlignLeft);
    write("×" + QString::number(shown.trips, 'g', 7), quiet, Qt::AlignLeft);
    if (!isUnrolled(shown.kind) && shown.workingSetBytes > 0 && !m_profile->caches.empty())
        write(qt(formatBytes(shown.workingSetBytes) + " in " + shown.level), quiet, Qt::AlignLeft);
}

void IcicleView::pick(int line) {
    select(line);
    emit picked(line);
}

void IcicleView::hover(int line) {
    if (std::exchange(m_hovered, line) == line)
        return;
    update();
    setCursor(line < 0 ? Qt::ArrowCursor : Qt::PointingHandCursor);
    emit hovered(line);
}

bool IcicleView::event(QEvent* event) {
    if (event->type() == QEvent::Leave)
        hover(-1);
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const int line = lineAt(help->pos());
    QStringList lines = line < 0 ? QStringList() : describeLine(*m_profile, line);
    for (auto [badge, end] = m_badges.equal_range(line); line >= 0 && badge != end; ++badge)
        lines << QString("Finding %1: ").arg(badge->second + 1) +
                     qt(m_profile->findings[badge->second].title);
    QToolTip::showText(help->globalPos(), plainToolTip(lines.join('\n')), this,
                       placeOf(line).toRect());
    return true;
}

void IcicleView::mouseMoveEvent(QMouseEvent* event) {
    hover(lineAt(event->position()));
}

void IcicleView::mousePressEvent(QMouseEvent* event) {
    pick(lineAt(event->position()));
}

void IcicleView::mouseDoubleClickEvent(QMouseEvent* event) {
    const int line = lineAt(event->position());
    zoomTo(line <= m_root ? -1 : line);
}

int IcicleView::neighbour(int key) const {
    const auto from = std::ranges::find(m_cells, m_selected, &IcicleCell::line);
    const bool anew = from == m_cells.end();
    if (!anew && key == Qt::Key_Up)
        return m_profile->nest[m_selected].parent < 0 ? m_selected
                                                      : m_profile->nest[m_selected].parent;
    int found = m_selected;
    double widest = 0;
    for (const IcicleCell& cell : m_cells) {
        if (anew || key == Qt::Key_Down) {
            if (m_profile->nest[cell.line].parent == (anew ? -1 : m_selected) &&
                cell.width > widest)
                std::tie(found, widest) = std::tie(cell.line, cell.width);
        } else if (cell.depth == from->depth) {
            if (key == Qt::Key_Right && cell.line > m_selected)
                return cell.line;
            found = key == Qt::Key_Left && cell.line < m_selected ? cell.line : found;
        }
    }
    return found;
}

void IcicleView::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
    case Qt::Key_Up:
    case Qt::Key_Down:
        return pick(neighbour(event->key()));
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return zoomTo(m_selected);
    case Qt::Key_Minus:
        return zoomTo(m_root < 0 ? -1 : m_profile->nest[m_root].parent);
    case Qt::Key_0:
    case Qt::Key_Escape:
        return zoomTo(-1);
    default:
        QWidget::keyPressEvent(event);
    }
}

} // namespace hone::gui
