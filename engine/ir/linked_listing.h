#pragma once
#include "engine/ir/code_place.h"

#include <functional>
#include <string>
#include <vector>

namespace hone {

/// Code as text, with the part of the schedule that each line comes from.
struct LinkedListing {
    struct Line {
        CodePlace place;
        bool isDirective = false; ///< It is there for a tool, and tells a reader nothing.
    };
    /// An element of a tensor, such as `A[i, k]`, in a line that may name several.
    struct Access {
        int line = 0;
        int begin = 0; ///< In bytes from the start of the line.
        int end = 0;
        int tensor = 0;
    };

    std::string text;
    std::vector<Line> lines;      ///< One for each line break of `text`.
    std::vector<Access> accesses; ///< In the order of the text.

    /// Adds whole lines, each with its line break.
    void add(std::string_view more, CodePlace place = {}, bool isDirective = false);
    void add(const LinkedListing& more);
    /// Finds the `accesses`: each `name[...]` for whose name `tensorNamed` does not give -1.
    void findAccesses(const std::function<int(std::string_view)>& tensorNamed);
};

/// The lines of `text`, each with its line break if it has one.
[[nodiscard]] std::vector<std::string_view> wholeLinesOf(std::string_view text);

} // namespace hone
