#pragma once
#include "engine/library/profile/icicle.h"
#include "engine/library/profile/profile.h"
#include "gui/figures/facts.h"

#include <QWidget>

namespace hone::gui {

/// Paints a finding's number on a disc that fills `place`.
void paintFindingBadge(QPainter& painter, const QRectF& place, int number);

/// A profile's loop nest, with each line under its parent and as wide as its time. A loop is darker
/// the more time its own code takes, and has the numbers of the findings that are about it.
///
/// Mouse: hovering explains, a click selects, and a double click zooms in or out. Keyboard: the
/// arrows select, Return and plus zoom in, minus zooms out, and 0 shows all. Lines are places in
/// `Profile::nest`, and -1 is none.
class IcicleView final : public QWidget {
    Q_OBJECT
public:
    IcicleView();

    void setProfile(std::shared_ptr<const Profile> profile);
    /// Zooms out if that is needed to show it.
    void select(int line);
    [[nodiscard]] int selected() const { return m_selected; }
    /// Makes `line` fill the width.
    void zoomTo(int line);
    [[nodiscard]] int root() const { return m_root; }

    /// Where it is drawn; empty if it is not.
    [[nodiscard]] QRectF placeOf(int line) const;

signals:
    /// These two come only from the user.
    void picked(int line);
    void hovered(int line);
    /// The selection or the zoom has changed.
    void changed();

private:
    /// Lines that took no time have no cell, and those around them stand in.
    [[nodiscard]] int nearestDrawn(int line) const;
    [[nodiscard]] QRectF placeOf(const IcicleCell& cell) const;
    [[nodiscard]] int lineAt(QPointF pixel) const;
    [[nodiscard]] int neighbour(int key) const;
    void pick(int line);
    void hover(int line);
    void paintCell(QPainter& painter, const IcicleCell& cell) const;
    void paintWords(QPainter& painter, int line, QRectF room) const;

    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

    std::shared_ptr<const Profile> m_profile;
    std::vector<Tint> m_tints;        ///< By stage.
    std::vector<double> m_ownShares;  ///< By line.
    std::multimap<int, int> m_badges; ///< From lines to the places of their findings.
    std::vector<IcicleCell> m_cells;
    int m_rows = 1;
    int m_root = -1;
    int m_selected = -1;
    int m_hovered = -1;
};

} // namespace hone::gui
