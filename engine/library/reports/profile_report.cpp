#include "engine/library/reports/profile_report.h"

#include "engine/support/lists.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace hone {
namespace {

/// Lines of the text with a smaller share are left out.
constexpr double leastShownShare = 0.005;

std::string section(const std::string& heading, const Rows& rows) {
    return "\n" + heading + "\n" + table(rows, "  ");
}

std::string wrapped(std::string_view text, const std::string& indent) {
    constexpr std::size_t width = 96;
    std::string lines;
    while (text.size() + indent.size() > width) {
        const std::size_t space = text.rfind(' ', width - indent.size());
        if (space == std::string_view::npos)
            break;
        lines += fmt::format("{}{}\n", indent, text.substr(0, space));
        text.remove_prefix(space + 1);
    }
    return lines + fmt::format("{}{}\n", indent, text);
}

std::string labelOf(const Profile& profile, CodePlace place) {
    const auto line =
        std::ranges::find(profile.nest, CodePlace{place.stage, place.loop}, &NestProfile::place);
    return line == profile.nest.end() ? "" : line->label;
}

Json limitName(const std::optional<MachineLimit>& limit) {
    return limit ? Json(limit->name) : Json();
}

void addFindings(const Profile& profile, Report& report) {
    report.json["findings"] = Json::array();
    report.text +=
        profile.findings.empty() ? "\n" + wrapped(profile.verdict().message, "") : "\nfindings\n";
    for (int number = 0; const Finding& finding : profile.findings) {
        report.text += fmt::format("  {}. {}: about {} of the time\n{}", ++number, finding.title,
                                   formatShare(finding.cost), wrapped(finding.message, "     "));
        Json remedy;
        if (finding.remedy) {
            const auto edits = listOf(finding.remedy->edits, &Remedy::Edit::description);
            remedy = {{"title", finding.remedy->title}, {"edits", edits}};
            report.text +=
                wrapped(finding.remedy->title + ": " + howToTry(profile, finding), "     ");
        }
        report.json["findings"].push_back({{"kind", finding.kind},
                                           {"title", finding.title},
                                           {"message", finding.message},
                                           {"stage", profile.program[finding.place.stage].name},
                                           {"cost", finding.cost},
                                           {"remedy", std::move(remedy)}});
    }
}

void addStages(const Profile& profile, Report& report) {
    report.json["stages"] = Json::array();
    Rows rows{{"stage", "share", "time", "limit"}};
    for (const StageProfile& stage : profile.stages) {
        report.json["stages"].push_back({{"name", stage.name},
                                         {"share", stage.share},
                                         {"seconds", stage.seconds},
                                         {"executed_flops", stage.work.flops()},
                                         {"bytes", stage.work.bytes},
                                         {"limit", limitName(stage.limit)},
                                         {"of_limit", orNull(stage.ofLimit)}});
        if (stage.share >= leastShownShare) {
            rows.push_back({stage.name, formatShare(stage.share),
                            stage.seconds > 0 ? formatSeconds(stage.seconds) : "-",
                            stage.limit && stage.ofLimit
                                ? formatShare(*stage.ofLimit) + " of the " + stage.limit->name
                                : "-"});
        }
    }
    report.text += section("stages", rows);
}

void addLoops(const Profile& profile, Report& report) {
    report.json["loops"] = Json::array();
    Rows rows{{"", "share", "trips", "one iteration touches", "in"}};
    std::vector<std::size_t> depths;
    for (const NestProfile& line : profile.nest) {
        depths.push_back(line.parent < 0 ? 0 : depths[line.parent] + 1);
        std::vector row{std::string(depths.back(), ' ') + line.label, formatShare(line.share)};
        if (line.isLoop) {
            report.json["loops"].push_back(
                {{"name", line.label},
                 {"share", line.share},
                 {"trips", line.trips},
                 {"working_set_bytes",
                  line.workingSetBytes > 0 ? Json(line.workingSetBytes) : Json()},
                 {"level", line.level.empty() ? Json() : Json(line.level)}});
            row.insert(row.end(),
                       {fmt::format("{}", line.trips),
                        line.workingSetBytes > 0 ? formatBytes(line.workingSetBytes) : "",
                        line.level});
        }
        if (line.share >= leastShownShare && (line.isLoop || line.place.loop < 0))
            rows.push_back(std::move(row));
    }
    report.text += section("loops", rows);
}

void addHotLoop(const Profile& profile, Report& report) {
    report.json["hot_loop"] = nullptr;
    if (profile.kernel.hotLoops.empty())
        return;
    const HotLoop& loop = profile.kernel.hotLoops.front();
    Json mix = Json::object();
    std::vector<std::string> parts;
    for (const auto& [kind, count] : countsByKind(loop)) {
        mix[nameOf(kind)] = count;
        parts.push_back(fmt::format("{} {}", count, nameOf(kind)));
    }
    const bool modelled = loop.cycles > 0;
    report.json["hot_loop"] = {{"loop", labelOf(profile, loop.place)},
                               {"share", loop.share},
                               {"instructions", std::move(mix)},
                               {"accumulators", loop.accumulators},
                               {"cycles", modelled ? Json(loop.cycles) : Json()},
                               {"model", modelled ? Json(loop.model) : Json()}};
    Rows rows{
        {"instructions", fmt::format("{}: {}", loop.instructions.size(), fmt::join(parts, ", "))},
        {"accumulators", std::to_string(loop.accumulators)}};
    if (modelled) {
        rows.push_back({"cycles", fmt::format("{} an iteration, by LLVM's model of {}",
                                              formatNumber(loop.cycles), loop.model)});
        rows.push_back({"busiest", loop.busiestUnit});
    }
    report.text += section("hot loop " + labelOf(profile, loop.place), rows);
}

void addDispatches(const Profile& profile, Report& report) {
    report.json["dispatches"] = Json::array();
    Rows rows{{"stages", "share", "workgroups", "threads", "shared", "registers", "occupancy"}};
    for (const DispatchProfile& dispatch : profile.kernel.dispatches) {
        const auto names =
            listOf(dispatch.stages, [&](int one) { return profile.program[one].name; });
        Json statistics = valuesByName(dispatch.statistics);
        report.json["dispatches"].push_back({{"stages", names},
                                             {"share", dispatch.share},
                                             {"workgroups", dispatch.workgroups},
                                             {"threads", dispatch.threads},
                                             {"shared_bytes", dispatch.sharedBytes},
                                             {"registers", orNull(dispatch.registers)},
                                             {"occupancy", orNull(dispatch.occupancy)},
                                             {"statistics", std::move(statistics)}});
        rows.push_back({fmt::format("{}", fmt::join(names, ", ")), formatShare(dispatch.share),
                        std::to_string(dispatch.workgroups), std::to_string(dispatch.threads),
                        formatBytes(static_cast<double>(dispatch.sharedBytes)),
                        dispatch.registers ? std::to_string(*dispatch.registers) : "-",
                        dispatch.occupancy
                            ? fmt::format("{}, by {}", formatShare(*dispatch.occupancy),
                                          dispatch.occupancyLimit)
                            : "-"});
    }
    report.text += rows.size() > 1 ? section("dispatches", rows) : "";
}

void addThreadsAndCounters(const KernelProfile& kernel, Report& report) {
    const auto working = listOf(kernel.threads, &KernelProfile::ThreadShare::working);
    report.json["threads"] = working;
    report.json["counters"] = valuesByName(kernel.counters);
    if (working.size() > 1)
        report.text +=
            section("share of the call that each thread works", {listOf(working, formatShare)});
    const Rows rows = listOf(kernel.counters, [](const KernelProfile::Counter& counter) {
        return std::vector{counter.name, formatNumber(counter.perCall)};
    });
    report.text += rows.empty() ? "" : section("counters, for each call", rows);
}

} // namespace

