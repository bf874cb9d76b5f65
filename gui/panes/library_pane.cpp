#include "gui/panes/activity_panes.h"

#include "gui/commands.h"
#include "gui/figures/network_view.h"
#include "gui/icons.h"
#include "gui/state/workbench.h"
#include "gui/tables/library_model.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/layouts.h"
#include "gui/widgets/question.h"

#include <QDialogButtonBox>
#include <QInputDialog>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>
#include <QToolButton>
#include <QTreeView>

namespace hone::gui {
namespace {

constexpr int libraryPadding = 3;

/// Draws the marks at the left of `line`, and takes their room from it.
void paintLibraryMarks(QPainter* painter, int marks, QIcon::Mode mode, QRect& line) {
    constexpr int side = 14;
    const std::initializer_list<std::tuple<int, Glyph, ColourRole>> glyphs{
        {LibraryModel::Running, glyphs::play, &Colours::good},
        {LibraryModel::Paused, glyphs::pause, &Colours::muted},
        {LibraryModel::Starred, glyphs::fullStar, &Colours::best},
        {LibraryModel::Overlaid, glyphs::overlay, &Colours::accent},
        {LibraryModel::Noted, glyphs::note, &Colours::muted}};
    for (const auto& [mark, glyph, colour] : glyphs) {
        if ((marks & mark) == 0)
            continue;
        iconOf(glyph, colour)
            .paint(painter, QRect(line.left(), line.top(), side, line.height()), Qt::AlignCenter,
                   mode);
        line.setLeft(line.left() + side + libraryPadding);
    }
}

/// Draws an item of a LibraryModel: its title, marks and result, above a line of details.
class LibraryDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const bool selected = option.state.testFlag(QStyle::State_Selected);
        const int kind = index.data(LibraryModel::KindRole).toInt();
        const bool isMinor = kind == LibraryModel::Machine || kind == LibraryModel::Trial;
        const QColor text = selected ? option.palette.highlightedText().color() : colours().text;
        const QColor muted = selected ? text : colours().muted;
        QRect line = option.rect.adjusted(2, libraryPadding, -2 * libraryPadding, 0);
        line.setHeight(option.fontMetrics.height());
        const auto write = [painter](const QRect& area, const QString& words,
                                     Qt::TextElideMode elide) {
            painter->drawText(area, Qt::AlignVCenter | Qt::TextSingleLine,
                              painter->fontMetrics().elidedText(words, elide, area.width()));
        };

        painter->save();
        if (selected)
            painter->fillRect(option.rect, option.palette.highlight());
        QFont font = option.font;
        font.setPointSizeF(0.9 * option.font.pointSizeF());
        painter->setFont(font);
        painter->setPen(muted);
        write(line.translated(0, line.height()), index.data(LibraryModel::DetailsRole).toString(),
              Qt::ElideRight);
        const QString result = index.data(LibraryModel::ResultRole).toString();
        painter->setPen(kind == LibraryModel::Run ? text : muted);
        painter->drawText(line, Qt::AlignRight | Qt::AlignVCenter, result);
        line.setRight(line.right() - painter->fontMetrics().horizontalAdvance(result) -
                      libraryPadding);
        paintLibraryMarks(painter, index.data(LibraryModel::MarksRole).toInt(),
                          selected ? QIcon::Selected : QIcon::Normal, line);
        if (!isMinor)
            font = option.font;
        font.setBold(kind == LibraryModel::Family);
        painter->setFont(font);
        painter->setPen(isMinor ? muted : text);
        // Targets and sweeps may differ only at their ends.
        write(line, index.data().toString(),
              kind == LibraryModel::Size ? Qt::ElideRight : Qt::ElideMiddle);
        painter->restore();
    }

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                                 const QModelIndex& index) const override {
        const bool hasDetails = index.data(LibraryModel::KindRole) == LibraryModel::Run ||
                                !index.data(LibraryModel::DetailsRole).toString().isEmpty();
        return {0, (hasDetails ? 2 : 1) * option.fontMetrics.height() + 2 * libraryPadding};
    }
};

