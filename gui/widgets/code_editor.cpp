#include "gui/widgets/code_editor.h"

#include "engine/support/error.h"
#include "gui/look.h"
#include "gui/text.h"
#include "gui/widgets/find_bar.h"

#include <QGuiApplication>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>
#include <QTimer>

namespace hone::gui {
namespace {

constexpr int rowsPerSlice = 2000;
constexpr int gutterPadding = 5;

QTextCharFormat formatOf(SyntaxSpan::Kind kind) {
    const Colours& all = colours();
    const std::array inks{all.comment, all.keyword, all.type, all.accent, all.number};
    QTextCharFormat format;
    format.setForeground(inks[static_cast<std::size_t>(kind)]);
    return format;
}

QColor tintOf(RowMark::Kind kind, float opacity) {
    if (kind == RowMark::Kind::Gap)
        return faded(colours().muted, opacity);
    return faded(kind == RowMark::Kind::Added ? colours().good : colours().bad, opacity);
}

/// The word that begins at `column`, which counts characters from 1. At a line's end, the last one.
QTextCursor wordAt(const QTextBlock& block, int column) {
    const QString text = block.text();
    int from = 0;
    for (; column > 1 && from < text.size(); --column)
        from += text[from].isHighSurrogate() ? 2 : 1;
    int to = from;
    while (to < text.size() && !text[to].isSpace())
        ++to;
    if (to == from) {
        while (from > 0 && !text[from - 1].isSpace())
            --from;
    }
    QTextCursor cursor(block);
    cursor.setPosition(block.position() + (to == from ? 0 : from));
    cursor.setPosition(block.position() + to, QTextCursor::KeepAnchor);
    return cursor;
}

} // namespace

CodeEditor::CodeEditor(Syntax syntax, const QString& accessibleName, QWidget* parent)
    : QPlainTextEdit(parent), m_syntax(syntax), m_gutter(new QWidget(this)),
      m_errorStrip(plainLabel()), m_sliceTimer(new QTimer(this)) {
    setAccessibleName(accessibleName);
    setFont(codeFont());
    setLineWrapMode(NoWrap);
    setTabChangesFocus(true);
    setSyntax(syntax);
    m_findBar = new FindBar(*this);
    m_gutter->installEventFilter(this);
    m_errorStrip->setParent(this);
    m_errorStrip->setFont(QGuiApplication::font());
    m_errorStrip->setAccessibleName(tr("Error in %1").arg(accessibleName));
    m_errorStrip->setMargin(gutterPadding);
    m_errorStrip->setAlignment(Qt::AlignLeft | Qt::AlignTop);
    m_errorStrip->hide();
    m_sliceTimer->setSingleShot(true);

    connect(m_findBar, &FindBar::changed, this, [this] {
        arrangeMargins();
        viewport()->update();
    });
    // The ruler stays where it is while the text scrolls.
    connect(verticalScrollBar(), &QScrollBar::valueChanged, viewport(),
            qOverload<>(&QWidget::update));
    connect(horizontalScrollBar(), &QScrollBar::valueChanged, viewport(),
            qOverload<>(&QWidget::update));
    connect(m_sliceTimer, &QTimer::timeout, this, &CodeEditor::appendSlice);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeEditor::arrangeMargins);
    connect(this, &QPlainTextEdit::updateRequest, m_gutter, qOverload<>(&QWidget::update));
    connect(this, &QPlainTextEdit::cursorPositionChanged, viewport(),
            qOverload<>(&QWidget::update));
    connect(&theme(), &Theme::changed, this, &CodeEditor::followTheme);
    followTheme();
    arrangeMargins();
}

void CodeEditor::setSyntax(Syntax syntax) {
    m_syntax = syntax;
    // An instruction is indented by one tab, and its operands follow another.
    const qreal letter = QFontMetricsF(font()).horizontalAdvance(' ');
    QTextOption option = document()->defaultTextOption();
    const QList<qreal> tabs =
        syntax == Syntax::Assembly ? QList{2 * letter, 15 * letter} : QList<qreal>();
    if (option.tabArray() != tabs || option.tabStopDistance() != 8 * letter) {
        option.setTabArray(tabs);
        option.setTabStopDistance(8 * letter);
        document()->setDefaultTextOption(option);
    }
    viewport()->update();
}

void CodeEditor::setStyler(const QObject* context, std::function<RowStyle(int)> styler) {
    m_styler = std::move(styler);
    connect(context, &QObject::destroyed, this, [this] { m_styler = nullptr; });
}

void CodeEditor::showNotes(bool shown) {
    m_showsNotes = shown;
    arrangeMargins();
    m_gutter->update();
}

