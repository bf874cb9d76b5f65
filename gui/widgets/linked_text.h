#pragma once
#include "engine/library/code_links.h"
#include "gui/widgets/code_editor.h"

namespace hone::gui {

/// Shows a LinkedListing in an editor. Lines are tinted by their tensor, stage or loop, alike in
/// all listings, and it tells which place the user points at.
class LinkedText final : public QObject {
    Q_OBJECT
public:
    /// `links` may change, but must outlive this.
    LinkedText(CodeEditor* editor, const CodeLinks& links, bool isFormula = false);

    [[nodiscard]] CodeEditor* editor() const { return m_editor; }
    [[nodiscard]] const LinkedListing& listing() const { return m_listing; }

    /// With `line`, counted from 1, at the top.
    void show(LinkedListing listing, int line);
    /// Shares of the kernel's time, by line, to show beside the line numbers. May be empty.
    void setShares(std::vector<double> shares);
    void highlight(CodePlace place);
    /// Scrolls to the longest stretch of lines of `place`, if it has any.
    void reveal(CodePlace place);

signals:
    /// The pointer is over `place`, or over nothing.
    void hovered(hone::CodePlace place);
    /// The user has moved the cursor there.
    void visited(hone::CodePlace place);
    /// The user has clicked there, or pressed Enter.
    void activated(hone::CodePlace place);

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    [[nodiscard]] CodeLinks::Highlight highlightOf(CodePlace place) const;
    [[nodiscard]] std::span<const LinkedListing::Access> accessesIn(int row) const;
    [[nodiscard]] CodePlace placeAt(const QTextCursor& cursor) const;
    [[nodiscard]] QColor colourOf(CodePlace place) const;
    [[nodiscard]] RowStyle styleOf(int row) const;

    CodeEditor* m_editor;
    const CodeLinks& m_links;
    bool m_isFormula;
    bool m_loading = false;
    LinkedListing m_listing;
    std::vector<double> m_shares;
    double m_largestShare = 0;
    CodePlace m_place;
    CodeLinks::Highlight m_highlight;
};

} // namespace hone::gui
