#pragma once
#include "engine/library/page/html.h"

namespace hone {
struct NestProfile;
}

namespace hone::page {

struct Chart {
    struct Scale {
        std::string title;
        bool isLogarithmic = false; ///< Otherwise it begins at 0.
        bool isWhole = false;
    };
    struct Dot {
        double x = 0;
        double y = 0;
        std::string tip;
        double radius = 3;
        std::string label; ///< Written beside it, unless another is in the way.
    };
    struct Series {
        std::string name; ///< For the legend, if any.
        picture::Ink ink = picture::Ink::Blue;
        bool isJoined = false;
        bool isDashed = false;
        std::vector<Dot> dots; ///< Those of radius 0 only lead the line.
    };
    Scale x;
    Scale y;
    std::vector<Series> series;
};

/// Nothing without a dot. Dots that the scales cannot hold are left out.
[[nodiscard]] Html chartOf(Chart chart);

/// For curves that only need to differ.
[[nodiscard]] picture::Ink inkOfCurve(int curve);

[[nodiscard]] Html icicleOf(const std::vector<NestProfile>& nest);

} // namespace hone::page
