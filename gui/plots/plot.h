#pragma once
#include "gui/plots/figure.h"

#include <QWidget>

#include <functional>

namespace hone::gui {

/// Draws a Figure in the theme's colours, and never while hidden.
///
/// Mouse: hovering explains, a click picks, the wheel zooms, a drag pans, a double click resets
/// the zoom, and the context menu saves as PNG or PDF. Keyboard: the arrows, Home and End pick,
/// plus and minus zoom, and 0 resets. Where an axis scrolls, the wheel and the page keys scroll it,
/// and Ctrl with the wheel zooms. No text is read as markup.
class Plot : public QWidget {
    Q_OBJECT
public:
    /// `name` is for screen readers, and suggests a file name.
    explicit Plot(const QString& name);

    /// The axes fit each new figure until the user zooms; from then on they stay.
    void setFigure(Figure figure);
    [[nodiscard]] const Figure& figure() const;
    void resetZoom();
    [[nodiscard]] bool isZoomed() const;
    /// Scrolls a scrolling axis as little as will show `point`, in the figure that is set.
    void reveal(QPointF point);
    /// What the axes show now.
    [[nodiscard]] PlotRange visibleX() const;
    [[nodiscard]] PlotRange visibleY() const;

    /// Outlines the marks with this id, 0 for none. Cheaper than a new figure.
    void setCurrent(qint64 id);
    /// Sets the function that gives the plain tool tip of a mark with an id.
    void setDescriber(std::function<QString(qint64 id)> describe);
    /// Makes a drag emit `brushed` instead of panning.
    void setBrushing(bool brushing);

    /// As PDF if the name ends so, else as PNG. False if the file cannot be written.
    [[nodiscard]] bool save(const QString& path);
    /// Asks for a file and saves it, or says why it could not.
    void saveAs();

    /// In this widget's pixels: where a point of the axes lies, and the topmost mark with `id`.
    [[nodiscard]] QPoint pixelOf(QPointF point) const;
    [[nodiscard]] std::optional<QPoint> positionOf(qint64 id) const;
    /// The reverse of `pixelOf`.
    [[nodiscard]] QPointF pointAt(QPoint pixel) const;
    /// The plain tool tip at a pixel.
    [[nodiscard]] QString textAt(QPoint pixel) const;

signals:
    /// The user picked a mark by mouse or keyboard. `id` is never 0.
    void picked(qint64 id);
    /// Any click, right ones and those on an axis too, in the units of the axes.
    void clicked(QPointF point);
    /// A finished drag, from press to release, in the units of the axes.
    void brushed(QPointF from, QPointF to);
    /// The user has zoomed, panned or reset the zoom.
    void zoomed();

protected:
    bool event(QEvent* event) override;
    // The context menu begins with the widget's own actions(), so owners can add to it.
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void onClick(QPointF pixel, Qt::MouseButton button);
    void pick(qint64 id);

    class Canvas;
    Canvas* m_canvas;
    std::function<QString(qint64 id)> m_describe;
};

} // namespace hone::gui
