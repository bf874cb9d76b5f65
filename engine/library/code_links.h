#pragma once
/// How the listings of one kernel refer to one another: its formula, its loop nest and its code.
#include "engine/backend/kernel_profile.h"
#include "engine/frontend/workload.h"
#include "engine/ir/linked_listing.h"

namespace hone {

/// The workload's text, with the values in force for its params. A definition has the place of its
/// whole stage, and a declaration that of its tensor.
[[nodiscard]] LinkedListing linkedFormula(const Workload& workload);

/// Also drops empty lines at the start, and those that follow another.
[[nodiscard]] LinkedListing withoutDirectives(const LinkedListing& listing);

/// `place` of `from` as one of `to`, where both come from one workload by steps. A loop that `to`
/// lacks becomes its whole stage.
[[nodiscard]] CodePlace translated(CodePlace place, const Program& from, const Program& to);

/// What a place stands for in the listings of one schedule. Steps add stages and merge others, so a
/// stage of the formula stands for all that do its work. Places out of range stand for nothing.
class CodeLinks {
public:
    enum class Match : std::uint8_t {
        None,
        Inside, ///< The line runs within that loop.
        Same,
    };
    struct Highlight {
        std::vector<Match> lines;
        std::vector<bool> accesses;

        /// The line, from 0, that begins the longest stretch of matches; -1 if there is none.
        [[nodiscard]] int bestLine() const;
    };

    CodeLinks() = default;
    CodeLinks(const Program& workload, Program scheduled);

    [[nodiscard]] const Program& program() const { return m_program; }
    /// The workload's stage that a step made `stage` from, or else `stage` itself.
    [[nodiscard]] int originOf(int stage) const;
    /// `place`, or if its stage has been merged into another, that one.
    [[nodiscard]] CodePlace computedAt(CodePlace place) const;
    /// The statement that runs most often in a call.
    [[nodiscard]] CodePlace busiestStatement() const;

    [[nodiscard]] Highlight inCode(const LinkedListing& code, CodePlace place) const;
    [[nodiscard]] Highlight inFormula(const LinkedListing& formula, CodePlace place) const;

private:
    [[nodiscard]] bool doesWorkOf(int stage, int wanted) const;
    [[nodiscard]] bool holdsDataOf(int tensor, int wanted) const;
    [[nodiscard]] Match matchOf(CodePlace code, CodePlace wanted) const;

    Program m_program;
    std::vector<int> m_origins;
    /// By stage of the workload: the stages that it was merged into, if it is not computed itself.
    std::vector<std::vector<int>> m_heirs;
};

/// For each instruction of `loop`, its line in `assembly`, counted from 0, or -1 if it has none.
/// Empty if the loop is not found.
[[nodiscard]] std::vector<int> linesOf(const HotLoop& loop, const LinkedListing& assembly);

} // namespace hone
