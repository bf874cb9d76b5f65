#include "gui/plots/refresher.h"

#include <QEvent>
#include <QWidget>

namespace hone::gui {

Refresher::Refresher(QWidget* view, std::function<void()> refresh) : m_view(view) {
    m_timer.setSingleShot(true);
    connect(&m_timer, &QTimer::timeout, this, [this, refresh = std::move(refresh)] {
        if (!m_view->isVisible())
            return;
        m_stale = false;
        m_sinceRefresh.start();
        refresh();
    });
    view->installEventFilter(this);
}

void Refresher::now() {
    request(0);
}

void Refresher::soon() {
    constexpr qint64 period = 1000;
    const qint64 waited = m_sinceRefresh.isValid() ? m_sinceRefresh.elapsed() : period;
    request(static_cast<int>(std::max<qint64>(0, period - waited)));
}

void Refresher::request(int milliseconds) {
    m_stale = true;
    if (m_view->isVisible() && (!m_timer.isActive() || m_timer.remainingTime() > milliseconds))
        m_timer.start(milliseconds);
}

bool Refresher::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Show && m_stale)
        m_timer.start(0);
    return false;
}

} // namespace hone::gui
