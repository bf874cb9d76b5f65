#include "engine/library/picture/drawing.h"

#include "engine/support/arithmetic.h"
#include "engine/support/strings.h"

#include <ranges>

namespace hone::picture {
namespace {

/// The bytes of as many characters of `text` as fit in `letters`.
std::size_t bytesWithin(std::string_view text, double letters) {
    std::size_t end = 0;
    for (; end < text.size(); ++end) {
        if (startsCharacter(text[end]) && --letters < -0.01)
            break;
    }
    return end;
}

} // namespace

double Lettering::widthOf(std::string_view text) const {
    return letterWidth * static_cast<double>(std::ranges::count_if(text, startsCharacter));
}

std::string Lettering::elided(std::string_view text, double width) const {
    if (bytesWithin(text, width / letterWidth) == text.size())
        return std::string(text);
    return std::string(text.substr(0, bytesWithin(text, width / letterWidth - 1))) + "…";
}

std::vector<std::string> Lettering::wrapped(std::string_view text, double width,
                                            int mostLines) const {
    std::vector<std::string> lines;
    while (countOf(lines) + 1 < mostLines && widthOf(text) > width) {
        const std::size_t blank = text.rfind(' ', bytesWithin(text, width / letterWidth));
        if (blank == std::string_view::npos)
            break;
        lines.emplace_back(text.substr(0, blank));
        text.remove_prefix(blank + 1);
    }
    lines.push_back(elided(text, width));
    return lines;
}

const Shape* Drawing::shapeAt(Point point) const {
    constexpr double small = 6;
    for (const Shape& shape : shapes | std::views::reverse) {
        const bool isSmall = std::min(shape.rect.width, shape.rect.height) < small;
        if (!shape.tip.empty() && shape.rect.holds(point, isSmall ? 2 : 0))
            return &shape;
    }
    return nullptr;
}

} // namespace hone::picture
