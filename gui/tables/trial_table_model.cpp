#include "gui/tables/trial_table_model.h"

#include "engine/support/units.h"
#include "gui/icons.h"
#include "gui/tables/table_text.h"
#include "gui/text.h"
#include "gui/widgets/context_help.h"

#include <numeric>

namespace hone::gui {
namespace {

struct TrialHeading {
    const char* title;
    const char* raw;
    const char* meaning;
};

constexpr std::array<TrialHeading, TrialTableModel::FirstKnob> trialHeadings{{
    {"Trial", "Trial", "Its number in the database. A star marks the best, a pin the baseline"},
    {"Time", "Time (s)", "Of one call, fitted to all samples so far"},
    {"GFLOP/s", "GFLOP/s",
     "The workload's useful operations, divided by that time. A schedule may execute more or "
     "fewer"},
    {"vs baseline", "Time over baseline",
     "How much faster or slower it is than the baseline. Compare gives the verdict"},
    {"Status", "Status",
     "Whether it was built, ran and gave the right output, and whether its time is disturbed"},
    {"Predicted", "Predicted (s)", "The cost model's time, before the trial was timed"},
    {"Found at", "Found at (s)", "Since the run began"},
    {"Note", "Note", "Yours, or else Hone's own remark"},
}};

bool isWordColumn(int column) {
    return column == TrialTableModel::Status || column >= TrialTableModel::Note;
}

QVariant alignmentOfTrialColumn(int column) {
    return (Qt::AlignVCenter | (isWordColumn(column) ? Qt::AlignLeft : Qt::AlignRight)).toInt();
}

/// Of a knob's column, or of its cell in a row of the run's trials.
QString knobTip(const Workbench& workbench, int knob, int row = -1) {
    const KnobColumn& column = workbench.trials().knobs()[knob];
    const int code = row < 0 ? KnobColumn::absent : column.codes[row];
    return toolTipOf(
        remarkOnKnob(KnobGuide(workbench.run()->target),
                     {.knob = column.name,
                      .decision = code == KnobColumn::absent ? "" : column.decisions[code]}));
}

} // namespace

TrialTableModel::TrialTableModel(Workbench& workbench, QObject* parent)
    : QAbstractTableModel(parent), m_workbench(workbench) {
    connect(&workbench, &Workbench::runChanged, this, [this] { reset(true); });
    connect(&workbench, &Workbench::filterChanged, this, [this] { reset(false); });
    connect(&workbench, &Workbench::trialsAppended, this, &TrialTableModel::append);
    connect(&workbench, &Workbench::trialsUpdated, this, [this] {
        sortFrom(0);
        rearrange();
        announceAll();
    });
    connect(&workbench, &Workbench::baselineChanged, this, &TrialTableModel::announceAll);
    connect(&workbench, &Workbench::runUpdated, this, &TrialTableModel::announceAll);
    reset(true);
}

int TrialTableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : countOf(m_shown);
}

int TrialTableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : FirstKnob + m_knobs;
}

/// What the cells say. A `place` is a row of the trial set.
struct TrialTableModel::Cells {
    const TrialSet& trials;
    double flops;
    double baselineSeconds;

    /// The number behind a cell; `noValue` for none.
    [[nodiscard]] double valueOf(int place, int column) const;
    [[nodiscard]] QString textOf(int place, int column) const;
    [[nodiscard]] QVariant rawOf(int place, int column) const;
};

double TrialTableModel::Cells::valueOf(int place, int column) const {
    const TrialEntry& trial = trials[place];
    switch (column) {
    case Id:
        return static_cast<double>(trial.id);
    case Time:
        return trial.seconds;
    case Throughput:
        return flops > 0 ? flops / trial.seconds / 1e9 : noValue;
    case AgainstBaseline:
        return trial.seconds / baselineSeconds;
    case Status:
        return static_cast<int>(trial.status) + (trial.disturbed ? 0.5 : 0);
    case Predicted:
        return trial.prediction;
    case Elapsed:
        return trial.elapsed;
    case Note:
        return trial.note.empty() ? noValue : 0;
    default: {
        const KnobColumn& knob = trials.knobs()[column - FirstKnob];
        return knob.codes[place] == KnobColumn::absent ? noValue : knob.rank[knob.codes[place]];
    }
    }
}

