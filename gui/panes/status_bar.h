#pragma once
#include "gui/look.h"
#include "gui/panes/banner.h"

#include <QProgressBar>
#include <QStatusBar>
#include <QTimer>

namespace hone::gui {

class Workbench;

/// Shows the current activity, the latest message, and the open database.
class StatusBar final : public QStatusBar {
    Q_OBJECT
public:
    explicit StatusBar(Workbench& workbench);

    /// Shows `message` for a while beside the status, which it never hides.
    void mention(const QString& message);

private:
    void showStatus();

    Workbench& m_workbench;
    QLabel* m_status = named(elidedLabel(), "status");
    Banner* m_warning = named(new Banner(Banner::Kind::Inline), "noiseWarning");
    QLabel* m_message = elidedLabel(&Colours::muted);
    QLabel* m_database = elidedLabel(&Colours::muted);
    QProgressBar* m_progress = new QProgressBar;
    QTimer* m_tick = new QTimer(this);
    QTimer* m_forget = new QTimer(this);
};

} // namespace hone::gui
