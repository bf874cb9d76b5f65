#include "gui/state/schedule_draft.h"

#include "engine/schedule/nest_text.h"
#include "engine/space/labels.h"
#include "gui/text.h"

#include <algorithm>

namespace hone::gui {
namespace {

/// In the whole program an axis has more loops than the one that a split adds.
Step namingItsLoop(Step step) {
    if (step.name == "split") {
        const auto [stage, axis] = std::get<AxisRef>(step.arguments[0]);
        step.arguments = {LoopRef{stage, axis, std::get<Int>(step.arguments[1])}};
    }
    return step;
}

} // namespace

ScheduleDraft::ScheduleDraft(std::shared_ptr<const Trial> parent)
    : m_parent(std::move(parent)), m_generated(m_parent->trace.input()) {
    setText(qt(printSchedule(m_parent->trace)));
}

void ScheduleDraft::setText(const QString& text) {
    m_text = text;
    m_reading = readSchedule(text.toStdString(), m_parent->trace.input());
    if (m_reading.trace)
        followLabels();
}

void ScheduleDraft::followLabels() {
    const Assignment labels = labelsOf(m_reading.trace.value());
    if (std::exchange(m_labels, labels.preferred) == labels.preferred)
        return;
    m_generated = walkOfLabels(m_parent->trace.input(), m_parent->target, labels);
    m_knobText = qt(printSchedule(m_generated));
}

QString ScheduleDraft::knobTextWith(const std::string& knob, const std::string& decision) const {
    Assignment assignment = assignmentOf(m_generated);
    assignment.pinned[knob] = {decision};
    return qt(printSchedule(complete(m_parent->trace.input(), m_parent->target, assignment)));
}

const Program& ScheduleDraft::programBefore(int line) const {
    const auto next = std::ranges::partition_point(
        m_reading.steps, [&](const auto& step) { return step.place.line < line; });
    return next == m_reading.steps.begin() ? m_parent->trace.input() : (next - 1)->after;
}

int ScheduleDraft::lineOf(const std::string& knob) const {
    const qsizetype at = m_text.indexOf("# knob " + qt(knob) + " =");
    return at < 0 ? 1 : static_cast<int>(m_text.left(at).count('\n')) + 1;
}

ScheduleDraft::Nest ScheduleDraft::nestAt(int line) const {
    const std::vector<ScheduleReading::ReadStep>& steps = m_reading.steps;
    const auto programAfter = [&](std::ptrdiff_t count) -> const Program& {
        return count == 0 ? m_parent->trace.input() : steps[count - 1].after;
    };
    Nest nest;
    const auto light = [&](const Step& step, const Program& before, const Program& after) {
        for (const int lit : nestLinesOf(step, before, after))
            nest.litLines << lit;
    };
    auto step =
        std::ranges::find_if(steps, [&](const auto& each) { return each.place.line >= line; });
    if (step != steps.end() && step->place.line == line) {
        light(step->step, programAfter(step - steps.begin()), step->after);
        nest.program = step->after;
        nest.listing = linkedNest(step->after);
        nest.afterLine = line;
        return nest;
    }
    const Program& whole = program();
    for (int next = line + 1; step != steps.end() && step->place.line == next; ++step, ++next)
        light(namingItsLoop(step->step), whole, whole);
    nest.program = whole;
    nest.listing = linkedNest(whole);
    if (error())
        nest.afterLine = steps.empty() ? 1 : steps.back().place.line;
    return nest;
}

std::optional<Trial> ScheduleDraft::edited() const {
    if (!m_reading.trace)
        return std::nullopt;
    Trial trial = *m_parent;
    trial.trace = withTrueLabels(*m_reading.trace, m_generated, &m_parent->trace);
    return trial;
}

} // namespace hone::gui
