#pragma once
#include "engine/library/picture/schedule_drawing.h"
#include "gui/jobs/background.h"
#include "gui/plots/refresher.h"

#include <QAbstractScrollArea>

class QComboBox;

namespace hone::gui {

struct LoadedTrial;
class Workbench;

/// The picture of a schedule, one stage at a time. It is worked out in the background, and never
/// while hidden.
///
/// Mouse: pointing at a block explains it and lights its loop, and the context menu saves a PNG.
/// Keyboard: up and down go through the blocks, left and right through the stages, Enter activates
/// and Escape clears.
class SchedulePicture final : public QAbstractScrollArea {
    Q_OBJECT
public:
    SchedulePicture();

    /// Says why if there is no trial, or it cannot be replayed.
    void setTrial(const LoadedTrial* trial);
    /// Accepts the result of any legal steps.
    void setSchedule(const Program& program, const Target& target);
    /// Lights what one iteration of that loop touches, and turns to its stage. {} lights nothing.
    void setPlace(CodePlace place);
    /// Shares the hovered place with the other views, and reveals an activated one in Code.
    void follow(Workbench& workbench);
    /// From then on, both draw at one scale, and turn to stages of the same name.
    void pairWith(SchedulePicture& other);

    /// Without shapes while there is nothing to show.
    [[nodiscard]] const picture::Drawing& drawing() const { return m_drawn.drawing; }
    [[nodiscard]] const picture::Scales& scales() const { return m_drawn.scales; }
    [[nodiscard]] const QString& placeholder() const { return m_placeholder; }
    /// As PNG. False if the file cannot be written.
    [[nodiscard]] bool save(const QString& path) const;

signals:
    /// The user points at another loop, or at none.
    void hovered(hone::CodePlace place);
    void activated(hone::CodePlace place);

private:
    struct Subject;
    struct View {
        QStringList stages; ///< Those that have a picture, the heaviest first.
        std::vector<int> numbers;
        picture::Tiling tiling;
        std::optional<picture::Cut> lit;
    };

    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

    void showNothing(const QString& why);
    void study();
    void present(const View& view);
    void turnTo(const QString& stage);
    void point(CodePlace place);
    void layOut();
    void redraw(const picture::Scales& scales);
    [[nodiscard]] const picture::Shape* shapeAt(QPoint pixel) const;

    std::shared_ptr<Subject> m_subject;
    QString m_placeholder;
    QString m_stage; ///< The one that was last turned to, if any.
    CodePlace m_place;
    std::optional<View> m_view;
    picture::ScheduleDrawing m_drawn;
    SchedulePicture* m_partner = nullptr;
    bool m_isStale = false;
    QComboBox* m_stages;
    Refresher m_refresher;
    Background m_background;
};

} // namespace hone::gui
