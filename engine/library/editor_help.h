#pragma once
/// What an editor of workloads or schedules says about its text, and which names it offers.
#include "engine/library/knob_guide.h"

namespace hone {

/// Plain text about one name. It says nothing if it has no title.
struct Remark {
    std::string title; ///< "split AXIS N".
    std::string sentence;
    std::string topic;      ///< Its place in the manual, as `KnobGuide::topicOf` gives one.
    std::string background; ///< Of less importance, such as what a knob trades.
};

/// Names that may take the place of what has been typed of a word, the likeliest first.
class Suggestions {
public:
    struct Item {
        std::string text;
        Remark remark;
    };

    explicit Suggestions(std::string_view typed = {}) : m_typed(typed) {}

    /// Keeps a new `text` if it or its part after a dot starts with what was typed, in any case.
    void offer(const std::string& text, Remark remark);

    [[nodiscard]] const std::string& typed() const { return m_typed; }
    [[nodiscard]] const std::vector<Item>& items() const { return m_items; }

private:
    std::string m_typed;
    std::vector<Item> m_items;
};

/// About a knob alone, if `decision` is empty.
[[nodiscard]] Remark remarkOnKnob(const KnobGuide& guide, const DecisionRecord& decision);

/// About the step or the `# knob` label on a line of schedule text.
[[nodiscard]] Remark remarkOnSchedule(const KnobGuide& guide, std::string_view line);

/// For a line of schedule text that ends at the cursor. `program` has had the lines above applied.
[[nodiscard]] Suggestions suggestInSchedule(std::string_view line, const Program& program,
                                            const Target& target);

/// The keywords, functions, types and hints of the workload language.
[[nodiscard]] Suggestions languageWords();

/// About the word of the language at the byte `position` of a line, or just before it.
[[nodiscard]] Remark remarkOnWorkload(std::string_view line, std::size_t position);

/// For workload text, which need not parse, on either side of the cursor.
[[nodiscard]] Suggestions suggestInWorkload(std::string_view before, std::string_view after);

} // namespace hone
