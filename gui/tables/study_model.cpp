#include "gui/tables/study_model.h"

#include "engine/support/units.h"
#include "gui/figures/speed.h"
#include "gui/text.h"

#include <algorithm>

namespace hone::gui {
namespace {

QList<Heading> studyHeadings(const WorkloadRecord& workload) {
    constexpr Qt::Alignment right = Qt::AlignRight;
    const bool inBytes = Speedometer::of(workload).quantity == Quantity::Gigabytes;
    QList<Heading> headings;
    for (const ParameterRecord& size : workload.parameters)
        headings << Heading{qt(size.name), right};
    return headings +
           QList<Heading>{{"Threads", right},
                          {inBytes ? "GB/s" : "GFLOP/s", right, "Useful work over the time"},
                          {"Time", right, "Of one call of the best trial", "Time (s)"},
                          {"Low (s)"},
                          {"High (s)"},
                          {"±", right, "Half the 95% interval of the time", "Interval (share)"},
                          {"Of limit", right, "The executed work's share of the machine's limit"},
                          {"Untuned", right, "The time of the untuned kernel", "Untuned (s)"},
                          {"OpenBLAS", right, "The time of OpenBLAS", "OpenBLAS (s)"},
                          {"Trials", right},
                          {"Best", Qt::AlignLeft, "The best trial"},
                          {"Machine"}};
}

} // namespace

void StudyModel::show(const std::vector<StudyPoint>& points) {
    QList<Heading> headings = studyHeadings(points.empty() ? WorkloadRecord() : points[0].workload);
    const bool sameShape =
        points.size() == m_rows.size() &&
        std::ranges::equal(headings, m_headings, {}, &Heading::title, &Heading::title);
    if (!sameShape)
        beginResetModel();
    m_headings = std::move(headings);
    m_rows = points;
    if (!sameShape)
        endResetModel();
    else if (!m_rows.empty())
        emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
}

bool StudyModel::isWorthShowing(int column) const {
    const int own = column - sizeCount();
    const bool mustVary = m_rows.size() > 1 && (own <= Threads || own == Machine);
    const auto tells = [&](const StudyPoint& point) {
        return cell(point, column, Qt::DisplayRole) !=
               (mustVary ? cell(m_rows.front(), column, Qt::DisplayRole) : QVariant());
    };
    return own != Low && own != High && std::ranges::any_of(m_rows, tells);
}

QVariant StudyModel::cell(const StudyPoint& point, int column, int role) const {
    if (role == Qt::ToolTipRole)
        return plainToolTip(qt(describe(point.workload)) + '\n' + targetText(point.target));
    if (role != Qt::DisplayRole && role != rawRole)
        return {};
    if (column < sizeCount())
        return qt(point.workload.parameters[column].value);
    const auto number = [role](bool known, double value, std::string (*format)(double)) {
        return !known ? QVariant() : role == rawRole ? QVariant(value) : qt(format(value));
    };
    const auto baseline = [&](const std::optional<MeasuredTime>& time) {
        return number(time.has_value(), time.value_or(MeasuredTime()).seconds, formatSeconds);
    };
    const MeasuredTime& time = point.time;
    const Speedometer speed = Speedometer::of(point.workload);
    switch (column - sizeCount()) {
    case Threads:
        return point.threads > 0 ? point.threads : QVariant();
    case Speed:
        return number(speed.quantity != Quantity::Time, speed(time.seconds), formatNumber);
    case Time:
        return number(true, time.seconds, formatSeconds);
    case Low:
        return number(time.hasInterval(), time.low, formatSeconds);
    case High:
        return number(time.hasInterval(), time.high, formatSeconds);
    case Interval:
        return number(time.hasInterval(), (time.high - time.low) / (2 * time.seconds), formatShare);
    case OfLimit:
        if (point.limit && !point.ofLimit() && role != rawRole)
            return "≥ 100%";
        return number(point.ofLimit().has_value(), point.ofLimit().value_or(0), formatShare);
    case Untuned:
        return baseline(point.untuned);
    case OpenBlas:
        return baseline(point.openBlas);
    case Trials:
        return qint64{point.trials};
    case Best:
        return role == rawRole ? QString::number(point.trial)
                               : trialName(point.trial) + (point.running ? " so far" : "") +
                                     (time.disturbed ? ", disturbed" : "");
    default:
        return qt(point.machine);
    }
}

} // namespace hone::gui