QString TrialTableModel::Cells::textOf(int place, int column) const {
    const TrialEntry& trial = trials[place];
    const double value = valueOf(place, column);
    if (std::isnan(value))
        return {};
    switch (column) {
    case Id:
        return QString::number(trial.id);
    case Time:
    case Predicted:
        return timeText(value);
    case Throughput:
        return qt(formatNumber(value));
    case AgainstBaseline:
        return speedupText(value);
    case Status:
        return trial.disturbed ? "disturbed" : qt(nameOf(trial.status));
    case Elapsed:
        return QString::number(value, 'f', 1) + " s";
    case Note:
        return qt(trial.note).simplified();
    default: {
        const KnobColumn& knob = trials.knobs()[column - FirstKnob];
        return qt(knob.decisions[knob.codes[place]]);
    }
    }
}

QVariant TrialTableModel::Cells::rawOf(int place, int column) const {
    const double value = valueOf(place, column);
    if (column == Note)
        return qt(trials[place].note);
    return column == Id || isWordColumn(column) || std::isnan(value) ? QVariant() : value;
}

TrialTableModel::Cells TrialTableModel::cells() const {
    const auto baseline = m_workbench.baseline();
    const RunDetails* run = m_workbench.run();
    const bool comparable = baseline && run && baseline->workload.id == run->workload.id;
    return {m_workbench.trials(), m_workbench.flops(),
            comparable ? reportedSeconds(baseline->record).value_or(noValue) : noValue};
}

std::function<QString()> TrialTableModel::csvWork(std::vector<int> rows) const {
    for (int& row : rows)
        row = m_shown[row];
    const Cells now = cells();
    const auto trials = std::make_shared<const TrialSet>(now.trials);
    return [trials, kept = Cells{*trials, now.flops, now.baselineSeconds}, places = std::move(rows),
            headings = csvOf(*this, {}), columns = columnCount()]() -> QString {
        return headings + csvLines(places, columns, [&](int place, int column, int role) {
                   return role == rawRole ? kept.rawOf(place, column) : kept.textOf(place, column);
               });
    };
}

QVariant TrialTableModel::markOf(int place) const {
    if (m_workbench.trials()[place].id == m_workbench.baselineId())
        return iconOf(glyphs::pin, &Colours::baseline);
    if (place == m_workbench.trials().bestRow())
        return iconOf(glyphs::fullStar, &Colours::best);
    return {};
}

QVariant TrialTableModel::data(const QModelIndex& index, int role) const {
    const TrialSet& trials = m_workbench.trials();
    // When the run changes, its trials arrive a moment before this model is told.
    if (trialAt(index.row()) == 0 || index.column() >= FirstKnob + countOf(trials.knobs()))
        return {};
    const int place = m_shown[index.row()];
    switch (role) {
    case Qt::DisplayRole:
        if (index.column() == AgainstBaseline && trials[place].id == m_workbench.baselineId())
            return "baseline";
        return cells().textOf(place, index.column());
    case rawRole:
        return cells().rawOf(place, index.column());
    case Qt::TextAlignmentRole:
        return alignmentOfTrialColumn(index.column());
    case Qt::ForegroundRole:
        return index.column() == Status && trials[place].status != TrialStatus::Ok ? colours().bad
                                                                                   : QVariant();
    case Qt::DecorationRole:
        if (index.column() == Status && trials[place].disturbed)
            return iconOf(glyphs::warning, &Colours::muted);
        return index.column() == Id ? markOf(place) : QVariant();
    case Qt::ToolTipRole:
        if (index.column() >= FirstKnob)
            return knobTip(m_workbench, index.column() - FirstKnob, place);
        if (index.column() != Note && trials[place].disturbed)
            return disturbedNote;
        return plainToolTip(
            qt(index.column() == Note ? trials[place].note : trials[place].message));
    default:
        return {};
    }
}

QVariant TrialTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    const std::vector<KnobColumn>& knobs = m_workbench.trials().knobs();
    if (orientation != Qt::Horizontal || section < 0 || section >= FirstKnob + countOf(knobs))
        return {};
    if (role == Qt::TextAlignmentRole)
        return alignmentOfTrialColumn(section);
    if (section >= FirstKnob && role == Qt::ToolTipRole)
        return knobTip(m_workbench, section - FirstKnob);
    if (section >= FirstKnob)
        return role == Qt::DisplayRole ? qt(knobs[section - FirstKnob].name) : QVariant();
    switch (role) {
    case Qt::DisplayRole:
        return trialHeadings[section].title;
    case rawRole:
        return trialHeadings[section].raw;
    case Qt::ToolTipRole:
        return trialHeadings[section].meaning;
    default:
        return {};
    }
}