std::string selectorOf(const Profile& profile, const Finding& finding) {
    if (std::ranges::count(profile.findings, finding.kind, &Finding::kind) == 1)
        return finding.kind;
    return finding.kind + ":" + profile.program[finding.place.stage].name;
}

std::string howToTry(const Profile& profile, const Finding& finding) {
    if (!finding.remedy)
        return {};
    // A trial that was not run here cannot be timed here either.
    if (profile.whyEstimated.empty())
        return fmt::format("hone profile {} --try {}", profile.trial, selectorOf(profile, finding));
    return fmt::format("{}",
                       fmt::join(listOf(finding.remedy->edits, &Remedy::Edit::description), "; "));
}

Report profileReport(const Profile& profile) {
    const bool timed = profile.seconds > 0;
    Report report{fmt::format("Trial {}", profile.trial),
                  {{"trial", profile.trial},
                   {"seconds", timed ? Json(profile.seconds) : Json()},
                   {"limit", limitName(profile.limit)},
                   {"of_limit", orNull(profile.ofLimit)},
                   {"disturbed", profile.kernel.busy},
                   {"measured", profile.whyEstimated.empty()}}};
    report.text += timed ? " takes " + formatSeconds(profile.seconds) : " has no time";
    report.text += profile.limit ? ": " + profile.limit->textAt(profile.seconds) + ".\n" : ".\n";
    for (const std::string& caution : profile.cautions())
        report.text += caution + "\n";
    addFindings(profile, report);
    addStages(profile, report);
    addLoops(profile, report);
    addHotLoop(profile, report);
    addDispatches(profile, report);
    addThreadsAndCounters(profile.kernel, report);
    return report;
}

} // namespace hone
