#pragma once
/// What a Plot draws, as plain values. Models make figures on any thread, and tests read them.
#include <QString>

#include <optional>
#include <vector>

namespace hone::gui {

/// A colour by its meaning; the theme gives the value.
enum class Ink : std::uint8_t {
    Accent,
    Best,
    Good,
    Failure,
    Text,
    Muted,
    Faint,
    Speed,   ///< From slow to fast, by each mark's `shade`. Faster dots are also larger.
    OnSpeed, ///< Text that is legible on Speed at the same `shade`.
    Run,     ///< One of several runs, told apart by the series' `variant`.
};

enum class Shape : std::uint8_t { Disc, Cross, Diamond, Triangle, Square, Ring, OpenDiamond };
enum class Dash : std::uint8_t { Solid, Dashed, Dotted, DashDot };

/// One dot, vertex, box, segment or label, in the units of the axes.
struct Mark {
    double x = 0;
    double y = 0;
    double toX = 0; ///< The other corner of a box, or end of a segment.
    double toY = 0;
    qint64 id = 0;          ///< What a click picks, usually a trial; 0 for nothing.
    float shade = 0;        ///< From 0 to 1, for Ink::Speed.
    QString text{};         ///< A label's text; for other marks a tool tip, before what `id` adds.
    bool disturbed = false; ///< Its time was taken on a busy machine. See `setDisturbedApart`.
};

struct Series {
    enum class Kind : std::uint8_t {
        Dots,     ///< Any number: dots that share their pixels are drawn once.
        Line,     ///< Through the marks. A new line begins wherever `id` changes.
        Steps,    ///< Level from each mark until the next.
        Boxes,    ///< Filled: bars, bands and cells.
        Segments, ///< Whiskers, connectors and medians.
        Labels,   ///< Text beside (x, y), as `alignment` says.
        Levels,   ///< A line across the plot at each y, with its text. Off the scale, only the
                  ///< text shows, at the edge.
    };
    Kind kind = Kind::Dots;
    QString name{}; ///< In the legend, unless it is empty or there are no marks.
    Ink ink = Ink::Accent;
    int variant = 0;
    Shape shape = Shape::Disc;
    Dash dash = Dash::Solid;
    double size = 0; ///< A dot's diameter or a line's width, in pixels; 0 for the usual.
    float opacity = 1;
    /// Where a label lies from its point: Qt::AlignRight is to its right, Qt::AlignTop above it.
    Qt::Alignment alignment = Qt::AlignCenter;
    bool backed = false; ///< Labels get a background, to be legible over lines.
    std::vector<Mark> marks{};
};

struct PlotRange {
    double low = 0;
    double high = 0;
    bool operator==(const PlotRange&) const = default;
};

struct PlotAxis {
    enum class Format : std::uint8_t {
        Number,
        Whole,
        Trials,     ///< `trials[i]` stands at i + 1, and ticks give its number: "#212".
        Seconds,    ///< Values are seconds, and ticks carry a unit: "250 µs".
        Categories, ///< `categories[i]` stands at i.
        None,
    };
    QString title{};
    Format format = Format::Number;
    std::vector<QString> categories{};
    std::vector<double> places{}; ///< Where the categories stand instead, if not empty.
    std::vector<qint64> trials{};
    bool logarithmic = false;
    bool reversed = false;
    bool fromZero = false;
    bool zoomable = true;             ///< Categories never are.
    std::optional<PlotRange> range{}; ///< Without one, the axis fits the marks or categories.
    /// If positive, the axis shows no more than fits at this scale, and scrolls to the rest.
    double leastPixelsPerUnit = 0;
};

struct Figure {
    QString title{};
    QString caption{}; ///< Beside the title: a sample count, a correlation.
    PlotAxis x{};
    PlotAxis y{};
    PlotAxis right{.format = PlotAxis::Format::None}; ///< More categories, on the scale of `y`.
    std::vector<Series> series{}; ///< Later ones are drawn on top, and picked first.
    QString placeholder{}; ///< If not empty, shown instead of the plot, to say why and what to do.
};

/// Moves the disturbed marks of each series into one of their own, which is hollow or dashed.
void setDisturbedApart(Figure& figure);

/// The axis's own range, or else one that holds all its marks with a margin.
[[nodiscard]] PlotRange fittedRange(const Figure& figure, Qt::Orientation orientation);

/// The id that follows `id` among the figure's marks, or precedes it if `step` is negative.
/// 0 if there is none.
[[nodiscard]] qint64 neighbouringId(const Figure& figure, qint64 id, int step);

} // namespace hone::gui
