#include "gui/widgets/cards.h"

#include "engine/support/arithmetic.h"
#include "engine/support/lists.h"
#include "gui/look.h"
#include "gui/plots/figure_painter.h"
#include "gui/plots/plot.h"

#include <QEvent>
#include <QGridLayout>
#include <QPainter>
#include <QPainterPath>

namespace hone::gui {
namespace {

constexpr int portionBarHeight = 12;
constexpr int swatchWidth = 13;

} // namespace

QColor colourOf(const Tint& tint) {
    return blend(colours().base, colourOf(tint.ink, tint.variant), tint.opacity);
}

QFrame* cardOf(QLayout* layout) {
    QFrame* frame = card();
    layout->setContentsMargins(12, 8, 12, 9);
    frame->setLayout(layout);
    return frame;
}

QFrame* cardAround(QWidget* content) {
    QFrame* frame = card();
    frame->setLayout(vbox({content}, {.margins = {2, 2, 2, 2}}));
    return frame;
}

QWidget* withStretch(QWidget* card, int stretch) {
    QSizePolicy policy = card->sizePolicy();
    policy.setVerticalStretch(50 * stretch); // Far more than the room below the last card.
    card->setSizePolicy(policy);
    return card;
}

void showCardOf(const QWidget* content, bool shown) {
    content->parentWidget()->setVisible(shown);
}

void showOnCard(Plot& plot, std::optional<Figure> figure) {
    showCardOf(&plot, figure.has_value());
    if (!figure)
        return;
    // Bars need a line each, and would only grow fat with more.
    constexpr double mostBarsNeeded = 14;
    const int line = plot.fontMetrics().height() + 4;
    const PlotRange rows = fittedRange(*figure, Qt::Vertical);
    const bool hasBars = figure->y.format == PlotAxis::Format::Categories;
    const int heading = FigurePainter::headingHeight(*figure, plot.font(), 18 * line);
    const double lines = !figure->placeholder.isEmpty() ? 3
                         : hasBars ? std::min(rows.high - rows.low, mostBarsNeeded) + 0.6
                                   : 10;
    plot.setMinimumHeight(heading + qRound(lines * line));
    plot.parentWidget()->setMaximumHeight(heading + qRound((hasBars ? 1.6 : 2) * lines * line));
    withStretch(plot.parentWidget(), hasBars ? 1 : 2);
    plot.setFigure(*std::move(figure));
}

CardPage::CardPage(const QString& name, QWidget* heading, std::vector<Arrangement> arrangements)
    : m_arrangements(std::move(arrangements)) {
    setAccessibleName(name);
    setFrameShape(NoFrame);
    setWidgetResizable(true);
    setWidget(widgetOf(vbox({heading, {m_columns, 1}}, {.spacing = 8, .margins = {8, 8, 8, 8}})));
    arrange(m_arrangements.front());
}

void CardPage::resizeEvent(QResizeEvent* event) {
    // The scroll bar's room counts, or else its coming and going could change the arrangement.
    const int fitting = width() / (48 * fontMetrics().horizontalAdvance('0'));
    const Arrangement* best = &m_arrangements.front();
    for (const Arrangement& arrangement : m_arrangements)
        best = countOf(arrangement) <= fitting ? &arrangement : best;
    if (best != m_current)
        arrange(*best);
    QScrollArea::resizeEvent(event);
}

bool CardPage::eventFilter(QObject* watched, QEvent* event) {
    // A column whose cards are all hidden takes no room.
    if (watched == widget() && event->type() == QEvent::LayoutRequest)
        for (int column = 0; column < m_columns->count(); ++column)
            m_columns->setStretch(
                column, m_columns->itemAt(column)->isEmpty() ? 0 : m_current->at(column).width);
    return QScrollArea::eventFilter(watched, event);
}

void CardPage::arrange(const Arrangement& arrangement) {
    m_current = &arrangement;
    while (QLayoutItem* column = m_columns->takeAt(0))
        delete column;
    for (const Column& column : arrangement) {
        QBoxLayout* box = vbox({}, {.spacing = 8});
        m_columns->addLayout(box, column.width);
        for (QWidget* each : column.cards) {
            each->setMinimumWidth(1);
            box->addWidget(each);
        }
        box->addStretch(1);
    }
}

FactPanel::FactPanel(Qt::Orientation orientation)
    : m_orientation(orientation), m_grid(new QGridLayout(this)) {
    m_grid->setContentsMargins({});
    m_grid->setHorizontalSpacing(14);
    m_grid->setVerticalSpacing(orientation == Qt::Vertical ? 2 : 0);
    m_grid->setColumnStretch(1, 1);
}

void FactPanel::addLabels() {
    const int place = countOf(m_labels);
    const bool isList = m_orientation == Qt::Vertical;
    const auto& [value, meaning] = m_labels.emplace_back(isList ? plainLabel() : headingLabel(1.2),
                                                         colouredLabel(&Colours::muted));
    meaning->setAlignment(Qt::AlignTop);
    if (isList) {
        unwrapped(meaning)->setMinimumWidth(0);
        m_grid->addWidget(meaning, place, 0);
        m_grid->addWidget(value, place, 1);
    } else {
        m_grid->addWidget(value, 0, place);
        m_grid->addWidget(meaning, 1, place);
        m_grid->setColumnStretch(place, 1);
    }
}

void FactPanel::setFacts(std::vector<Fact> facts) {
    setVisible(!facts.empty());
    while (m_labels.size() < facts.size())
        addLabels();
    facts.resize(m_labels.size());
    for (std::size_t place = 0; place < facts.size(); ++place) {
        const auto& [value, meaning] = m_labels[place];
        if (value->text() != facts[place].value)
            setColour(value, facts[place].alarming ? &Colours::bad : &Colours::text);
        setTextOrHide(value, facts[place].value);
        setTextOrHide(meaning, facts[place].meaning);
    }
}

PortionBar::PortionBar(const QString& name) {
    setAccessibleName(name);
    QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
}

void PortionBar::setPortions(std::vector<Portion> portions) {
    m_portions = std::move(portions);
    std::erase_if(m_portions, [](const Portion& portion) { return !(portion.size > 0); });
    QStringList entries;
    for (const Portion& portion : m_portions)
        entries << portion.name + ' ' + portion.amount;
    setAccessibleDescription(entries.join(", "));
    setVisible(!m_portions.empty());
    updateGeometry();
    update();
}

std::vector<QRect> PortionBar::legendAt(int width) const {
    QPoint cursor(0, portionBarHeight + 4);
    return listOf(m_portions, [&](const Portion& portion) {
        const QSize size = fontMetrics().size(0, portion.name + "  " + portion.amount);
        if (cursor.x() > 0 && cursor.x() + swatchWidth + size.width() > width)
            cursor = {0, cursor.y() + size.height() + 1};
        const QRect place(cursor, size + QSize(swatchWidth, 0));
        cursor.rx() += place.width() + 12;
        return place;
    });
}

int PortionBar::heightForWidth(int width) const {
    return m_portions.empty() ? 0 : legendAt(width).back().bottom() + 1;
}

void PortionBar::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    QPainterPath outline;
    outline.addRoundedRect(0, 0, width(), portionBarHeight, 4, 4);
    const double scale = (width() + 2) / sumOver(m_portions, &Portion::size);
    const std::vector<QRect> legend = legendAt(width());
    double left = 0;
    for (std::size_t index = 0; index < m_portions.size(); ++index) {
        const Portion& portion = m_portions[index];
        const double length = portion.size * scale;
        QPainterPath shape;
        shape.addRect(std::round(left), -1, std::max(1.0, std::round(length) - 2),
                      portionBarHeight + 2);
        left += length;
        shape = shape.intersected(outline);
        shape.addRoundedRect(legend[index].left(), legend[index].center().y() - 3, 9, 9, 2, 2);
        painter.fillPath(shape, colourOf(portion.tint));

        const QRect text = legend[index].adjusted(swatchWidth, 0, 0, 0);
        painter.setPen(colours().text);
        painter.drawText(text, Qt::AlignLeft | Qt::TextSingleLine, portion.name);
        painter.setPen(colours().muted);
        painter.drawText(text, Qt::AlignRight, portion.amount);
    }
}

} // namespace hone::gui
