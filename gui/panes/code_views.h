#pragma once
#include "gui/panes/listing_view.h"

namespace hone {
struct Profile;
}

namespace hone::gui {

class PaneDeck;
class ScheduleDraft;
class SchedulePicture;
class Workbench;

/// What a schedule means and turns into: the formula, the loop nest, the picture and the compiled
/// code. Pointing at a part of one highlights it in all, and in the window's other views.
class CodeViews final : public QObject {
    Q_OBJECT
public:
    /// `deck` is to own the panes.
    CodeViews(Workbench& workbench, PaneDeck& deck);

    [[nodiscard]] QWidget* formula() const { return m_formula.editor(); }
    [[nodiscard]] QWidget* nest() const { return m_nest.editor(); }
    [[nodiscard]] QWidget* picture() const;
    [[nodiscard]] QWidget* listing() const { return m_listing; }

    /// Call it whenever the text has changed. `draft` may be null. `line` is that of the cursor.
    void setDraft(std::shared_ptr<const ScheduleDraft> draft, int line);
    void setLine(int line);
    /// Highlights a place of the current trial, and scrolls every view to it.
    void revealFromOutside(CodePlace place);

private:
    void link(LinkedText& text);
    void showFormula(const Workload& workload);
    void showNest();
    void hover(CodePlace place);
    void followWorkbench();
    void choose(CodePlace place);
    void highlight();
    void reveal(const LinkedText* except);
    /// Scrolls the listing to the chosen place, or else to the statement that runs most often.
    void followListing();
    void findHotLoop();
    void showHotLoop(const KernelProfile& kernel);
    void showSharesInNest();
    void showSharesInListing();
    /// The current trial's, if the draft is that trial or a fork of it.
    [[nodiscard]] const Program* currentProgram() const;
    /// Null unless the draft's schedule has been sampled.
    [[nodiscard]] std::shared_ptr<const Profile> measuredProfile() const;

    Workbench& m_workbench;
    PaneDeck& m_deck;
    std::shared_ptr<const ScheduleDraft> m_draft;
    std::shared_ptr<const Trial> m_trial; ///< As edited. Null while there is an error.
    std::optional<Workload> m_workload;   ///< Whose formula is shown.
    int m_line = 1;
    Program m_afterStep;   ///< What the nest and the picture show.
    CodePlace m_stepPlace; ///< The first part of it that the cursor's step changes.
    CodeLinks m_links;
    CodePlace m_hovered;
    CodePlace m_chosen; ///< By the cursor. It is highlighted while nothing is hovered.
    std::optional<HotLoop> m_hotLoop; ///< Where exactly, if `m_chosen` is the hot loop.
    LinkedText m_formula;
    LinkedText m_nest;
    SchedulePicture* m_picture;
    ListingView* m_listing;
    ListingJobs m_inspection;
};

} // namespace hone::gui