void CodeEditor::setLinkedRows(std::vector<int> rows) {
    m_linkedRows = std::move(rows);
    viewport()->update();
    m_gutter->update();
}

void CodeEditor::replaceText(const QString& text) {
    const int line = cursorLine();
    const int top = verticalScrollBar()->value();
    QTextCursor all(document());
    all.select(QTextCursor::Document);
    all.insertText(text);
    setCursorLine(line);
    verticalScrollBar()->setValue(top);
}

void CodeEditor::showListing(const QString& text, int line, std::vector<RowMark> marks) {
    setReadOnly(true);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setUndoRedoEnabled(false);
    m_marks = std::move(marks);
    m_listing = text.endsWith('\n') ? text.chopped(1) : text;
    m_arrived = 0;
    m_topRow = line - 1;
    m_litLines.clear();
    appendSlice();
    arrangeMargins();
}

void CodeEditor::appendSlice() {
    qsizetype end = m_arrived;
    for (int rows = 0; rows < rowsPerSlice && end < m_listing.size(); ++rows) {
        end = m_listing.indexOf('\n', end + 1);
        end = end < 0 ? m_listing.size() : end;
    }
    const QString slice = m_listing.mid(m_arrived, end - m_arrived);
    if (m_arrived == 0) {
        const int left = horizontalScrollBar()->value();
        setPlainText(slice);
        horizontalScrollBar()->setValue(left);
    } else {
        QTextCursor last(document());
        last.movePosition(QTextCursor::End);
        last.insertText(slice);
    }
    m_arrived = end;
    const bool whole = end == m_listing.size();
    if (m_topRow && (whole || *m_topRow <= verticalScrollBar()->maximum()))
        verticalScrollBar()->setValue(*std::exchange(m_topRow, std::nullopt));
    if (whole) {
        m_listing.clear();
        m_sliceTimer->stop();
    } else {
        m_sliceTimer->start();
    }
}

void CodeEditor::revealLine(int line, bool atTop) {
    // The scroll bar counts each part of a wrapped line.
    if (lineWrapMode() != NoWrap)
        line = document()->findBlockByNumber(line - 1).firstLineNumber() + 1;
    m_topRow.reset();
    const int rows = viewport()->height() / fontMetrics().lineSpacing();
    const int top = verticalScrollBar()->value();
    if (!atTop && line > top && line <= top + rows * 3 / 4)
        return;
    const int wanted = std::max(0, line - 1 - (atTop ? 0 : rows / 4));
    if (m_sliceTimer->isActive() && wanted > verticalScrollBar()->maximum())
        m_topRow = wanted;
    else
        verticalScrollBar()->setValue(wanted);
}

void CodeEditor::showError(const Error& error) {
    const Place& place = error.where();
    QList<QTextEdit::ExtraSelection> underlines;
    QString text = qt(error.cause());
    if (place.line > 0) {
        const QTextBlock block =
            document()->findBlockByNumber(std::min(place.line, blockCount()) - 1);
        underlines.append({wordAt(block, place.column), {}});
        text = tr("Line %1: %2").arg(QString::number(place.line), text);
    }
    if (const QString hint = qt(error.hint()); !hint.isEmpty())
        text += '\n' + hint.left(1).toUpper() + hint.mid(1);
    setExtraSelections(underlines);
    setTextOrHide(m_errorStrip, text);
    setAccessibleDescription(text);
    followTheme();
    arrangeMargins();
}

void CodeEditor::clearError() {
    setExtraSelections({});
    setTextOrHide(m_errorStrip, {});
    setAccessibleDescription({});
    arrangeMargins();
    viewport()->update();
}

QString CodeEditor::errorText() const {
    return m_errorStrip->text();
}

int CodeEditor::errorLine() const {
    const QList<QTextEdit::ExtraSelection> underlines = extraSelections();
    return underlines.isEmpty() ? 0 : underlines.front().cursor.blockNumber() + 1;
}

void CodeEditor::setLitLines(const QList<int>& lines) {
    m_litLines = lines;
    viewport()->update();
    m_gutter->update();
}

int CodeEditor::cursorLine() const {
    return textCursor().blockNumber() + 1;
}

void CodeEditor::setCursorLine(int line) {
    setTextCursor(
        QTextCursor(document()->findBlockByNumber(std::clamp(line, 1, blockCount()) - 1)));
}

