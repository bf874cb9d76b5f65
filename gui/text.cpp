#include "gui/text.h"

#include "engine/library/queries.h"
#include "engine/support/error.h"
#include "engine/support/units.h"
#include "engine/target/target_json.h"
#include "engine/timing/sitting.h"

namespace hone::gui {
namespace {

std::optional<Target> softwareDriverIn(const TargetRecord& record) {
    try {
        if (Target target = targetFromJson(record.json); isSoftwareDriver(target))
            return target;
    } catch (const Error&) {
        // A target that this Hone cannot read still has its description.
    }
    return std::nullopt;
}

} // namespace

QString timeText(double seconds) {
    return qt(formatSeconds(seconds));
}

QString intervalText(const MeasuredTime& time) {
    return "95% interval " + timeText(time.low) + " to " + timeText(time.high);
}

QString speedText(double flops, double seconds) {
    return flops > 0 ? qt(formatNumber(gigaflops(flops, seconds)) + " GFLOP/s") : timeText(seconds);
}

QString speedupText(double timeRatio, const QString& other) {
    return qt(formatSpeedup(timeRatio, other.toStdString()));
}

QString countText(qint64 count, const char* noun) {
    return QString("%1 %2%3").arg(count).arg(noun, count == 1 ? "" : "s");
}

QString faultText(const Error& fault) {
    return qt(fault.cause() + (fault.hint().empty() ? "" : "; " + fault.hint()));
}

QString plainToolTip(const QString& text) {
    return text.isEmpty() ? text
                          : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

bool isOnSoftwareDriver(const TargetRecord& target) {
    return softwareDriverIn(target).has_value();
}

QString targetText(const TargetRecord& target) {
    const std::optional<Target> driver = softwareDriverIn(target);
    return qt(driver ? "Software driver: " + driver->model + ", " + driverOf(*driver)
                     : target.description);
}

} // namespace hone::gui
