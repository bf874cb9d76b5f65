#include "gui/widgets/linked_text.h"

#include "gui/text.h"
#include "gui/theme.h"

#include <QMouseEvent>
#include <QScrollBar>
#include <QTextBlock>

namespace hone::gui {

LinkedText::LinkedText(CodeEditor* editor, const CodeLinks& links, bool isFormula)
    : m_editor(editor), m_links(links), m_isFormula(isFormula) {
    editor->showListing({});
    editor->setStyler(this, [this](int row) { return styleOf(row); });
    editor->installEventFilter(this);
    editor->viewport()->installEventFilter(this);
    editor->viewport()->setMouseTracking(true);
    connect(editor, &CodeEditor::cursorPositionChanged, this, [this] {
        if (!m_loading && m_editor->isAncestorOf(m_editor->window()->focusWidget()))
            emit visited(placeAt(m_editor->textCursor()));
    });
}

void LinkedText::show(LinkedListing listing, int line) {
    const bool isNew = listing.text != m_listing.text;
    m_listing = std::move(listing);
    setShares({});
    highlight(m_place);
    m_loading = true;
    if (isNew)
        m_editor->showListing(qt(m_listing.text), line);
    m_loading = false;
}

void LinkedText::setShares(std::vector<double> shares) {
    m_shares = std::move(shares);
    m_largestShare = m_shares.empty() ? 0 : std::ranges::max(m_shares);
    m_editor->showNotes(m_largestShare > 0);
}

CodeLinks::Highlight LinkedText::highlightOf(CodePlace place) const {
    return m_isFormula ? m_links.inFormula(m_listing, place) : m_links.inCode(m_listing, place);
}

void LinkedText::highlight(CodePlace place) {
    m_place = place;
    m_highlight = highlightOf(place);
    std::vector<int> rows;
    for (int row = 0; row < countOf(m_highlight.lines); ++row) {
        if (m_highlight.lines[row] == CodeLinks::Match::Same)
            rows.push_back(row);
    }
    m_editor->setLinkedRows(std::move(rows));
}

void LinkedText::reveal(CodePlace place) {
    const int row = highlightOf(place).bestLine();
    if (row < 0)
        return;
    m_editor->revealLine(row + 1);
    // A line deep in a nest gives up as much of its indentation as it needs to fit.
    const QString text = m_editor->document()->findBlockByNumber(row).text().section("  #", 0, 0);
    const int letter = m_editor->fontMetrics().horizontalAdvance(' ');
    const auto excess = (text.size() + 2) * letter - m_editor->viewport()->width();
    const auto indentation = (text.size() - text.trimmed().size() - 2) * letter;
    m_editor->horizontalScrollBar()->setValue(static_cast<int>(std::min(excess, indentation)));
}

bool LinkedText::eventFilter(QObject* watched, QEvent* event) {
    if (watched == m_editor && event->type() == QEvent::KeyPress) {
        const int key = static_cast<QKeyEvent*>(event)->key();
        if (key != Qt::Key_Return && key != Qt::Key_Enter)
            return false;
        emit activated(placeAt(m_editor->textCursor()));
        return true;
    }
    if (watched == m_editor)
        return false;
    if (event->type() == QEvent::MouseMove) {
        const QPoint point = static_cast<QMouseEvent*>(event)->position().toPoint();
        const QTextCursor cursor = m_editor->cursorForPosition(point);
        const bool isBelowText = point.y() > m_editor->cursorRect(cursor).bottom() + 2;
        emit hovered(isBelowText ? CodePlace() : placeAt(cursor));
    } else if (event->type() == QEvent::Leave) {
        emit hovered({});
    } else if (event->type() == QEvent::MouseButtonRelease &&
               !m_editor->textCursor().hasSelection()) {
        emit activated(placeAt(m_editor->textCursor()));
    }
    return false;
}

std::span<const LinkedListing::Access> LinkedText::accessesIn(int row) const {
    return std::ranges::equal_range(m_listing.accesses, row, {}, &LinkedListing::Access::line);
}

CodePlace LinkedText::placeAt(const QTextCursor& cursor) const {
    const int row = cursor.blockNumber();
    if (row >= countOf(m_listing.lines))
        return {};
    CodePlace place = m_listing.lines[row].place;
    for (const LinkedListing::Access& access : accessesIn(row)) {
        // Past the end of a line the cursor stands at its end, and the whole line is meant.
        if (access.begin <= cursor.positionInBlock() && cursor.positionInBlock() < access.end &&
            cursor.positionInBlock() > 0)
            place.tensor = access.tensor;
    }
    return place;
}

QColor LinkedText::colourOf(CodePlace place) const {
    const Program& program = m_links.program();
    if (place.tensor < 0 && place.loop >= 0 && place.stage < program.size() &&
        place.loop < countOf(program[place.stage].loops)) {
        // No tensor has these, and neighbouring loops differ.
        const std::array inks{colours().best, colours().accent, colours().muted};
        return inks[place.loop % inks.size()];
    }
    const int stage = m_links.originOf(place.tensor >= 0 ? place.tensor : place.stage);
    // The last of the series is grey.
    return stage < 0 ? QColor() : colours().series[stage % (countOf(colours().series) - 1)];
}

RowStyle LinkedText::styleOf(int row) const {
    constexpr std::array opacities{0.06F, 0.13F, 0.24F}; // By Match.
    if (row >= countOf(m_listing.lines))
        return {};
    RowStyle style;
    const CodeLinks::Match match = m_highlight.lines[row];
    bool litAccess = false;
    for (const LinkedListing::Access& access : accessesIn(row)) {
        const bool lit = m_highlight.accesses[&access - m_listing.accesses.data()];
        litAccess |= lit;
        style.chips.append(
            {access.begin, access.end,
             blend(colours().base, colourOf({.tensor = access.tensor}), lit ? 0.4F : 0.14F)});
    }
    if (const QColor colour = colourOf(m_listing.lines[row].place); colour.isValid()) {
        // A lit access must stand out from its line.
        style.band = faded(colour, opacities[litAccess ? 0 : static_cast<std::size_t>(match)]);
        style.stripe = faded(colour, match == CodeLinks::Match::None ? 0.45F : 1);
    }
    constexpr double leastShown = 0.0005;
    if (row < countOf(m_shares) && m_shares[row] >= leastShown) {
        const double percent = 100 * m_shares[row];
        style.note = QString::number(percent, 'f', percent < 9.95 ? 1 : 0) + '%';
        style.heat = m_shares[row] / m_largestShare;
    }
    return style;
}

} // namespace hone::gui
