#pragma once
#include "engine/library/picture/drawing.h"

#include <functional>

// The parts of a self-contained page. Any string becomes text; only these functions make markup.
namespace hone::page {

class Html {
public:
    Html() = default;
    Html(std::string_view text); // NOLINT(google-explicit-constructor)
    Html(const std::string& text)
        : Html(std::string_view(text)) {}                    // NOLINT(google-explicit-constructor)
    Html(const char* text) : Html(std::string_view(text)) {} // NOLINT(google-explicit-constructor)
    /// Expects markup that holds no text of a user's, or only that of another Html.
    [[nodiscard]] static Html trusted(std::string markup);

    [[nodiscard]] const std::string& markup() const { return m_markup; }
    [[nodiscard]] bool empty() const { return m_markup.empty(); }
    Html& operator+=(const Html& more);
    friend Html operator+(Html first, const Html& second) { return first += second; }

private:
    std::string m_markup;
};

/// `opening` is a name with any attributes: "p class=note". Nothing if there is no content.
[[nodiscard]] Html tag(const char* opening, const Html& content);
/// Nothing if there is no content.
[[nodiscard]] Html titled(const char* heading, const Html& title, const Html& content);
/// Closed until it is clicked.
[[nodiscard]] Html folded(const Html& summary, const Html& content);
/// A large figure, with what it is above it and a remark below.
[[nodiscard]] Html figureCard(const Html& label, const Html& value, const Html& remark);
/// A bar that is filled to `share`, from 0 to 1, and its label.
[[nodiscard]] Html bar(double share, const Html& label);

using Cells = std::vector<Html>;
/// The first row holds the headings. Nothing if there is no other.
[[nodiscard]] Html tableOf(const std::vector<Cells>& rows);

[[nodiscard]] Html svgOf(const picture::Drawing& drawing);
/// Drawn twice, for a desk and for a phone, so that text keeps its size on both.
[[nodiscard]] Html figureOf(const std::function<picture::Drawing(double width)>& draw);

/// How every page begins. It has no line end, which an editor or Git might change.
inline constexpr std::string_view pageOpening =
    "<!DOCTYPE html><html lang=en><meta charset=utf-8><meta name=generator content=Hone>";

struct Section {
    std::string title;
    Html content; ///< A section without any is left out.
};
[[nodiscard]] std::string documentOf(const std::string& title, const Html& header,
                                     const std::vector<Section>& sections);

} // namespace hone::page