void CodeEditor::followTheme() {
    m_errorStrip->setStyleSheet(QString("background: %1; color: %2; border-top: 2px solid %3;")
                                    .arg(faded(colours().bad, 0.14F).name(QColor::HexArgb),
                                         colours().text.name(), colours().bad.name()));
    QList<QTextEdit::ExtraSelection> underlines = extraSelections();
    for (QTextEdit::ExtraSelection& underline : underlines) {
        underline.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
        underline.format.setUnderlineColor(colours().bad);
    }
    setExtraSelections(underlines);
    viewport()->update();
    m_gutter->update();
}

bool CodeEditor::eventFilter(QObject* watched, QEvent* event) {
    if (watched != m_gutter || event->type() != QEvent::Paint)
        return QPlainTextEdit::eventFilter(watched, event);
    paintGutter();
    return true;
}

bool CodeEditor::isForFinding(const QKeyEvent& event) const {
    return event.matches(QKeySequence::Find) ||
           (m_findBar->isVisible() && (event.key() == Qt::Key_F3 || event.key() == Qt::Key_Escape));
}

bool CodeEditor::event(QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride || !isForFinding(*static_cast<QKeyEvent*>(event)))
        return QPlainTextEdit::event(event);
    event->accept();
    return true;
}

void CodeEditor::keyPressEvent(QKeyEvent* event) {
    if (isForFinding(*event)) {
        if (event->key() == Qt::Key_Escape)
            m_findBar->dismiss();
        else if (event->key() == Qt::Key_F3)
            m_findBar->step(event->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
        else
            m_findBar->open();
        return;
    }
    // Shift+Return would wrap without starting a new block, which breaks the line numbers.
    if (!isReadOnly() && event->matches(QKeySequence::InsertLineSeparator))
        insertPlainText("\n");
    else
        QPlainTextEdit::keyPressEvent(event);
}

void CodeEditor::paintEvent(QPaintEvent* event) {
    highlightRowsInView();
    paintRowTints();
    QPlainTextEdit::paintEvent(event);
    paintRuler();
}

void CodeEditor::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    arrangeMargins();
    // An error or a result that appears below must not cover what is being typed.
    if (hasFocus() && !isReadOnly() && cursorRect().top() < event->oldSize().height() &&
        cursorRect().top() >= 0)
        ensureCursorVisible();
}

template <typename Visit>
void CodeEditor::forEachRowInView(Visit visit) {
    QTextBlock block = firstVisibleBlock();
    qreal top = blockBoundingGeometry(block).translated(contentOffset()).top();
    for (; block.isValid() && top < viewport()->height(); block = block.next()) {
        const qreal height = block.next().isValid()
                                 ? blockBoundingRect(block).height()
                                 : std::max(block.lineCount(), 1) * QFontMetricsF(font()).height();
        visit(block, QRectF(0, top, viewport()->width(), height));
        top += height;
    }
}

RowMark CodeEditor::markOf(int row) const {
    return row < std::ssize(m_marks) ? m_marks[row] : RowMark{.line = row + 1};
}

void CodeEditor::highlightRowsInView() {
    const QString wanted = m_findBar->wanted();
    forEachRowInView([&](const QTextBlock& block, const QRectF&) {
        QList<QTextLayout::FormatRange> formats;
        for (const auto& [start, length, kind] : spansOf(m_syntax, block.text()))
            formats.append({start, length, formatOf(kind)});
        if (const RowMark mark = markOf(block.blockNumber()); mark.changedTo > mark.changedFrom) {
            formats.append({mark.changedFrom, mark.changedTo - mark.changedFrom, {}});
            formats.back().format.setBackground(tintOf(mark.kind, 0.25F));
        }
        const auto tint = [&](qsizetype begin, qsizetype end, const QColor& colour) {
            formats.append({static_cast<int>(begin), static_cast<int>(end - begin), {}});
            formats.back().format.setBackground(colour);
        };
        for (const auto& [begin, end, colour] : styleOf(block.blockNumber()).chips)
            tint(begin, end, colour);
        for (qsizetype at = 0;
             !wanted.isEmpty() && (at = block.text().indexOf(wanted, at, Qt::CaseInsensitive)) >= 0;
             at += wanted.size())
            tint(at, at + wanted.size(), faded(colours().best, 0.35F));
        if (block.layout()->formats() != formats) {
            block.layout()->setFormats(formats);
            document()->markContentsDirty(block.position(), block.length());
        }
    });
}

