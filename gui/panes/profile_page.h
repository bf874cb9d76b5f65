#pragma once
#include "gui/figures/profile_facts.h"
#include "gui/look.h"
#include "gui/widgets/cards.h"

class QComboBox;
class QPushButton;

namespace hone::gui {

class Banner;
class FindingList;
class IcicleView;
class PlaceTableView;
class Plot;
struct LoadedTrial;

/// The cards of one profile. They share a selected line of the nest, and those that the profile has
/// nothing for are hidden.
class ProfilePage final : public QWidget {
    Q_OBJECT
public:
    explicit ProfilePage(Workbench& workbench);
    /// `profile` must be of `trial`. Showing the same one again changes only the headline.
    void present(const std::shared_ptr<const Profile>& profile, const LoadedTrial& trial);

private:
    [[nodiscard]] QWidget* makeHeadline();
    [[nodiscard]] QWidget* makeNestCard();
    [[nodiscard]] QWidget* makeHotLoopCard();
    void connectSelection();
    void showHeadline(const LoadedTrial& trial);
    void showHotLoop();
    void select(int line);

    Workbench& m_workbench;
    std::shared_ptr<const Profile> m_profile;
    double m_seconds = 0;
    QLabel* m_time = named(unwrapped(headingLabel(1.7)), "profileTime");
    QLabel* m_limit = named(headingLabel(1.15), "profileLimit");
    QLabel* m_method = named(colouredLabel(&Colours::muted), "profileMethod");
    QPushButton* m_again;
    Banner* m_caution;
    PortionBar* m_budget = new PortionBar("The time of a call, by cause");
    FindingList* m_findings;
    IcicleView* m_icicle;
    QLabel* m_selection = named(elidedLabel(&Colours::muted), "profileSelection");
    QComboBox* m_hotLoops;
    FactPanel* m_hotFacts = new FactPanel(Qt::Horizontal);
    PortionBar* m_mix = new PortionBar("Instruction mix");
    QLabel* m_hotVerdict = colouredLabel(&Colours::muted);
    PlaceTableView* m_instructions;
    PlaceTableView* m_stages;
    PlaceTableView* m_dispatches;
    FactPanel* m_dispatchFacts = new FactPanel(Qt::Vertical);
    FactPanel* m_counters = new FactPanel(Qt::Vertical);
    Plot* m_roofline;
    Plot* m_workingSets;
    Plot* m_threads;
};

} // namespace hone::gui
