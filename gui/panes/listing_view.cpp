#include "gui/panes/listing_view.h"

#include "engine/backend/backend.h"
#include "gui/text.h"
#include "gui/widgets/layouts.h"

#include <QScrollBar>

namespace hone::gui {

ListingView::ListingView(TimingJobs& timingJobs, const CodeLinks& links)
    : m_text(named(new CodeEditor(Syntax::Assembly, tr("Compiled code")), "listing"), links),
      m_refresher(this, [this] { compile(); }), m_jobs(timingJobs) {
    setWindowTitle(tr("Compiled"));
    for (const ListingKind& kind : backendNamed(hostBackend).listings) {
        if (kind.compiles)
            m_kinds->addItem(qt(std::string(kind.title)), qt(std::string(kind.name)));
    }
    m_kinds->setCurrentIndex(m_kinds->count() - 1);
    m_hideDirectives->setChecked(true);
    m_hideDirectives->setToolTip(tr("Leave out the lines that are only there for tools"));
    QPushButton* hotLoop = textButton("hotLoop", tr("Hot loop"),
                                      tr("Go to the loop that takes the most time (Ctrl+H)"));
    setLayout(vbox({m_text.editor(), hbox({m_kinds, hotLoop, spacer(1), m_hideDirectives})},
                   {.spacing = 4}));

    m_pause.setSingleShot(true);
    m_pause.setInterval(200);
    connect(&m_pause, &QTimer::timeout, &m_refresher, &Refresher::now);
    connect(&m_jobs, &ListingJobs::failed, this, &ListingView::showMessage);
    connect(hotLoop, &QPushButton::clicked, this, &ListingView::hotLoopWanted);
    connect(m_hideDirectives, &QCheckBox::toggled, this, &ListingView::present);
    connect(m_kinds, &QComboBox::currentIndexChanged, this, [this] {
        showMessage({});
        outdate();
        m_refresher.now();
    });
}

const ListingKind& ListingView::chosenKind() const {
    return listingKindNamed(m_kinds->currentData().toString().toStdString(), m_target);
}

void ListingView::nameKinds() {
    for (int row = 0; row < m_kinds->count(); ++row) {
        const std::string level = m_kinds->itemData(row).toString().toStdString();
        m_kinds->setItemText(row, qt(std::string(listingKindNamed(level, m_target).title)));
    }
    // Few people read SPIR-V.
    const int shader = m_kinds->findText("GLSL");
    m_kinds->setCurrentIndex(shader < 0 ? m_kinds->count() - 1 : shader);
}

void ListingView::setTrial(std::shared_ptr<const Trial> trial) {
    if (trial && m_trial && trial->target == m_trial->target &&
        trial->trace.result() == m_trial->trace.result())
        return;
    m_trial = std::move(trial);
    if (m_trial && m_trial->target.backend != m_target.backend) {
        m_target = m_trial->target;
        nameKinds();
    }
    outdate();
    m_pause.start();
}

void ListingView::clear() {
    m_trial.reset();
    outdate();
    showMessage({});
}

void ListingView::outdate() {
    m_jobs.cancel();
    m_upToDate = false;
    m_text.setShares({});
    emit captionChanged(m_trial ? tr("compiling…") : tr("out of date"));
}

void ListingView::compile() {
    if (!m_trial || m_upToDate)
        return;
    m_pause.stop();
    m_jobs.request(
        true,
        [trial = m_trial, link = chosenKind().link] {
            const LinkedListing whole = link(trial->trace, trial->target);
            return std::make_shared<const std::array<LinkedListing, 2>>(
                std::array{whole, withoutDirectives(whole)});
        },
        [this](const auto& listings) {
            m_listings = listings;
            m_upToDate = true;
            present();
        });
}

void ListingView::present() {
    if (!m_listings)
        return;
    CodeEditor& editor = *m_text.editor();
    editor.clearError();
    editor.setSyntax(syntaxOfListing(chosenKind().name));
    m_text.show((*m_listings)[m_hideDirectives->isChecked() ? 1 : 0],
                editor.verticalScrollBar()->value() + 1);
    if (!isUpToDate())
        return;
    emit captionChanged(tr("%L1 lines").arg(m_text.listing().lines.size()));
    emit shown();
}

void ListingView::showMessage(const QString& message) {
    m_listings.reset();
    m_text.show({}, 1);
    m_text.editor()->clearError();
    if (!message.isEmpty())
        m_text.editor()->showError(Error(message.toStdString()));
    emit captionChanged({});
}

} // namespace hone::gui
