#include "gui/figures/knob_heat_map.h"

#include "engine/support/units.h"
#include "gui/text.h"

#include <algorithm>
#include <climits>
#include <numeric>

namespace hone::gui {
namespace {

constexpr std::size_t mostHeatLines = 48;

/// The rows or the columns of a heat map.
struct HeatLines {
    const KnobColumn& knob;
    std::vector<QString> names{};
    std::vector<int> ofCode{}; ///< By code plus one, so that an absent knob has a line too.
    bool isCut = false;

    /// -1 if the trial's decision is not shown.
    [[nodiscard]] int of(int row) const { return ofCode[knob.codes[row] + 1]; }
};

HeatLines heatLinesOf(const KnobSurvey& survey, int index, const DecisionCoordinates& coordinates,
                      KnobHeatMap& map) {
    const KnobColumn& knob = survey.trials.knobs()[index];
    std::vector<int> fastest(knob.decisions.size() + 1, -1);
    const auto secondsOf = [&](int row) {
        return row >= 0 && survey.trials[row].isTimed() ? survey.trials[row].seconds : HUGE_VAL;
    };
    for (int row = 0; row < survey.trials.size(); ++row)
        if (int& best = fastest[knob.codes[row] + 1]; best < 0 || secondsOf(row) < secondsOf(best))
            best = row;
    HeatLines lines{.knob = knob,
                    .ofCode = std::vector(fastest.size(), -1),
                    .isCut = knob.order.size() > mostHeatLines};
    std::vector<int> codes = knob.order;
    std::ranges::stable_sort(codes, {}, [&](int code) { return secondsOf(fastest[code + 1]); });
    codes.resize(std::min(codes.size(), mostHeatLines));
    std::ranges::sort(codes, {}, [&](int code) {
        const auto found = coordinates.find({knob.name, knob.decisions[code]});
        auto place = found == coordinates.end() ? std::vector<double>() : found->second;
        return std::tuple(place.empty(), place, knob.rank[code]);
    });
    if (fastest.front() >= 0)
        codes.push_back(KnobColumn::absent);
    for (const int code : codes) {
        lines.ofCode[code + 1] = countOf(lines.names);
        lines.names.push_back(code < 0 ? "(no such knob)" : qt(knob.decisions[code]));
        if (code >= 0 && fastest[code + 1] >= 0 &&
            !coordinates.contains({knob.name, knob.decisions[code]}))
            map.unplaced.emplace_back(survey.trials[fastest[code + 1]].id, knob.name);
    }
    return lines;
}

struct HeatCell {
    int best = -1; ///< Rows of the survey's trials.
    int failure = -1;
    int timed = 0;
    int failed = 0;
    bool tried = false;
};

std::vector<std::vector<HeatCell>> heatCellsOf(const KnobSurvey& survey, const HeatLines& rows,
                                               const HeatLines& columns) {
    std::vector cells(rows.names.size(), std::vector<HeatCell>(columns.names.size()));
    HeatCell unshown;
    const auto cellOf = [&](int row) -> HeatCell& {
        return rows.of(row) < 0 || columns.of(row) < 0 ? unshown
                                                       : cells[rows.of(row)][columns.of(row)];
    };
    for (int row = 0; row < survey.trials.size(); ++row)
        cellOf(row).tried = true;
    for (const int row : survey.passing) {
        HeatCell& cell = cellOf(row);
        if (cell.timed++ == 0 || survey.trials[row].seconds < survey.trials[cell.best].seconds)
            cell.best = row;
    }
    for (const int row : survey.failed) {
        ++cellOf(row).failed;
        cellOf(row).failure = row;
    }
    return cells;
}

/// Shades the cells, whose trials have these `seconds`, evenly in speed, and labels them.
Series shadeHeatCells(Series& timed, const std::vector<double>& seconds, const Speedometer& speed) {
    Series labels{.kind = Series::Kind::Labels, .ink = Ink::OnSpeed};
    if (seconds.empty())
        return labels;
    const auto [least, most] = std::ranges::minmax(seconds);
    timed.name = least < most ? speed.text(most) + " to " + speed.text(least) : speed.text(least);
    for (std::size_t index = 0; index < seconds.size(); ++index) {
        Mark& cell = timed.marks[index];
        cell.shade =
            least < most ? static_cast<float>((most / seconds[index] - 1) / (most / least - 1)) : 1;
        const QString text = speed.quantity == Quantity::Time
                                 ? timeText(seconds[index])
                                 : qt(formatNumber(speed(seconds[index])));
        labels.marks.push_back({.x = std::midpoint(cell.x, cell.toX),
                                .y = std::midpoint(cell.y, cell.toY),
                                .shade = cell.shade,
                                .text = (seconds[index] == least ? "★ " : "") + text});
    }
    return labels;
}

PlotAxis heatAxis(const KnobSurvey& survey, int knob, const HeatLines& lines, double pixelsEach) {
    return {.title = survey.labelOf(knob),
            .format = PlotAxis::Format::Categories,
            .categories = lines.names,
            .range = PlotRange{-0.5, countOf(lines.names) - 0.5},
            .leastPixelsPerUnit = pixelsEach};
}

} // namespace

qint64 KnobHeatMap::neighbour(QPoint step) const {
    qint64 nearest = 0;
    std::pair<int, int> least{INT_MAX, 0};
    for (int row = 0; row < countOf(trials); ++row) {
        for (int column = 0; column < countOf(trials[row]); ++column) {
            const QPoint away = QPoint(column, row) - current.value_or(QPoint());
            const int ahead = QPoint::dotProduct(away, step);
            // Off the line only if the line has no more, so that every cell can be reached.
            const std::pair distance(away.manhattanLength() - std::abs(ahead), std::abs(ahead));
            if (trials[row][column] != 0 && (ahead > 0 || !current) && distance < least) {
                least = distance;
                nearest = trials[row][column];
            }
        }
    }
    return nearest;
}

KnobHeatMap knobHeatMap(const KnobSurvey& survey, int rowKnob, int columnKnob,
                        const DecisionCoordinates& coordinates) {
    KnobHeatMap map{{.title = "The best of each pair", .placeholder = survey.whyEmpty()}};
    Figure& figure = map.figure;
    if (figure.placeholder.isEmpty() && (columnKnob < 0 || columnKnob == rowKnob))
        figure.placeholder = "A heat map needs two knobs that vary, and this run has only one.";
    if (!figure.placeholder.isEmpty())
        return map;
    const HeatLines rows = heatLinesOf(survey, rowKnob, coordinates, map);
    const HeatLines columns = heatLinesOf(survey, columnKnob, coordinates, map);
    figure.x = heatAxis(survey, columnKnob, columns, 66);
    figure.y = heatAxis(survey, rowKnob, rows, 17);
    figure.y.reversed = true;
    if (rows.isCut || columns.isCut)
        figure.caption = QString("A knob's %1 fastest decisions").arg(mostHeatLines);
    if (const int row = survey.currentRow >= 0 ? survey.currentRow : survey.trials.bestRow();
        row >= 0 && rows.of(row) >= 0 && columns.of(row) >= 0)
        map.current = QPoint(columns.of(row), rows.of(row));

    constexpr Series::Kind boxes = Series::Kind::Boxes;
    Series timed{.kind = boxes, .ink = Ink::Speed};
    Series untried{.kind = boxes, .name = "Not tried", .ink = Ink::Text, .opacity = 0.045F};
    Series dimmed{.kind = boxes, .name = "Filtered out", .ink = Ink::Faint};
    Series failed{.kind = boxes, .ink = Ink::Failure, .opacity = 0.14F};
    Series crosses{.name = "Only failures", .ink = Ink::Failure, .shape = Shape::Cross};
    std::vector<double> seconds;
    const auto cells = heatCellsOf(survey, rows, columns);
    for (int y = 0; y < countOf(cells); ++y) {
        map.trials.emplace_back();
        for (int x = 0; x < countOf(cells[y]); ++x) {
            const HeatCell& cell = cells[y][x];
            const int row = cell.timed > 0 ? cell.best : cell.failure;
            Series& series = cell.timed > 0 ? timed
                             : row >= 0     ? failed
                             : cell.tried   ? dimmed
                                            : untried;
            const QString counts =
                row < 0 ? series.name
                        : QString("%1 timed, %2 failed").arg(cell.timed).arg(cell.failed);
            map.trials.back().push_back(row < 0 ? 0 : survey.trials[row].id);
            series.marks.push_back({x - 0.49, y - 0.47, x + 0.49, y + 0.47, map.trials[y][x], 0,
                                    QString("%1 = %2\n%3 = %4\n%5")
                                        .arg(qt(rows.knob.name), rows.names[y],
                                             qt(columns.knob.name), columns.names[x], counts)});
            if (cell.timed > 0)
                seconds.push_back(survey.trials[row].seconds);
            else if (row >= 0)
                crosses.marks.push_back({static_cast<double>(x), static_cast<double>(y)});
        }
    }
    Series labels = shadeHeatCells(timed, seconds, survey.speed);
    figure.series = {std::move(timed),  std::move(untried), std::move(dimmed),
                     std::move(failed), std::move(crosses), std::move(labels)};
    return map;
}

} // namespace hone::gui
