#pragma once
#include <QWidget>

class QLabel;
class QLineEdit;

namespace hone::gui {

class CodeEditor;

/// Searches an editor's text as the user types, ignoring case, and selects one match at a time.
class FindBar final : public QWidget {
    Q_OBJECT
public:
    /// It is a child of `editor`, which places it. It begins hidden.
    explicit FindBar(CodeEditor& editor);

    /// Takes the focus, and the editor's selection if that lies within a line.
    void open();
    void dismiss();
    /// Selects the next match, or with -1 the previous one, wrapping at either end.
    void step(int direction);
    /// Empty while it is hidden.
    [[nodiscard]] QString wanted() const;
    /// The row of each match, counted from 0.
    [[nodiscard]] const std::vector<int>& rows() const { return m_rows; }

signals:
    /// It has appeared or gone, or has other matches.
    void changed();

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void search();
    void select(qsizetype match);
    void showCount();

    CodeEditor& m_editor;
    QLineEdit* m_text;
    QLabel* m_count;
    std::vector<int> m_positions;
    std::vector<int> m_rows;
};

} // namespace hone::gui
