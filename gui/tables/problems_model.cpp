#include "gui/tables/problems_model.h"

#include "engine/library/knob_guide.h"
#include "gui/icons.h"
#include "gui/text.h"

namespace hone::gui {
namespace {

/// The status and the first line of the message, less every word that has a digit.
std::string causeOf(const TrialEntry& trial) {
    std::string cause = nameOf(trial.status) + ':';
    std::string_view line = std::string_view(trial.message).substr(0, trial.message.find('\n'));
    while (!line.empty()) {
        const std::string_view word = line.substr(0, line.find(' '));
        if (word.find_first_of("0123456789") == std::string_view::npos)
            cause.append(word).append(" ");
        line.remove_prefix(std::min(word.size() + 1, line.size()));
    }
    return cause;
}

} // namespace

ProblemsModel::ProblemsModel(Workbench& workbench)
    : RowModel({{"Trials", Qt::AlignRight},
                {"Status"},
                {"Cause, as the first gave it"},
                {"Decisions in common"}}),
      m_workbench(workbench) {
    connect(&workbench, &Workbench::trialsAppended, this, &ProblemsModel::add);
    connect(&workbench, &Workbench::runChanged, this, [this] {
        m_rowByCause.clear();
        reset({});
        add(0);
    });
    add(0);
}

void ProblemsModel::add(int first) {
    const TrialSet& trials = m_workbench.trials();
    for (int place = first; place < trials.size(); ++place) {
        if (trials[place].status == TrialStatus::Ok)
            continue;
        const auto [known, isNew] = m_rowByCause.try_emplace(causeOf(trials[place]), rowCount());
        if (isNew) {
            beginInsertRows({}, rowCount(), rowCount());
            m_rows.push_back({.first = trials[place]});
            for (const KnobColumn& knob : trials.knobs())
                m_rows.back().codes.push_back(knob.codes[place]);
            endInsertRows();
        }
        Problem& problem = m_rows[known->second];
        ++problem.count;
        for (std::size_t knob = 0; knob < problem.codes.size(); ++knob)
            if (problem.codes[knob] != trials.knobs()[knob].codes[place])
                problem.codes[knob] = KnobColumn::absent;
    }
    if (rowCount() > 0)
        emit dataChanged(index(0, 0), index(rowCount() - 1, ColumnCount - 1));
}

QString ProblemsModel::sharedText(const Problem& problem, bool explained) const {
    const std::vector<KnobColumn>& knobs = m_workbench.trials().knobs();
    QStringList shared;
    for (std::size_t knob = 0; knob < std::min(problem.codes.size(), knobs.size()); ++knob) {
        const int code = problem.codes[knob];
        const int decisions = countOf(knobs[knob].decisions);
        if (problem.count < 2 || code == KnobColumn::absent || code >= decisions || decisions < 2)
            continue;
        const std::string& decision = knobs[knob].decisions[code];
        shared << qt(knobs[knob].name + '=' + decision);
        if (explained)
            shared.back() +=
                ": " +
                qt(KnobGuide(m_workbench.run()->target).decision(knobs[knob].name, decision));
    }
    return shared.join(explained ? "\n" : "  ");
}

QVariant ProblemsModel::cell(const Problem& problem, int column, int role) const {
    if (role == Qt::DecorationRole && column == Status)
        return iconOf(glyphs::warning, &Colours::bad);
    if (role == Qt::ToolTipRole)
        return plainToolTip(column == Shared ? sharedText(problem, true)
                                             : qt(problem.first.message));
    if (role != Qt::DisplayRole)
        return {};
    switch (column) {
    case Count:
        return problem.count;
    case Status:
        return qt(nameOf(problem.first.status));
    case Cause:
        return qt(problem.first.message).section('\n', 0, 0);
    default:
        return sharedText(problem);
    }
}

} // namespace hone::gui