class LibraryPane final : public QWidget {
public:
    explicit LibraryPane(Workbench& workbench) : m_workbench(workbench) {
        m_search->setPlaceholderText("Search");
        m_search->setToolTip(
            "By workload, size, target, name, note, policy, state, date or \"starred\"");
        m_search->setClearButtonEnabled(true);
        m_search->addAction(iconOf(glyphs::search, &Colours::muted), QLineEdit::LeadingPosition);
        m_nothingFound->hide();
        setUpTree();
        createActions();

        QBoxLayout* buttons = hbox({}, {.margins = {6, 3, 6, 3}});
        for (QAction* action : actions()) {
            auto* button = new QToolButton;
            button->setDefaultAction(action);
            if (action == m_delete)
                buttons->addStretch();
            buttons->addWidget(button);
        }
        QLayout* head = hbox({m_search}, {.margins = {8, 0, 8, 8}});
        setLayout(vbox({head, {m_tree, 1}, {m_nothingFound, 1}, buttons}, {.spacing = 0}));
        setFocusProxy(m_search);

        connect(m_search, &QLineEdit::textChanged, this, &LibraryPane::search);
        connect(&workbench, &Workbench::runChanged, this, &LibraryPane::showCurrentRun);
        connect(m_model, &LibraryModel::updated, this, [this] {
            // The selection is lost with its item when a run moves under a trial, or out again.
            if (std::exchange(m_lostRows, false))
                showCurrentRun();
        });
        for (const auto signal :
             {&Workbench::runChanged, &Workbench::runsChanged, &Workbench::overlaysChanged})
            connect(&workbench, signal, this, &LibraryPane::enableActions);
        enableActions();
    }

private:
    void setUpTree() {
        m_found->setSourceModel(m_model);
        m_found->setFilterRole(LibraryModel::SearchRole);
        m_found->setRecursiveFilteringEnabled(true);
        // Connected before the view's own slots, which move its cursor off a removed row.
        connect(m_found, &QAbstractItemModel::rowsAboutToBeRemoved, this,
                [this] { m_rearranging = m_lostRows = true; });
        connect(m_found, &QAbstractItemModel::rowsRemoved, this, [this] { m_rearranging = false; });
        m_tree->setModel(m_found);
        m_tree->setItemDelegate(new LibraryDelegate(this));
        m_tree->setHeaderHidden(true);
        m_tree->setIndentation(12);
        m_tree->setFrameShape(QFrame::NoFrame);
        m_tree->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
        m_tree->setContextMenuPolicy(Qt::CustomContextMenu);
        m_tree->viewport()->installEventFilter(this);
        connect(m_tree, &QWidget::customContextMenuRequested, this, &LibraryPane::showMenu);
        connect(m_found, &QAbstractItemModel::rowsInserted, this,
                [this](const QModelIndex& parent, int first, int last) {
                    if (m_found->rowCount(parent) == last - first + 1)
                        m_tree->expand(parent);
                    unfold(parent, first, last);
                });
        unfold({}, 0, m_found->rowCount() - 1);
        connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this,
                [this](const QItemSelection& selected) {
                    if (m_rearranging || selected.isEmpty())
                        return;
                    const QModelIndex index = selected.front().topLeft();
                    m_workbench.showRun(index.data(LibraryModel::NewestRunRole).toLongLong());
                    if (const RecordId trial = index.data(LibraryModel::TrialRole).toLongLong())
                        m_workbench.selectTrial(trial);
                });
    }

    /// Expands these rows and all below them. One of several sizes opens only when it is searched
    /// or shown, so that a study takes a line for each.
    void unfold(const QModelIndex& parent, int first, int last) {
        const bool showsAll = m_found->rowCount(parent) == 1 || !m_search->text().isEmpty();
        for (int row = first; row <= last; ++row) {
            const QModelIndex index = m_found->index(row, 0, parent);
            if (!m_found->hasChildren(index))
                continue;
            unfold(index, 0, m_found->rowCount(index) - 1);
            m_tree->setExpanded(index, showsAll || index.data(LibraryModel::KindRole) !=
                                                       LibraryModel::Size);
        }
    }

    void createActions() {
        const auto add = [this](const char* name, const char* text, const char* tip,
                                const char* keys, Glyph glyph, const std::function<void()>& slot) {
            addAction(makeAction(this, name, text, tip, QKeySequence(keys), iconOf(glyph)));
            connect(actions().back(), &QAction::triggered, this, [this, slot] {
                if (subject())
                    slot();
            });
            return actions().back();
        };
        m_star = add("starRun", "St&ar", "Star this run", "Ctrl+Shift+S", glyphs::star, [this] {
            annotate(subject()->run.id, [starred = m_star->isChecked()](RunAnnotation& said) {
                said.starred = starred;
            });
        });
        add("renameRun", "Rena&me…", "Name this run", "F2", glyphs::rename,
            [this] { askForText("Name", &RunAnnotation::name); });
        add("annotateRun", "A&nnotate…", "Write a note on this run", "Shift+F2", glyphs::note,
            [this] { askForText("Note", &RunAnnotation::note); });
        m_overlay = add("overlayRun", "&Overlay", "Draw this run's progress with those of others",
                        "Ctrl+Shift+L", glyphs::overlay, [this] {
                            m_workbench.setOverlaid(subject()->run.id, m_overlay->isChecked());
                        });
        m_delete = add("deleteRun", "&Delete…", "Delete this run and its trials", "Del",
                       glyphs::bin, [this] { askToDelete(); });
        m_star->setCheckable(true);
        m_overlay->setCheckable(true);
        m_delete->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    }

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        // A run's menu opens without showing that run, so that it can be laid over the current one.
        return event->type() == QEvent::MouseButtonPress &&
               static_cast<QMouseEvent*>(event)->button() == Qt::RightButton;
    }

    void search(const QString& text) {
        QString pattern;
        for (const QString& word : text.split(' ', Qt::SkipEmptyParts))
            pattern += "(?=.*" + QRegularExpression::escape(word) + ')';
        m_found->setFilterRegularExpression(
            QRegularExpression(pattern.isEmpty() ? "" : "\\A" + pattern,
                               QRegularExpression::CaseInsensitiveOption |
                                   QRegularExpression::DotMatchesEverythingOption));
        const bool nothing = m_found->rowCount() == 0 && !text.isEmpty();
        m_nothingFound->setVisible(nothing);
        m_tree->setVisible(!nothing);
        unfold({}, 0, m_found->rowCount() - 1);
        showCurrentRun();
    }

    void showCurrentRun() {
        const QScopedValueRollback rearranging(m_rearranging, true);
        const RecordId run = m_workbench.run() ? m_workbench.run()->run.id : 0;
        const QModelIndex cursor = m_tree->currentIndex();
        // The arrow keys must be able to rest on an item that is no run, but shows one.
        if (m_tree->hasFocus() && m_tree->selectionModel()->isSelected(cursor) &&
            cursor.data(LibraryModel::NewestRunRole).toLongLong() == run)
            return;
        const QModelIndex index = m_found->mapFromSource(m_model->indexOfRun(run));
        m_tree->selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
        m_tree->scrollTo(index);
    }

    void showMenu(QPoint place) {
        m_menuRun = m_tree->indexAt(place).data(LibraryModel::RunRole).toLongLong();
        if (m_menuRun == 0)
            return;
        enableActions();
        QMenu::exec(actions(), m_tree->viewport()->mapToGlobal(place), nullptr, this);
        m_menuRun = 0;
        enableActions();
    }

    /// The run that the actions act on, or null. A network's search is annotated on its first run.
    [[nodiscard]] const RunSummary* subject() const {
        const RecordId run =
            m_menuRun != 0 || !m_workbench.run() ? m_menuRun : m_workbench.run()->run.id;
        if (const NetworkSearch* search = m_workbench.networkOf(run))
            return &search->tasks.front().run;
        return summaryOf(m_workbench.runs(), run);
    }

    void enableActions() {
        const RunSummary* summary = subject();
        for (QAction* action : actions())
            action->setEnabled(summary != nullptr);
        m_star->setChecked(summary && summary->run.annotation.starred);
        m_overlay->setChecked(summary && m_workbench.isOverlaid(summary->run.id));
        const NetworkSearch* search = summary ? m_workbench.networkOf(summary->run.id) : nullptr;
        m_overlay->setEnabled(summary && !search);
        m_delete->setEnabled(summary &&
                             (search ? search->state() : summary->run.state) != RunState::Running);
    }

    void annotate(RecordId run, std::function<void(RunAnnotation&)> change) {
        m_workbench.write([run, change = std::move(change)](Database& database) {
            RunAnnotation annotation = database.run(run).annotation;
            change(annotation);
            database.annotateRun(run, annotation);
        });
    }

    void askForText(const QString& title, std::string RunAnnotation::* field) {
        const RunRecord& run = subject()->run;
        auto* dialog = new QInputDialog(window());
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setOption(QInputDialog::UsePlainTextEditForTextInput,
                          field == &RunAnnotation::note);
        dialog->setWindowTitle(title + " of the run");
        dialog->setLabelText(QString("%1 for run %2").arg(title).arg(run.id));
        dialog->setTextValue(qt(run.annotation.*field));
        dialog->setOkButtonText("Save");
        makePrimary(dialog->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok));
        dialog->resize(52 * fontMetrics().horizontalAdvance('0'), dialog->sizeHint().height());
        connect(dialog, &QInputDialog::textValueSelected, this,
                [this, id = run.id, field](const QString& text) {
                    annotate(id, [field, words = text.trimmed().toStdString()](
                                     RunAnnotation& said) { said.*field = words; });
                });
        dialog->open();
    }

    void askToDelete() {
        const RunSummary& summary = *subject();
        const NetworkSearch* search = m_workbench.networkOf(summary.run.id);
        const QString title = m_model->indexOfRun(summary.run.id).data().toString();
        std::vector<RecordId> runs;
        QString conditions;
        for (const RunSummary& listed : m_workbench.runs()) {
            if (search ? !search->holds(listed.run.id) : listed.run.id != summary.run.id)
                continue;
            runs.push_back(listed.run.id);
            if (!conditionsOf({&listed, 1}, listed.run.workload, listed.run.target).empty())
                conditions = " The data or pins that it holds the best to go with it.";
        }
        const auto remove = [this, runs, title] {
            m_workbench.write(
                [runs](Database& database) {
                    database.atomically([&] {
                        for (const RecordId run : runs)
                            database.deleteRun(run);
                    });
                },
                [this, title] { m_workbench.inform("Deleted " + title); });
        };
        ask(window(),
            {.title = "Delete the run",
             .text = QString("Delete “%1” and its %2?\nThis cannot be undone.")
                         .arg(title, trialCountText(search ? search->trials() : summary.trials)) +
                     conditions,
             .yes = "&Delete",
             .no = "&Keep"},
            remove);
    }

    Workbench& m_workbench;
    LibraryModel* m_model = new LibraryModel(m_workbench, this);
    QSortFilterProxyModel* m_found = new QSortFilterProxyModel(this);
    QLineEdit* m_search = named(new QLineEdit, "librarySearch", "Search the library");
    QTreeView* m_tree = named(new QTreeView, "library", "Workloads, sizes, targets and runs");
    QLabel* m_nothingFound = emptyLabel("No run matches the search.");
    QAction* m_star = nullptr;
    QAction* m_overlay = nullptr;
    QAction* m_delete = nullptr;
    RecordId m_menuRun = 0;
    bool m_lostRows = false;    ///< Since the model was last updated.
    bool m_rearranging = false; ///< True while the program, not the user, moves the cursor.
};

} // namespace

QWidget* makeLibraryPane(Workbench& workbench) {
    return new LibraryPane(workbench);
}

} // namespace hone::gui
