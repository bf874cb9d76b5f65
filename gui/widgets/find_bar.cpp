#include "gui/widgets/find_bar.h"

#include "gui/icons.h"
#include "gui/widgets/code_editor.h"
#include "gui/widgets/layouts.h"

#include <QGuiApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPainter>
#include <QTimer>
#include <QToolButton>

namespace hone::gui {

FindBar::FindBar(CodeEditor& editor)
    : QWidget(&editor), m_editor(editor),
      m_text(named(new QLineEdit, "findText", tr("Find in %1").arg(editor.accessibleName()))),
      m_count(named(unwrapped(colouredLabel(&Colours::muted)), "findCount")) {
    const auto button = [this](Glyph glyph, const QString& name, const QString& keys, auto slot) {
        auto* made = new QToolButton;
        made->setIcon(iconOf(glyph));
        made->setAccessibleName(name);
        made->setToolTip(QString("%1 (%2)").arg(name, keys));
        made->setFocusPolicy(Qt::NoFocus);
        connect(made, &QToolButton::clicked, this, slot);
        return made;
    };
    setFont(QGuiApplication::font());
    m_text->setPlaceholderText(tr("Find"));
    m_text->installEventFilter(this);
    m_count->setSizePolicy(QSizePolicy::Minimum, QSizePolicy::Preferred);
    setLayout(hbox(
        {{m_text, 1},
         m_count,
         button({"M3 10l5-5 5 5"}, tr("Previous match"), tr("Shift+Enter"), [this] { step(-1); }),
         button({"M3 6l5 5 5-5"}, tr("Next match"), tr("Enter"), [this] { step(1); }),
         button(glyphs::close, tr("Close"), tr("Esc"), [this] { dismiss(); })},
        {.spacing = 4, .margins = {4, 4, 2, 3}}));
    hide();

    // A long listing arrives in many slices, and is searched once they pause.
    auto* pause = new QTimer(this);
    pause->setSingleShot(true);
    pause->setInterval(50);
    connect(pause, &QTimer::timeout, this, &FindBar::search);
    connect(&editor, &CodeEditor::textChanged, this, [this, pause] {
        if (!isHidden())
            pause->start();
    });
    connect(&editor, &CodeEditor::cursorPositionChanged, this, &FindBar::showCount);
    connect(m_text, &QLineEdit::textChanged, this, [this] {
        search();
        const int from = m_editor.textCursor().selectionStart();
        select(std::ranges::lower_bound(m_positions, from) - m_positions.begin());
    });
}

void FindBar::open() {
    show();
    if (const QString chosen = m_editor.textCursor().selectedText();
        !chosen.isEmpty() && !chosen.contains(QChar::ParagraphSeparator))
        m_text->setText(chosen);
    search();
    m_text->selectAll();
    m_text->setFocus();
}

void FindBar::dismiss() {
    m_editor.setFocus();
    hide();
    search();
}

QString FindBar::wanted() const {
    return isHidden() ? QString() : m_text->text();
}

void FindBar::search() {
    m_positions.clear();
    m_rows.clear();
    if (const QString part = wanted(); !part.isEmpty()) {
        const QString text = m_editor.toPlainText();
        qsizetype counted = 0;
        int row = 0;
        for (qsizetype at = 0; (at = text.indexOf(part, at, Qt::CaseInsensitive)) >= 0;
             at += part.size()) {
            row += static_cast<int>(QStringView(text).sliced(counted, at - counted).count(u'\n'));
            counted = at;
            m_positions.push_back(static_cast<int>(at));
            m_rows.push_back(row);
        }
    }
    showCount();
    emit changed();
}

void FindBar::step(int direction) {
    const QTextCursor cursor = m_editor.textCursor();
    const int from = direction > 0 ? cursor.selectionEnd() : cursor.selectionStart();
    select(std::ranges::lower_bound(m_positions, from) - m_positions.begin() -
           (direction > 0 ? 0 : 1));
}

void FindBar::select(qsizetype match) {
    QTextCursor cursor = m_editor.textCursor();
    cursor.setPosition(cursor.selectionStart());
    if (const qsizetype count = std::ssize(m_positions); count > 0) {
        match = (match + count) % count;
        m_editor.revealLine(m_rows[match] + 1);
        cursor.setPosition(m_positions[match]);
        cursor.setPosition(m_positions[match] + static_cast<int>(wanted().size()),
                           QTextCursor::KeepAnchor);
    }
    m_editor.setTextCursor(cursor);
    showCount();
}

void FindBar::showCount() {
    const QTextCursor cursor = m_editor.textCursor();
    const auto at = std::ranges::lower_bound(m_positions, cursor.selectionStart());
    if (wanted().isEmpty())
        m_count->clear();
    else if (m_positions.empty())
        m_count->setText(tr("No matches"));
    else if (at != m_positions.end() && *at == cursor.selectionStart() && cursor.hasSelection())
        m_count->setText(
            tr("%L1 of %L2").arg(at - m_positions.begin() + 1).arg(m_positions.size()));
    else
        m_count->setText(tr("%L1 found").arg(m_positions.size()));
}

bool FindBar::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::KeyPress && event->type() != QEvent::ShortcutOverride)
        return QWidget::eventFilter(watched, event);
    // These keys must reach neither the window's commands nor a dialog's buttons.
    const auto* press = static_cast<QKeyEvent*>(event);
    const bool steps = press->key() == Qt::Key_Return || press->key() == Qt::Key_Enter ||
                       press->key() == Qt::Key_F3;
    if (!steps && press->key() != Qt::Key_Escape && !press->matches(QKeySequence::Find))
        return false;
    event->accept();
    if (event->type() == QEvent::ShortcutOverride)
        return true;
    if (steps)
        step(press->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
    else if (press->key() == Qt::Key_Escape)
        dismiss();
    else
        m_text->selectAll();
    return true;
}

void FindBar::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), colours().window);
    painter.fillRect(0, 0, width(), 1, colours().border);
}

} // namespace hone::gui