void CodeEditor::paintRowTints() {
    QPainter painter(viewport());
    const int wrong = errorLine();
    forEachRowInView([&](const QTextBlock& block, const QRectF& row) {
        const int line = block.blockNumber() + 1;
        const RowMark::Kind kind = markOf(line - 1).kind;
        if (const QColor band = styleOf(line - 1).band; band.isValid())
            painter.fillRect(row, band);
        if (kind == RowMark::Kind::Gap)
            painter.fillRect(row, QBrush(tintOf(kind, 0.3F), Qt::BDiagPattern));
        else if (kind != RowMark::Kind::Same)
            painter.fillRect(row, tintOf(kind, 0.1F));
        if (line == wrong)
            painter.fillRect(row, faded(colours().bad, 0.1F));
        else if (m_litLines.contains(line))
            painter.fillRect(row, faded(colours().best, 0.18F));
        else if (line == cursorLine() && (hasFocus() || line > 1))
            painter.fillRect(row, faded(colours().text, 0.06F));
    });
}

void CodeEditor::paintRuler() {
    if (verticalScrollBar()->maximum() < 2 * verticalScrollBar()->pageStep())
        return;
    constexpr int width = 4;
    QPainter painter(viewport());
    const auto mark = [&](const std::vector<int>& rows, const QColor& colour) {
        int last = -1;
        for (const int row : rows) {
            const auto y = static_cast<int>(qint64{row} * viewport()->height() / blockCount());
            if (std::exchange(last, y) != y)
                painter.fillRect(viewport()->width() - width, y, width, 2, colour);
        }
    };
    mark(m_linkedRows, colours().accent);
    mark(m_findBar->rows(), colours().best);
}

int CodeEditor::noteWidth() const {
    return m_showsNotes ? fontMetrics().horizontalAdvance("100%") + gutterPadding : 0;
}

void CodeEditor::paintGutter() {
    constexpr int stripeWidth = 3;
    QPainter painter(m_gutter);
    painter.setFont(font());
    painter.fillRect(m_gutter->rect(), colours().base);
    const int signWidth = fontMetrics().horizontalAdvance('+') + gutterPadding;
    const int wrong = errorLine();
    forEachRowInView([&](const QTextBlock& block, const QRectF& row) {
        const int line = block.blockNumber() + 1;
        const RowMark mark = markOf(line - 1);
        const QRectF number(0, row.top(), m_gutter->width() - signWidth, row.height());
        const RowStyle style = styleOf(line - 1);
        if (style.stripe.isValid())
            painter.fillRect(
                QRectF(m_gutter->width() - stripeWidth, row.top(), stripeWidth, row.height()),
                style.stripe);
        if (!style.note.isEmpty()) {
            painter.fillRect(QRectF(0, row.top(), noteWidth(), row.height()),
                             faded(colours().best, 0.4F * static_cast<float>(style.heat)));
            painter.setPen(colours().text);
            painter.drawText(QRectF(0, row.top(), noteWidth() - 2, row.height()), Qt::AlignRight,
                             style.note);
        }
        painter.setPen(colours().muted);
        if (mark.line > 0 && !document()->isEmpty())
            painter.drawText(number, Qt::AlignRight, QString::number(mark.line));
        const auto sign = [&](const QString& text, const QColor& colour) {
            painter.setPen(colour);
            painter.drawText(QRectF(number.topRight(), QSizeF(signWidth, row.height())),
                             Qt::AlignHCenter, text);
        };
        if (line == wrong)
            sign("✕", colours().bad);
        else if (m_litLines.contains(line))
            sign("▸", colours().best);
        else if (mark.kind == RowMark::Kind::Added)
            sign("+", colours().good);
        else if (mark.kind == RowMark::Kind::Removed)
            sign("−", colours().bad);
    });
}

void CodeEditor::arrangeMargins() {
    const qsizetype rows = std::max<qsizetype>({blockCount(), std::ssize(m_marks), 10});
    const int left = fontMetrics().horizontalAdvance(QString::number(rows) + '+') +
                     2 * gutterPadding + noteWidth();
    const int width = viewport()->width() + viewportMargins().left();
    const int finding = m_findBar->isHidden() ? 0 : m_findBar->sizeHint().height();
    const int bottom =
        m_errorStrip->isHidden() ? 0 : std::min(m_errorStrip->heightForWidth(width), height() / 2);
    if (viewportMargins() != QMargins(left, 0, 0, bottom + finding))
        setViewportMargins(left, 0, 0, bottom + finding);
    const QRect text = viewport()->geometry();
    m_gutter->setGeometry(text.left() - left, text.top(), left, text.height());
    m_errorStrip->setGeometry(text.left() - left, text.bottom() + 1, left + text.width(), bottom);
    m_findBar->setGeometry(text.left() - left, text.bottom() + 1 + bottom, left + text.width(),
                           finding);
}

} // namespace hone::gui
