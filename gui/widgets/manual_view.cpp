#include "gui/widgets/manual_view.h"

#include "gui/look.h"

#include <QAbstractTextDocumentLayout>
#include <QImageReader>
#include <QPointer>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextTable>

namespace hone::gui {
namespace {

constexpr int pageMargin = 22;
/// In line heights. Longer lines are hard to follow.
constexpr int widestPage = 56;

/// With its size known, a picture is not read until it comes into view.
void fitPicture(QTextCharFormat& format, const QString& page, int room) {
    const QString name = format.stringProperty(QTextFormat::ImageName);
    QSize size = QImageReader(manualResource(Topic::of(name, page).page)).size();
    size.scale(std::min(size.width(), room), size.height(), Qt::KeepAspectRatio);
    format.setProperty(QTextFormat::ImageWidth, qreal(size.width()));
    format.setProperty(QTextFormat::ImageHeight, qreal(size.height()));
}

void styleManualBlock(const QTextBlock& block, const QString& page, int room) {
    QTextCursor cursor(block);
    QTextBlockFormat format = block.blockFormat();
    const auto isCode = [](const QTextBlock& one) {
        return one.blockFormat().hasProperty(QTextFormat::BlockCodeFence);
    };
    // Code and prose differ in height, which would space the lines of a paragraph unevenly.
    if (format.headingLevel() == 0 && !isCode(block))
        format.setLineHeight(1.3 * QFontMetricsF(block.document()->defaultFont()).height(),
                             QTextBlockFormat::MinimumHeight);
    if (isCode(block)) {
        format.setBackground(colours().window);
        format.setNonBreakableLines(false);
        format.setTextIndent(10);
        format.setTopMargin(isCode(block.previous()) ? 0 : 10);
        format.setBottomMargin(isCode(block.next()) ? 0 : 10);
    } else if (!cursor.currentTable()) {
        format.setTopMargin(format.headingLevel() > 1 ? 24 : block.textList() ? 3 : 8);
        format.setBottomMargin(block.textList() ? 3 : 8);
    }
    cursor.setBlockFormat(format);
    for (const QTextLayout::FormatRange& range : block.textFormats()) {
        QTextCharFormat style = range.format;
        if (style.fontFixedPitch() || isCode(block)) {
            style.setFontFamilies({codeFont().family()});
            style.clearProperty(QTextFormat::FontPointSize);
            style.setForeground(isCode(block) ? colours().text : colours().type);
        }
        if (style.isImageFormat())
            fitPicture(style, page, room);
        if (style.isAnchor())
            style.setForeground(colours().accent);
        cursor.setPosition(block.position() + range.start);
        cursor.setPosition(cursor.position() + range.length, QTextCursor::KeepAnchor);
        cursor.setCharFormat(style);
    }
}

void styleManualTable(QTextTable& table) {
    QTextTableFormat format = table.format();
    format.setBorderCollapse(true);
    format.setBorder(0);
    format.setCellSpacing(0);
    format.setCellPadding(4);
    format.setTopMargin(6);
    format.setBottomMargin(10);
    table.setFormat(format);
    for (int at = 0; at < table.rows() * table.columns(); ++at) {
        QTextTableCell cell = table.cellAt(at / table.columns(), at % table.columns());
        QTextTableCellFormat style = cell.format().toTableCellFormat();
        style.setRightPadding(14);
        style.setBottomBorder(1);
        style.setBottomBorderStyle(QTextFrameFormat::BorderStyle_Solid);
        style.setBottomBorderBrush(cell.row() == 0 ? colours().muted : colours().border);
        cell.setFormat(style);
    }
}

/// Links to Hone's sources become plain text, since the manual does not have them.
QString withoutLinksToSources(const ManualPage& page) {
    static const QRegularExpression link(R"((?<![!\w])\[([^\]]+)\]\(([^) ]+)\))");
    QString text = page.markdown;
    for (const QRegularExpressionMatch& match : link.globalMatch(page.markdown)) {
        if (!manualPage(Topic::of(match.captured(2), page.path).page))
            text.replace(match.captured(), match.captured(1));
    }
    return text;
}

/// The block of the heading of `page`'s section `anchor`. Invalid if there is none.
QTextBlock headingOf(const QTextDocument& document, const ManualPage& page, const QString& anchor) {
    auto section = page.sections.begin();
    QTextBlock block = document.begin();
    for (; block.isValid() && section != page.sections.end(); block = block.next()) {
        if (block.blockFormat().headingLevel() > 0 &&
            (anchor.isEmpty() || section++->anchor == anchor))
            return block;
    }
    return {};
}

/// Prefers a paragraph or cell that starts with the term to a mention of it.
QTextCursor termUnder(const QTextBlock& heading, const QString& term) {
    QTextBlock end = heading.next();
    while (end.isValid() && end.blockFormat().headingLevel() == 0)
        end = end.next();
    for (const char* pattern : {R"(^@?%1(?![\w.]))", R"((?<!\w)%1(?!\w))"}) {
        QTextCursor found = heading.document()->find(
            QRegularExpression(QString(pattern).arg(QRegularExpression::escape(term))),
            heading.position(), QTextDocument::FindCaseSensitively);
        if (!found.isNull() && (!end.isValid() || found.position() < end.position()))
            return found;
    }
    return {};
}

} // namespace

ManualView::ManualView() {
    setAccessibleName("Manual");
    setFrameShape(QFrame::NoFrame);
    setOpenLinks(false);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setTextInteractionFlags(Qt::TextBrowserInteraction);
    connect(this, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& link) { open(Topic::of(link.toString(), m_loaded)); });
    connect(&theme(), &Theme::changed, this, &ManualView::reloadPage);
    m_refit.setSingleShot(true);
    m_refit.setInterval(200);
    connect(&m_refit, &QTimer::timeout, this, [this] {
        if (m_fittedWidth != textWidth())
            reloadPage();
    });
}

