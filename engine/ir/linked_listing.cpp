#include "engine/ir/linked_listing.h"

#include "engine/support/arithmetic.h"

#include <algorithm>
#include <cctype>

namespace hone {

void LinkedListing::add(std::string_view more, CodePlace place, bool isDirective) {
    text += more;
    lines.insert(lines.end(), std::ranges::count(more, '\n'), {place, isDirective});
}

void LinkedListing::add(const LinkedListing& more) {
    for (Access access : more.accesses) {
        access.line += countOf(lines);
        accesses.push_back(access);
    }
    text += more.text;
    lines.insert(lines.end(), more.lines.begin(), more.lines.end());
}

void LinkedListing::findAccesses(const std::function<int(std::string_view)>& tensorNamed) {
    const auto isInName = [](unsigned char letter) {
        return std::isalnum(letter) || letter == '_' || letter >= 0x80;
    };
    accesses.clear();
    for (int number = 0; std::string_view line : wholeLinesOf(text)) {
        line = line.substr(0, line.find_first_of("#\n"));
        for (std::size_t open = line.find('['); open < line.size();
             open = line.find('[', open + 1)) {
            std::size_t begin = open;
            while (begin > 0 && isInName(line[begin - 1]))
                --begin;
            const std::size_t end = std::min(line.find(']', open), line.size() - 1) + 1;
            if (const int tensor = tensorNamed(line.substr(begin, open - begin)); tensor >= 0)
                accesses.push_back(
                    {number, static_cast<int>(begin), static_cast<int>(end), tensor});
        }
        ++number;
    }
}

std::vector<std::string_view> wholeLinesOf(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

} // namespace hone
