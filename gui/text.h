#pragma once
#include <QStringList>

namespace hone {
class Error;
struct MeasuredTime;
struct TargetRecord;
} // namespace hone

namespace hone::gui {

[[nodiscard]] inline QString qt(const std::string& text) {
    return QString::fromStdString(text);
}

template <typename Strings>
[[nodiscard]] QStringList qtList(const Strings& strings) {
    QStringList list;
    for (const std::string& text : strings)
        list << qt(text);
    return list;
}

inline constexpr const char* disturbedNote =
    "Disturbed: it has been timed only on a busy machine, so it may be faster than this.";
/// What to do about high noise or a disturbed time.
inline constexpr const char* noiseAdvice = "Close other programs, then time it again.";

/// "3.07 ms".
[[nodiscard]] QString timeText(double seconds);

/// "95% interval 3.05 ms to 3.10 ms".
[[nodiscard]] QString intervalText(const MeasuredTime& time);

/// "87.3 GFLOP/s", or the time where there is no arithmetic to count.
[[nodiscard]] QString speedText(double flops, double seconds);

/// As `formatSpeedup`: "4.2x faster", "12% slower than #4".
[[nodiscard]] QString speedupText(double timeRatio, const QString& other = {});

/// "#212": a trial's number in the database, which is the only one that it has.
[[nodiscard]] inline QString trialName(qint64 trial) {
    return '#' + QString::number(trial);
}

/// "1 trial", "2 trials".
[[nodiscard]] QString countText(qint64 count, const char* noun);
[[nodiscard]] inline QString trialCountText(qint64 count) {
    return countText(count, "trial");
}

/// The cause and the hint, without the quoted line and caret that would not survive wrapping.
[[nodiscard]] QString faultText(const Error& fault);

/// Tool tips guess at markup; this one shows `text` as it is.
[[nodiscard]] QString plainToolTip(const QString& text);

[[nodiscard]] bool isOnSoftwareDriver(const TargetRecord& target);

/// A target's name for narrow places. "Software driver" comes first, so that eliding keeps it.
[[nodiscard]] QString targetText(const TargetRecord& target);

} // namespace hone::gui
