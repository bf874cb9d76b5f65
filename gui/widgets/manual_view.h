#pragma once
#include "gui/state/manual.h"

#include <QTextBrowser>
#include <QTimer>

namespace hone::gui {

/// One page of the manual at a time, in the colours of the theme, with a history.
class ManualView final : public QTextBrowser {
    Q_OBJECT
public:
    ManualView();

    /// Marks the topic's term, and all of `words`. False if the manual lacks the page, the heading
    /// or the term; it then shows as much as it has.
    bool open(const Topic& topic, const QStringList& words = {});
    [[nodiscard]] Topic topic() const { return m_visits.empty() ? Topic() : m_visits[m_at].topic; }

    /// -1 is back, and 1 forward.
    [[nodiscard]] bool canStep(int by) const;
    void step(int by);
    void backward() override { step(-1); }
    void forward() override { step(1); }

    QVariant loadResource(int type, const QUrl& name) override;

signals:
    void moved();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Visit {
        Topic topic;
        QStringList words;
        /// When it was left: a character near the top of the view, and how far down it stood.
        std::optional<std::pair<int, int>> top;
    };

    bool showVisit();
    void load(const ManualPage& page);
    void scrollToCharacter(int position, int y);
    void notePlace();
    void reloadPage();
    [[nodiscard]] int textWidth() const;

    std::vector<Visit> m_visits;
    int m_at = -1;
    QString m_loaded;
    QTimer m_refit; ///< Pictures are scaled to the page once its width has settled.
    int m_fittedWidth = 0;
};

} // namespace hone::gui
