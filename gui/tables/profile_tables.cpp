#include "gui/tables/profile_tables.h"

#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "gui/figures/profile_facts.h"
#include "gui/look.h"
#include "gui/text.h"
#include "gui/widgets/cards.h"

#include <QPainter>

namespace hone::gui {
namespace {

PlaceRow::Cell shareCell(std::optional<double> share) {
    return share ? PlaceRow::Cell{qt(formatShare(*share)), *share} : PlaceRow::Cell{"–", ""};
}

} // namespace

PlaceTable stageTable(const Profile& profile, double seconds) {
    const std::vector<Tint> tints = stageTints(profile);
    PlaceTable table{{{"Share", Qt::AlignRight},
                      {"Stage"},
                      {"Time", Qt::AlignRight, {}, "Time (s)"},
                      {"At", Qt::AlignRight, "The share of its own limit that it reaches"},
                      {"Its limit"}}};
    for (const StageProfile& stage : profile.stages) {
        if (!(stage.share > 0) && !stage.limit)
            continue; // On a GPU, its time counts as that of its dispatch.
        const double time = stage.share * seconds;
        const bool isRated = stage.limit && stage.seconds > 0;
        table.rows.push_back(
            {{stage.stage},
             stage.share,
             tints[stage.stage],
             {{qt(stage.name)},
              {time > 0 ? timeText(time) : "–", time},
              shareCell(stage.ofLimit),
              {stage.limit ? qt(stage.limit->name) : "–"}},
             qt(stage.name + (isRated ? ": " + stage.limit->ratesAt(stage.seconds) : ""))});
    }
    std::ranges::stable_sort(table.rows, std::greater(), &PlaceRow::share);
    return table;
}

PlaceTable instructionTable(const HotLoop& loop) {
    const double all = sumOver(loop.instructions, &HotLoop::Instruction::share);
    const auto rowOf = [all](const HotLoop::Instruction& instruction) {
        const Portion kind = portionOf(instruction.kind);
        const QString text = qt(instruction.text).simplified();
        return PlaceRow{
            instruction.place,
            all > 0 ? instruction.share / all : 0,
            instruction.touchesStack ? portionOf(InstructionKind::Spill).tint : kind.tint,
            {{text}},
            text + '\n' + kind.name + (instruction.touchesStack ? ", using the stack" : "")};
    };
    return {{{"Samples", Qt::AlignRight,
              "Of this loop's. A sample often lands just after the instruction that waited."},
             {"Instruction"}},
            listOf(loop.instructions, rowOf),
            true};
}

PlaceTable dispatchTable(const Profile& profile) {
    const std::vector<Tint> tints = stageTints(profile);
    PlaceTable table{
        {{"Share", Qt::AlignRight},
         {"Stages"},
         {"Groups", Qt::AlignRight, "Workgroups"},
         {"Occupancy", Qt::AlignRight, "The share of a core's threads that can be resident"}}};
    for (const DispatchProfile& dispatch : profile.kernel.dispatches) {
        QStringList names;
        for (const int stage : dispatch.stages)
            names.prepend(qt(profile.program[stage].name));
        const int stored = dispatch.stages.empty() ? -1 : dispatch.stages.back();
        table.rows.push_back({{stored},
                              dispatch.share,
                              stored < 0 ? Tint{Ink::Muted} : tints[stored],
                              {{names.join(", ")},
                               {QString::number(dispatch.workgroups)},
                               shareCell(dispatch.occupancy)},
                              names.join(", ")});
    }
    return table;
}

void PlaceTableModel::setTable(PlaceTable table) {
    beginResetModel();
    m_headings = std::move(table.headings);
    m_rows = std::move(table.rows);
    m_isCode = table.isCode;
    m_largest = m_rows.empty() ? 0 : std::ranges::max(m_rows, {}, &PlaceRow::share).share;
    endResetModel();
}

QVariant PlaceTableModel::cell(const PlaceRow& row, int column, int role) const {
    if (role == Qt::ToolTipRole)
        return plainToolTip(row.toolTip);
    if (role == Qt::FontRole && m_isCode && column == 1)
        return codeFont();
    if (role == Qt::ForegroundRole && row.tint.ink == Ink::Failure)
        return colours().bad;
    if (role != Qt::DisplayRole && role != rawRole)
        return {};
    if (column == 0 && role == Qt::DisplayRole && !(row.share > 0))
        return QString();
    const PlaceRow::Cell shown = column == 0 ? shareCell(row.share) : row.cells.at(column - 1);
    return role == rawRole ? shown.raw : shown.text;
}

void ShareDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                          const QModelIndex& index) const {
    QStyledItemDelegate::paint(painter, option, index);
    const auto& model = static_cast<const PlaceTableModel&>(*index.model());
    const PlaceRow& row = model.rows()[index.row()];
    QRectF bar = option.rect.adjusted(8, 5, -option.fontMetrics.horizontalAdvance("00.0%") - 8, -5);
    // A sliver shows the colour even of a row without samples.
    bar.setWidth(std::max(3.0, row.share > 0 ? bar.width() * row.share / model.largestShare() : 0));
    painter->fillRect(bar, option.state.testFlag(QStyle::State_Selected)
                               ? option.palette.highlightedText().color()
                               : colourOf(row.tint));
}

} // namespace hone::gui
