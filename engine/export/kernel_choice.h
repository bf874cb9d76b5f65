#pragma once
/// Where an export's schedule comes from. Each `with` function gives `request` its trace, and its
/// time or the reason that it has none, and throws Error unless the kernel is fit to ship.
///
/// A time holds only on the trial's own target, so not on a cross target, nor when a freestanding
/// runtime leaves one thread of several. Such a kernel is checked on this machine instead, as
/// code with its target's vector width.
#include "engine/export/schedule_file.h"
#include "engine/search/queries.h"
#include "engine/space/space.h"

namespace hone {

class Session;

/// The best trial on `request`'s target. For a cross target, that on a stored one with the same
/// processor and as many threads, or else more.
[[nodiscard]] std::optional<RecordId> trialToExport(Database& database, const Workload& workload,
                                                    const ExportRequest& request);

/// Also takes the trial's workload, and unless `request` is `cross`, its target.
[[nodiscard]] ExportRequest withTrial(ExportRequest request, const Trial& trial, Session& session);

/// The schedule that a search would try first, among those with `pins`.
[[nodiscard]] ExportRequest withFormula(ExportRequest request, const Pins& pins, Session& session);

/// The steps of `file`, on `request`'s own workload and target.
[[nodiscard]] ExportRequest withSchedule(ExportRequest request, const ScheduleFile& file,
                                         Session& session);

} // namespace hone
