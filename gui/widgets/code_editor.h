#pragma once
#include "gui/widgets/row_mark.h"
#include "gui/widgets/syntax.h"

#include <QPlainTextEdit>

#include <functional>
#include <optional>

class QLabel;
class QTimer;

namespace hone {
class Error;
}

namespace hone::gui {

class FindBar;

/// How to paint a row, besides its syntax. An invalid colour paints nothing.
struct RowStyle {
    struct Chip {
        int begin = 0;
        int end = 0;
        QColor colour;
    };
    QColor band;       ///< Behind the whole row.
    QColor stripe;     ///< Beside its number.
    QList<Chip> chips; ///< Behind some of its characters.
    QString note;      ///< Up to four characters before its number.
    double heat = 0;   ///< From 0 to 1: how strongly the note is tinted.
};

/// Monospaced text with line numbers and highlighting, in the colours of the theme. Only the lines
/// in view are highlighted, so length costs nothing. Tab moves the focus, and Ctrl+F searches.
/// Lines count from 1, and rows from 0.
class CodeEditor final : public QPlainTextEdit {
    Q_OBJECT
public:
    explicit CodeEditor(Syntax syntax, const QString& accessibleName, QWidget* parent = nullptr);

    void setSyntax(Syntax syntax);

    /// Replaces all of the text as one step that can be undone, and keeps the cursor's line.
    void replaceText(const QString& text);

    /// Makes the editor read-only and shows `text`, with `line` at the top. A long text arrives in
    /// slices, between other events. `marks` is empty, or has one entry for each row.
    void showListing(const QString& text, int line = 1, std::vector<RowMark> marks = {});
    /// Scrolls, if it must, so that `line` is well in view, or else `atTop`, once it has arrived.
    void revealLine(int line, bool atTop = false);

    /// Asks `styler` about each row that it paints, for as long as `context` lives.
    void setStyler(const QObject* context, std::function<RowStyle(int row)> styler);
    /// Whether to make room for the styles' notes.
    void showNotes(bool shown);
    /// Repaints, and marks these rows along the right edge if the text is long.
    void setLinkedRows(std::vector<int> rows);
    [[nodiscard]] const std::vector<int>& linkedRows() const { return m_linkedRows; }
    [[nodiscard]] RowStyle styleOf(int row) const { return m_styler ? m_styler(row) : RowStyle(); }

    /// Underlines the word at the error's place, if it has one, and gives its cause and hint in a
    /// strip below the text. Both stay until the next call, or `clearError`.
    void showError(const Error& error);
    void clearError();
    /// Empty without an error.
    [[nodiscard]] QString errorText() const;
    /// 0 if nothing is underlined.
    [[nodiscard]] int errorLine() const;

    /// Tints these lines, and marks them beside their numbers.
    void setLitLines(const QList<int>& lines);
    [[nodiscard]] const QList<int>& litLines() const { return m_litLines; }

    [[nodiscard]] int cursorLine() const;
    void setCursorLine(int line);

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    template <typename Visit>
    void forEachRowInView(Visit visit);
    [[nodiscard]] RowMark markOf(int row) const;
    void followTheme();
    void highlightRowsInView();
    void paintRowTints();
    void paintGutter();
    void paintRuler();
    [[nodiscard]] int noteWidth() const;
    [[nodiscard]] bool isForFinding(const QKeyEvent& event) const;
    void arrangeMargins();
    void appendSlice();

    Syntax m_syntax;
    QWidget* m_gutter;
    QLabel* m_errorStrip;
    QTimer* m_sliceTimer;
    FindBar* m_findBar = nullptr;
    std::function<RowStyle(int)> m_styler;
    bool m_showsNotes = false;
    std::vector<int> m_linkedRows;
    QString m_listing;           ///< Kept until all its slices are shown.
    qsizetype m_arrived = 0;     ///< How many characters of `m_listing` are shown.
    std::optional<int> m_topRow; ///< Where to scroll when that row arrives.
    std::vector<RowMark> m_marks;
    QList<int> m_litLines;
};

} // namespace hone::gui