int ManualView::textWidth() const {
    return std::max(viewport()->width() - 2 * pageMargin - 2, 1);
}

void ManualView::reloadPage() {
    notePlace();
    m_loaded.clear();
    if (m_at >= 0)
        showVisit();
}

bool ManualView::open(const Topic& topic, const QStringList& words) {
    if (!manualPage(topic.page))
        return false;
    notePlace();
    m_at += topic == this->topic() ? 0 : 1;
    m_visits.resize(m_at);
    m_visits.push_back({topic, words});
    return showVisit();
}

bool ManualView::canStep(int by) const {
    return m_at + by >= 0 && m_at + by < std::ssize(m_visits);
}

void ManualView::step(int by) {
    if (!canStep(by))
        return;
    notePlace();
    m_at += by;
    showVisit();
}

void ManualView::notePlace() {
    const QTextCursor first = cursorForPosition({pageMargin, pageMargin});
    if (m_at >= 0)
        m_visits[m_at].top = {first.position(), cursorRect(first).top()};
}

void ManualView::load(const ManualPage& page) {
    m_loaded = page.path;
    m_fittedWidth = textWidth();
    // It has no layout until it is whole, which saves one for each change of a format.
    auto* text = new QTextDocument(this);
    text->setUndoRedoEnabled(false);
    text->setLayoutEnabled(false);
    text->setDefaultFont(font());
    text->setMarkdown(withoutLinksToSources(page),
                      {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
    text->setDocumentMargin(pageMargin);
    for (QTextBlock block = text->begin(); block.isValid(); block = block.next())
        styleManualBlock(block, page.path, m_fittedWidth);
    for (QTextFrame* frame : text->rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame))
            styleManualTable(*table);
    }
    text->setLayoutEnabled(true);
    setExtraSelections({});
    const QPointer old = document();
    setDocument(text);
    delete old;
}

bool ManualView::showVisit() {
    const auto [topic, words, top] = m_visits[m_at];
    const ManualPage& page = *manualPage(topic.page);
    if (m_loaded != page.path)
        load(page);
    const QTextBlock heading = headingOf(*document(), page, topic.anchor);
    const int start = heading.isValid() ? heading.position() : 0;
    QTextCharFormat marked;
    marked.setBackground(faded(colours().best, 0.3F));
    QList<QTextEdit::ExtraSelection> marks;
    QTextCursor shown =
        heading.isValid() && !topic.term.isEmpty() ? termUnder(heading, topic.term) : QTextCursor();
    const bool found = heading.isValid() && topic.term.isEmpty() == shown.isNull();
    if (!shown.isNull())
        marks.append({shown, marked});
    for (const QString& word : words) {
        for (QTextCursor at = document()->find(word); !at.isNull();
             at = document()->find(word, at)) {
            marks.append({at, marked});
            shown = shown.isNull() && at.position() > start ? at : shown;
        }
    }
    setExtraSelections(marks);
    const auto [position, down] = top.value_or(std::pair(start, pageMargin));
    scrollToCharacter(position, down);
    // The heading stays in view if what is marked is near it.
    if (const int y = shown.isNull() || top ? 0 : cursorRect(shown).top();
        y > viewport()->height() / 2)
        verticalScrollBar()->setValue(verticalScrollBar()->value() + y - viewport()->height() / 4);
    emit moved();
    return found;
}

void ManualView::scrollToCharacter(int position, int y) {
    // Long pages are laid out bit by bit, until something asks for their size.
    (void)document()->documentLayout()->frameBoundingRect(document()->rootFrame());
    QTextCursor cursor(document());
    cursor.setPosition(position);
    verticalScrollBar()->setMaximum(
        std::max(0, qRound(document()->size().height()) - viewport()->height()));
    verticalScrollBar()->setValue(verticalScrollBar()->value() + cursorRect(cursor).top() - y);
}

QVariant ManualView::loadResource(int /*type*/, const QUrl& name) {
    QImage picture(manualResource(Topic::of(name.toString(), m_loaded).page));
    const int room = qRound(m_fittedWidth * devicePixelRatio());
    if (picture.width() > room)
        picture = picture.scaledToWidth(room, Qt::SmoothTransformation);
    picture.setDevicePixelRatio(devicePixelRatio());
    return picture;
}

void ManualView::resizeEvent(QResizeEvent* event) {
    const int side = std::max(0, (width() - widestPage * fontMetrics().height()) / 2);
    if (viewportMargins().left() != side)
        setViewportMargins(side, 0, side, 0);
    QTextBrowser::resizeEvent(event);
    m_refit.start();
}

} // namespace hone::gui
