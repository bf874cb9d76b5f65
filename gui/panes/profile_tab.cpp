#include "gui/panes/tabs.h"

#include "gui/jobs/timing_jobs.h"
#include "gui/panes/profile_page.h"
#include "gui/plots/refresher.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"

#include <QStackedLayout>

namespace hone::gui {
namespace {

/// Decides when to profile the current trial, and what to say until there is a profile.
class ProfileTab final : public QWidget {
public:
    explicit ProfileTab(Workbench& workbench)
        : m_workbench(workbench), m_profiles(Profiles::of(workbench)),
          m_page(new ProfilePage(workbench)), m_pages(new QStackedLayout(this)),
          m_refresher(this, [this] { refresh(); }) {
        m_pages->addWidget(
            widgetOf(vbox({spacer(1), m_message, {m_offer, 0, Qt::AlignHCenter}, spacer(1)})));
        m_pages->addWidget(m_page);
        onClick(m_offer, this, [this] {
            // Once selected, it stays when a search finds a better one.
            m_workbench.selectTrial(m_shown);
            m_profiles.take(m_shown);
        });
        m_rest.setSingleShot(true);
        m_rest.setInterval(std::chrono::milliseconds(300));
        connect(&m_rest, &QTimer::timeout, &m_refresher, &Refresher::now);
        for (const auto signal : {&Workbench::currentTrialChanged, &Workbench::selectionChanged,
                                  &Workbench::runChanged, &Workbench::runsChanged})
            connect(&workbench, signal, &m_refresher, &Refresher::now);
        connect(&m_profiles, &Profiles::changed, &m_refresher, &Refresher::now);
        connect(&workbench.timingJobs(), &TimingJobs::activityChanged, &m_refresher,
                &Refresher::now);
    }

private:
    void say(const QString& message, const QString& offer = {}) {
        m_pages->setCurrentIndex(0);
        m_message->setText(message);
        m_offer->setText(offer);
        m_offer->setVisible(!offer.isEmpty());
    }

    void refresh() {
        const auto trial = m_workbench.currentTrial();
        if (!trial)
            return say("Select a trial, to see where its time goes and why it is not faster.");
        if (std::exchange(m_shown, trial->record.id) != trial->record.id)
            m_rest.start();
        const QString name = "trial " + trialName(m_shown);
        if (const auto profile = m_profiles.find(m_shown)) {
            m_page->present(profile, *trial);
            return m_pages->setCurrentWidget(m_page);
        }
        if (!trial->replayed)
            return say("There is no profile of " + name + ".\n" + trial->whyNotReplayed);
        if (m_profiles.isTaking(m_shown))
            return say("Profiling " + name + "…");
        if (const QString failure = m_profiles.failureOf(m_shown); !failure.isEmpty())
            return say("There is no profile of " + name + ".\n" + failure, "Profile again");
        if (m_workbench.selectedTrial() != m_shown && m_profiles.wouldPauseSearch())
            return say("A search is under way, and each profile pauses it for about a second.\n"
                       "The best trial is profiled when the search ends.",
                       "Profile " + name + " now");
        say("Profiling " + name + "…");
        // Trials that the user only passes through must not queue up.
        if (!m_rest.isActive() && !m_profiles.isTakingAny())
            m_profiles.request(m_shown);
    }

    Workbench& m_workbench;
    Profiles& m_profiles;
    RecordId m_shown = 0;
    QLabel* m_message = named(emptyLabel(), "profileMessage");
    QPushButton* m_offer = makePrimary(named(new QPushButton, "profileOffer"));
    ProfilePage* m_page;
    QStackedLayout* m_pages;
    QTimer m_rest; ///< Runs while the current trial is new.
    Refresher m_refresher;
};

} // namespace

QWidget* makeProfileTab(Workbench& workbench) {
    return new ProfileTab(workbench);
}

} // namespace hone::gui
