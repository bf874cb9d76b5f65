#include "gui/panes/code_views.h"

#include "engine/backend/backend.h"
#include "engine/support/lists.h"
#include "gui/panes/schedule_picture.h"
#include "gui/state/profiles.h"
#include "gui/state/schedule_draft.h"
#include "gui/state/workbench.h"
#include "gui/widgets/pane_deck.h"

#include <QScrollBar>
#include <QShortcut>

namespace hone::gui {
namespace {

CodeEditor* titledEditor(Syntax syntax, const QString& title, const QString& name) {
    CodeEditor* editor = named(new CodeEditor(syntax, title), name);
    editor->setWindowTitle(title);
    return editor;
}

/// For each line of a nest, the time of its loop with all that is inside it.
std::vector<double> sharesInNest(const LinkedListing& nest, const Profile& profile) {
    std::map<CodePlace, double> shares;
    for (const NestProfile& line : profile.nest)
        shares[line.place] = line.share;
    // An epilogue has the place of the loop around it, whose own line comes first.
    return listOf(nest.lines,
                  [&](const auto& line) { return std::exchange(shares[line.place], 0); });
}

std::vector<double> sharesInAssembly(const LinkedListing& assembly, const KernelProfile& kernel) {
    std::vector<double> shares(assembly.lines.size());
    for (const HotLoop& loop : kernel.hotLoops) {
        for (int at = 0; const int line : linesOf(loop, assembly)) {
            const double share = loop.instructions[at++].share;
            if (line >= 0)
                shares[line] += share;
        }
    }
    return shares;
}

} // namespace

CodeViews::CodeViews(Workbench& workbench, PaneDeck& deck)
    : m_workbench(workbench), m_deck(deck),
      m_formula(titledEditor(Syntax::Workload, tr("Formula"), "formula"), m_links, true),
      m_nest(titledEditor(Syntax::Loops, tr("Loop nest"), "nest"), m_links),
      m_picture(named(new SchedulePicture, "codePicture")),
      m_listing(new ListingView(workbench.timingJobs(), m_links)),
      m_inspection(workbench.timingJobs()) {
    m_formula.editor()->setLineWrapMode(CodeEditor::WidgetWidth);
    for (LinkedText* text : {&m_formula, &m_nest, &m_listing->text()})
        link(*text);
    m_picture->setWindowTitle(tr("Picture"));
    connect(m_picture, &SchedulePicture::hovered, this,
            [this](CodePlace place) { hover(translated(place, m_afterStep, m_links.program())); });
    connect(m_picture, &SchedulePicture::activated, this, [this](CodePlace place) {
        choose(translated(place, m_afterStep, m_links.program()));
        reveal(nullptr);
    });
    connect(m_listing, &ListingView::captionChanged, this,
            [this](const QString& caption) { m_deck.setCaption(m_listing, caption); });
    connect(m_listing, &ListingView::shown, this, [this] {
        showSharesInListing();
        followListing();
    });
    connect(m_listing, &ListingView::hotLoopWanted, this, &CodeViews::findHotLoop);
    // The key is the deck's, since the listing and its button may be a hidden tab.
    connect(new QShortcut(QKeySequence("Ctrl+H"), &deck), &QShortcut::activated, this,
            &CodeViews::findHotLoop);
    connect(&m_inspection, &ListingJobs::failed, this, [this] { showHotLoop({}); });
    connect(&workbench, &Workbench::hoveredPlaceChanged, this, &CodeViews::followWorkbench);
    connect(&Profiles::of(workbench), &Profiles::changed, this, [this] {
        showSharesInNest();
        showSharesInListing();
    });
}

QWidget* CodeViews::picture() const {
    return m_picture;
}

void CodeViews::link(LinkedText& text) {
    connect(&text, &LinkedText::hovered, this, &CodeViews::hover);
    connect(&text, &LinkedText::visited, this, &CodeViews::choose);
    connect(&text, &LinkedText::activated, this, [this, &text](CodePlace place) {
        choose(place);
        reveal(&text);
    });
}

void CodeViews::setDraft(std::shared_ptr<const ScheduleDraft> draft, int line) {
    m_draft = std::move(draft);
    m_line = line;
    m_trial.reset();
    m_inspection.cancel();
    if (!m_draft) {
        m_listing->clear();
        return;
    }
    if (std::optional<Trial> edited = m_draft->edited())
        m_trial = std::make_shared<const Trial>(*std::move(edited));
    if (m_draft->program() != m_links.program()) {
        m_hovered = m_chosen = {};
        m_hotLoop.reset();
    }
    m_links = CodeLinks(m_draft->parent().trace.input(), m_draft->program());
    showFormula(m_draft->parent().workload);
    m_listing->setTrial(m_trial);
    showNest();
}

void CodeViews::setLine(int line) {
    if (std::exchange(m_line, line) == line || !m_draft)
        return;
    m_hovered = m_chosen = {};
    m_hotLoop.reset();
    showNest();
}

void CodeViews::showFormula(const Workload& workload) {
    if (m_workload && m_workload->source == workload.source &&
        m_workload->parameters == workload.parameters)
        return;
    m_workload = workload;
    m_listing->clear();
    m_nest.show({}, 1);
    LinkedListing formula = linkedFormula(workload);
    // The pane is short, so it begins at what is computed.
    const auto definition = std::ranges::find_if(
        formula.lines, [](const LinkedListing::Line& line) { return line.place.stage >= 0; });
    const auto line = static_cast<int>(definition - formula.lines.begin()) + 1;
    m_formula.show(std::move(formula), line);
}

void CodeViews::showNest() {
    ScheduleDraft::Nest nest = m_draft->nestAt(m_line);
    m_afterStep = std::move(nest.program);
    m_stepPlace = nest.litLines.isEmpty() ? CodePlace()
                                          : nest.listing.lines.at(nest.litLines.front() - 1).place;
    m_picture->setSchedule(m_afterStep, m_draft->parent().target);
    for (LinkedListing::Line& line : nest.listing.lines)
        line.place = translated(line.place, m_afterStep, m_links.program());
    CodeEditor& editor = *m_nest.editor();
    m_nest.show(std::move(nest.listing), editor.verticalScrollBar()->value() + 1);
    editor.setLitLines(nest.litLines);
    if (!nest.litLines.isEmpty())
        editor.revealLine(std::ranges::min(nest.litLines));
    m_deck.setCaption(&editor,
                      nest.afterLine > 0 ? tr("after line %1").arg(nest.afterLine) : QString());
    showSharesInNest();
    highlight();
}

const Program* CodeViews::currentProgram() const {
    const std::shared_ptr<const LoadedTrial> trial = m_workbench.currentTrial();
    return m_draft && trial && trial->replayed && trial->record.uid == m_draft->parent().record.uid
               ? &trial->replayed->trace.result()
               : nullptr;
}

void CodeViews::hover(CodePlace place) {
    if (place == m_hovered)
        return;
    // The window's answer comes first, since it may know less of a fork than this does.
    if (const Program* current = currentProgram())
        m_workbench.setHoveredPlace(
            translated(m_links.computedAt(place), m_links.program(), *current));
    m_hovered = place;
    highlight();
}

void CodeViews::followWorkbench() {
    const Program* current = currentProgram();
    m_hovered =
        current ? translated(m_workbench.hoveredPlace(), *current, m_links.program()) : CodePlace();
    if (m_deck.isVisible())
        highlight();
}

void CodeViews::choose(CodePlace place) {
    m_chosen = place;
    m_hovered = {};
    m_hotLoop.reset();
    highlight();
    // A new best must not replace the trial that the user has begun to read.
    if (currentProgram() && m_workbench.selectedTrial() == 0)
        m_workbench.selectTrial(m_draft->parent().record.id);
}

void CodeViews::highlight() {
    const CodePlace place = m_hovered == CodePlace() ? m_chosen : m_hovered;
    for (LinkedText* text : {&m_formula, &m_nest, &m_listing->text()})
        text->highlight(place);
    m_picture->setPlace(place == CodePlace() ? m_stepPlace
                                             : translated(m_links.computedAt(place),
                                                          m_links.program(), m_afterStep));
}

void CodeViews::reveal(const LinkedText* except) {
    for (LinkedText* text : {&m_formula, &m_nest}) {
        if (text != except)
            text->reveal(m_chosen);
    }
    if (except != &m_listing->text() && m_chosen != CodePlace())
        followListing();
}

void CodeViews::followListing() {
    if (!m_listing->isUpToDate())
        return;
    LinkedText& text = m_listing->text();
    const std::vector<int> lines =
        m_hotLoop ? linesOf(*m_hotLoop, text.listing()) : std::vector<int>();
    const auto first = std::ranges::find_if(lines, [](int line) { return line >= 0; });
    // The loop's label stands on the line before its first instruction.
    if (first != lines.end())
        text.editor()->revealLine(*first, true);
    else
        text.reveal(m_chosen == CodePlace() ? m_links.busiestStatement() : m_chosen);
}

void CodeViews::revealFromOutside(CodePlace place) {
    const Program* current = currentProgram();
    if (!current) {
        m_workbench.inform(tr("Close the fork to see the current trial's code"));
        return;
    }
    choose(translated(place, *current, m_links.program()));
    if (const std::shared_ptr<const Profile> profile = measuredProfile()) {
        const std::vector<HotLoop>& loops = profile->kernel.hotLoops;
        if (const auto loop = std::ranges::find(loops, place, &HotLoop::place); loop != loops.end())
            m_hotLoop = *loop;
    }
    m_deck.bringToFront(nest());
    m_deck.bringToFront(m_listing);
    reveal(nullptr);
}

std::shared_ptr<const Profile> CodeViews::measuredProfile() const {
    std::shared_ptr<const Profile> profile =
        m_trial ? Profiles::of(m_workbench).find(m_trial->record.id) : nullptr;
    return profile && profile->whyEstimated.empty() && profile->program == m_links.program()
               ? profile
               : nullptr;
}

void CodeViews::findHotLoop() {
    m_deck.bringToFront(m_listing);
    if (const std::shared_ptr<const Profile> profile = measuredProfile()) {
        showHotLoop(profile->kernel);
    } else if (m_trial) {
        m_inspection.request(
            true,
            [trial = m_trial] {
                return backendOf(trial->target).inspect(trial->trace.result(), trial->target);
            },
            [this](const KernelProfile& kernel) { showHotLoop(kernel); });
    }
}

void CodeViews::showHotLoop(const KernelProfile& kernel) {
    const auto dispatch = std::ranges::max_element(kernel.dispatches, {}, &DispatchProfile::share);
    if (!kernel.hotLoops.empty()) {
        choose(kernel.hotLoops.front().place);
        m_hotLoop = kernel.hotLoops.front();
    } else if (dispatch != kernel.dispatches.end() && dispatch->share > 0) {
        const int stage = dispatch->stages.back();
        choose({stage, countOf(m_links.program()[stage].loops)});
    } else {
        choose(m_links.busiestStatement());
    }
    reveal(nullptr);
}

void CodeViews::showSharesInNest() {
    const std::shared_ptr<const Profile> profile = measuredProfile();
    m_nest.setShares(profile && m_afterStep == profile->program
                         ? sharesInNest(m_nest.listing(), *profile)
                         : std::vector<double>());
}

void CodeViews::showSharesInListing() {
    const std::shared_ptr<const Profile> profile = measuredProfile();
    LinkedText& code = m_listing->text();
    code.setShares(profile && m_listing->isUpToDate()
                       ? sharesInAssembly(code.listing(), profile->kernel)
                       : std::vector<double>());
}

} // namespace hone::gui
