#include "gui/widgets/name_completer.h"

#include "gui/look.h"
#include "gui/text.h"
#include "gui/widgets/context_help.h"

#include <QCompleter>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QStandardItemModel>
#include <QStyledItemDelegate>
#include <QTreeView>

namespace hone::gui {
namespace {

class NameCompleter final : public QCompleter {
public:
    NameCompleter(QPlainTextEdit* editor, std::function<Suggestions(const QTextCursor&)> suggest)
        : QCompleter(editor), m_editor(editor), m_suggest(std::move(suggest)) {
        setModel(m_rows);
        setCompletionMode(UnfilteredPopupCompletion);
        setMaxVisibleItems(10);
        setWidget(editor);
        setPopup(m_list);
        // A real popup would take the keyboard, and with it the window's shortcuts.
        m_list->setParent(editor, Qt::ToolTip);
        m_list->setItemDelegate(new QStyledItemDelegate(m_list));
        m_list->setHeaderHidden(true);
        m_list->setRootIsDecorated(false);
        m_list->setUniformRowHeights(true);
        m_list->setSelectionBehavior(QAbstractItemView::SelectRows);
        m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        m_list->setFont(QGuiApplication::font());
        connect(this, qOverload<const QModelIndex&>(&QCompleter::activated), this,
                [this](const QModelIndex& index) { take(index.row()); });
        // This also hides the list after typing, which then brings it back if it still applies.
        connect(editor, &QPlainTextEdit::cursorPositionChanged, m_list, &QWidget::hide);
        connect(editor->verticalScrollBar(), &QScrollBar::valueChanged, m_list, &QWidget::hide);
    }

private:
    /// A Sequel follows a list that was open: it has been narrowed, or a name was taken from it.
    enum class Cause : std::uint8_t { Typing, Sequel, Request };

    bool eventFilter(QObject* watched, QEvent* event) override {
        if (watched != m_editor)
            return false;
        if (event->type() == QEvent::FocusOut || event->type() == QEvent::Hide)
            m_list->hide();
        if (event->type() != QEvent::KeyPress || m_editor->isReadOnly())
            return false;
        const auto* key = static_cast<QKeyEvent*>(event);
        if (key->keyCombination() == (Qt::CTRL | Qt::Key_Space)) {
            offer(Cause::Request, true);
            return true;
        }
        const bool open = m_list->isVisible();
        if (open && (key->modifiers() & ~Qt::KeypadModifier) == 0 && steer(key->key()))
            return true;
        const QChar typed = key->text().isEmpty() ? QChar() : key->text().front();
        const bool narrows = open && (typed.isLetterOrNumber() || QString("_.:").contains(typed) ||
                                      key->key() == Qt::Key_Backspace);
        const bool selects = narrows && m_list->selectionModel()->hasSelection();
        // Queued, so that the editor has had the key.
        if (narrows || typed.isPrint())
            QMetaObject::invokeMethod(
                this, [=, this] { offer(narrows ? Cause::Sequel : Cause::Typing, selects); },
                Qt::QueuedConnection);
        return false;
    }

    /// False if the key is the editor's.
    bool steer(int key) {
        const int row =
            m_list->selectionModel()->hasSelection() ? m_list->currentIndex().row() : -1;
        const int count = m_rows->rowCount();
        if (key == Qt::Key_Down || key == Qt::Key_Up)
            select(key == Qt::Key_Down ? (row + 1) % count : (row < 1 ? count : row) - 1);
        else if (key == Qt::Key_Tab ||
                 (row >= 0 && (key == Qt::Key_Return || key == Qt::Key_Enter)))
            take(std::max(row, 0));
        else if (key == Qt::Key_Escape)
            m_list->hide();
        else
            return false;
        return true;
    }

    void select(int row) { m_list->setCurrentIndex(completionModel()->index(row, 0)); }

    void offer(Cause cause, bool selects) {
        m_offered = m_suggest(m_editor->textCursor());
        const std::string& typed = m_offered.typed();
        const auto isTyped = [&](const Suggestions::Item& item) {
            return item.text == typed || item.text == typed + " ";
        };
        if (m_offered.items().empty() || (cause == Cause::Typing && typed.size() < 2) ||
            (cause != Cause::Request && std::ranges::any_of(m_offered.items(), isTyped)))
            return m_list->hide();
        m_rows->setRowCount(0);
        for (const auto& [text, remark] : m_offered.items()) {
            auto* name = new QStandardItem(qt(remark.title));
            auto* sentence = new QStandardItem(qt(remark.sentence));
            name->setFont(codeFont());
            sentence->setForeground(colours().muted);
            sentence->setToolTip(toolTipOf(remark));
            m_rows->appendRow({name, sentence});
        }
        m_list->header()->resizeSections(QHeaderView::ResizeToContents);
        const int em = m_editor->fontMetrics().height();
        QRect place = m_editor->cursorRect().translated(m_editor->viewport()->pos());
        place.moveLeft(place.left() - m_editor->fontMetrics().horizontalAdvance(qt(typed)) - 7);
        const QAbstractItemView* view = m_list;
        place.setWidth(
            std::min(view->sizeHintForColumn(0) + view->sizeHintForColumn(1) + em, 48 * em));
        complete(place.adjusted(0, 0, 0, 3));
        m_list->clearSelection();
        m_list->setCurrentIndex({});
        if (selects)
            select(0);
    }

    void take(int row) {
        const QString text = qt(m_offered.items().at(row).text);
        QTextCursor cursor = m_editor->textCursor();
        const QChar next = m_editor->document()->characterAt(cursor.position());
        cursor.setPosition(cursor.position() - static_cast<int>(qt(m_offered.typed()).size()));
        // A bracket or blank that is there already is not doubled.
        const int end = m_editor->textCursor().position();
        cursor.setPosition(end + (!next.isLetterOrNumber() && text.endsWith(next) ? 1 : 0),
                           QTextCursor::KeepAnchor);
        cursor.insertText(text);
        m_editor->setTextCursor(cursor);
        m_list->hide();
        if (text.endsWith(' '))
            offer(Cause::Sequel, false);
    }

    QPlainTextEdit* m_editor;
    std::function<Suggestions(const QTextCursor&)> m_suggest;
    QStandardItemModel* m_rows = new QStandardItemModel(0, 2, this);
    QTreeView* m_list = named(new QTreeView, "suggestions", "Suggestions");
    Suggestions m_offered;
};

} // namespace

void completeNames(QPlainTextEdit* editor, std::function<Suggestions(const QTextCursor&)> suggest) {
    new NameCompleter(editor, std::move(suggest));
}

} // namespace hone::gui