RecordId TrialTableModel::trialAt(int row) const {
    const TrialSet& trials = m_workbench.trials();
    return row >= 0 && row < rowCount() && m_shown[row] < trials.size() ? trials[m_shown[row]].id
                                                                        : 0;
}

int TrialTableModel::rowOf(RecordId trial) const {
    const auto found = std::ranges::find(m_shown, m_workbench.trials().rowOf(trial));
    return found == m_shown.end() ? -1 : static_cast<int>(found - m_shown.begin());
}

void TrialTableModel::sortFrom(int first) {
    const TrialSet& trials = m_workbench.trials();
    m_sorted.resize(trials.size());
    std::iota(m_sorted.begin() + first, m_sorted.end(), first);
    // The columns that derive from the time sort by it, so that rounding cannot reorder them.
    const bool bySpeed = m_sortColumn == Throughput;
    const int column = bySpeed || m_sortColumn == AgainstBaseline ? Time : m_sortColumn;
    const double direction = (m_sortOrder == Qt::AscendingOrder) != bySpeed ? 1 : -1;
    if (column >= columnCount() || (column == Id && direction > 0))
        return;
    const Cells all = cells();
    std::vector<double> keys(trials.size());
    for (int place = 0; place < trials.size(); ++place) {
        const double value = all.valueOf(place, column);
        keys[place] = std::isnan(value) ? HUGE_VAL : direction * value;
    }
    const auto before = [&](int a, int b) {
        if (column == Note && keys[a] == keys[b])
            return direction * trials[a].note.compare(trials[b].note) < 0;
        return keys[a] < keys[b];
    };
    std::stable_sort(m_sorted.begin() + first, m_sorted.end(), before);
    std::inplace_merge(m_sorted.begin(), m_sorted.begin() + first, m_sorted.end(), before);
}

std::vector<int> TrialTableModel::passing() const {
    std::vector<int> places = m_sorted;
    std::erase_if(places, [this](int place) { return m_workbench.mask()[place] == 0; });
    return places;
}

void TrialTableModel::reset(bool newTrials) {
    beginResetModel();
    m_knobs = countOf(m_workbench.trials().knobs());
    if (newTrials || countOf(m_sorted) != m_workbench.trials().size())
        sortFrom(0);
    m_shown = passing();
    endResetModel();
}

void TrialTableModel::append(int first) {
    if (const int knobs = countOf(m_workbench.trials().knobs()); knobs > m_knobs) {
        beginInsertColumns({}, columnCount(), FirstKnob + knobs - 1);
        m_knobs = knobs;
        endInsertColumns();
    }
    if (countOf(m_sorted) != first) // An earlier slot set the filter, which added them.
        return;
    sortFrom(first);
    if (const int count = m_workbench.passingCount(); count > rowCount()) {
        beginInsertRows({}, rowCount(), count - 1);
        for (int place = first; place < m_workbench.trials().size(); ++place)
            if (m_workbench.mask()[place] != 0)
                m_shown.push_back(place);
        endInsertRows();
        rearrange();
    }
    announceAll();
}

void TrialTableModel::sort(int column, Qt::SortOrder order) {
    m_sortColumn = std::max(0, column);
    m_sortOrder = order;
    sortFrom(0);
    rearrange();
}

void TrialTableModel::rearrange() {
    std::vector<int> places = passing();
    if (places == m_shown)
        return;
    emit layoutAboutToBeChanged({}, VerticalSortHint);
    std::vector<int> rowByPlace(m_sorted.size(), -1); // A new time may fail the filter.
    for (int row = 0; row < countOf(places); ++row)
        rowByPlace[places[row]] = row;
    const QModelIndexList before = persistentIndexList();
    const std::vector<int> shownBefore = std::exchange(m_shown, std::move(places));
    QModelIndexList after;
    for (const QModelIndex& old : before)
        after << index(rowByPlace[shownBefore[old.row()]], old.column());
    changePersistentIndexList(before, after);
    emit layoutChanged({}, VerticalSortHint);
}

void TrialTableModel::announceAll() {
    if (rowCount() > 0)
        emit dataChanged(index(0, 0), index(rowCount() - 1, FirstKnob - 1));
}

} // namespace hone::gui
