#include "engine/library/page/html.h"

#include "engine/support/text_file.h"
#include "engine/support/version.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace hone::page {
namespace {

/// The colours are those of the window. `--i0` and so on follow `picture::Ink`.
constexpr const char* pageStyle = R"(
:root{color-scheme:light dark;--page:#f3f4f6;--i0:#1c2128;--i1:#5d6673;--i2:#d3d8df;--i3:#fff;
--i4:#1769c4;--i5:#0b8a8f;--i6:#8246d6;--i7:#c23b80;--i8:#5d8218;--i9:#8c5a35;--i10:#c26200;
--i11:#c92f35}
@media screen and (prefers-color-scheme:dark){:root{--page:#22262c;--i0:#e3e7ec;--i1:#9aa4b1;
--i2:#3a414b;--i3:#191c21;--i4:#5aa7f5;--i5:#45c7cc;--i6:#bb93f7;--i7:#f284b9;--i8:#a6cf5b;
--i9:#d1a27c;--i10:#f5a341;--i11:#f57a7a}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:1000px;padding:24px 16px;background:var(--page);color:var(--i0);
font:15px/1.5 system-ui,sans-serif;overflow-wrap:break-word}
h1{margin:0;font-size:26px;line-height:1.25}h2{margin:0 0 10px;font-size:19px}
h3{margin:22px 0 6px;font-size:15px}h2+h3{margin-top:0}p{margin:6px 0}
.note,small,th,footer{color:var(--i1)}footer{margin-top:20px;font-size:13px}
nav{display:flex;flex-wrap:wrap;gap:2px 16px;margin-top:14px}a{color:var(--i4);text-decoration:none}
section,.card{background:var(--i3);border:1px solid var(--i2);border-radius:8px}
section{margin-top:16px;padding:18px 22px}
.cards{display:grid;grid-template-columns:repeat(auto-fit,minmax(160px,1fr));gap:12px;margin:16px 0}
.card{padding:12px 16px}.card>*{display:block}.card b{font-size:23px;line-height:1.35}
.finding{margin:10px 0;padding-left:12px;border-left:3px solid var(--i10)}
pre,code{font:13px/1.45 ui-monospace,monospace}
pre{margin:8px 0;padding:10px 12px;background:var(--page);border-radius:6px;overflow-x:auto}
.table{overflow-x:auto}table{width:100%;border-collapse:collapse;font-size:14px;
font-variant-numeric:tabular-nums}
th,td{padding:4px 14px 4px 0;text-align:left;vertical-align:top;border-bottom:1px solid var(--i2)}
th{font-weight:400;white-space:nowrap}tr:last-child td{border:0}td code{white-space:pre}
td:not(:last-child){white-space:nowrap}td .wraps{display:block;min-width:14em;white-space:normal}
.bar{display:inline-block;width:90px;height:8px;margin-right:8px;border-radius:4px;
background:var(--i2);overflow:hidden}.bar i{display:block;height:100%;background:var(--i4)}
.barred{white-space:nowrap}details{margin:8px 0}summary{cursor:pointer}
details[open]>summary{margin-bottom:8px}
svg{display:block;max-width:100%;height:auto;font-size:12px}svg text{white-space:pre}
.narrow{display:none}
@media screen and (max-width:680px){.wide{display:none}.narrow{display:block}.narrow svg{width:100%}
table{font-size:13px}th,td{padding-right:8px;white-space:normal!important}td .wraps{min-width:7em}
body{padding:16px 8px}
section{padding:14px 10px}h1{font-size:21px}.bar{width:44px}}
@media print{body{background:none;padding:0}nav{display:none}section{border:0;padding:0}
pre{white-space:pre-wrap}svg,tr,.card,.finding{break-inside:avoid}h2,h3{break-after:avoid}
details::details-content{content-visibility:visible}*{print-color-adjust:exact}}
)";

std::string svgOf(const picture::Shape& shape) {
    const auto& [x, y, width, height] = shape.rect;
    const std::string ink = fmt::format("var(--i{})", static_cast<int>(shape.ink));
    const std::string tip = tag("title", shape.tip).markup();
    if (!shape.text.empty()) {
        constexpr std::array anchors{"start", "middle", "end"};
        const int align = static_cast<int>(shape.align);
        return fmt::format(
            R"(<text x="{:.1f}" y="{:.1f}" fill="{}" text-anchor="{}"{}>{}{}</text>)",
            x + width * align / 2, y + height / 2 + 4, ink, anchors.at(align),
            shape.bold ? R"( font-weight="600")" : "", tip, Html(shape.text).markup());
    }
    std::string paint = shape.points.empty()
                            ? fmt::format(R"(fill="{}" fill-opacity="{:.2g}")", ink, shape.fill)
                            : R"(fill="none")";
    if (shape.stroke > 0)
        paint += fmt::format(R"( stroke="{}" stroke-width="{}" stroke-opacity="{}"{})", ink,
                             shape.stroke, shape.opacity,
                             shape.dashed ? R"( stroke-dasharray="4 5")" : "");
    if (shape.points.empty())
        return fmt::format(
            R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="{:.2g}" {}>{}</rect>)",
            x, y, width, height, shape.radius, paint, tip);
    std::string points;
    for (const picture::Point& point : shape.points)
        points += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
    return fmt::format(R"(<polyline points="{}" {}/>)", points, paint);
}

} // namespace

Html::Html(std::string_view text) {
    for (const char letter : normalisedText(text)) {
        if (std::string_view("&<>\"'").find(letter) != std::string_view::npos)
            m_markup += fmt::format("&#{};", static_cast<int>(letter));
        else if (static_cast<unsigned char>(letter) < ' ' && letter != '\n' && letter != '\t')
            m_markup += "\uFFFD";
        else
            m_markup += letter;
    }
}

Html Html::trusted(std::string markup) {
    Html html;
    html.m_markup = std::move(markup);
    return html;
}

Html& Html::operator+=(const Html& more) {
    m_markup += more.m_markup;
    return *this;
}

Html tag(const char* opening, const Html& content) {
    const std::string_view whole = opening;
    return content.empty() ? content
                           : Html::trusted(fmt::format("<{}>{}</{}>", whole, content.markup(),
                                                       whole.substr(0, whole.find(' '))));
}

Html titled(const char* heading, const Html& title, const Html& content) {
    return content.empty() ? content : tag(heading, title) + content + "\n";
}

Html folded(const Html& summary, const Html& content) {
    return tag("details", titled("summary", summary, content));
}

Html figureCard(const Html& label, const Html& value, const Html& remark) {
    return tag("div class=card", tag("small", label) + tag("b", value) + tag("small", remark));
}

Html bar(double share, const Html& label) {
    return tag("span class=barred",
               Html::trusted(fmt::format(R"(<span class=bar><i style="width:{:.1f}%"></i></span>)",
                                         100 * std::clamp(share, 0.0, 1.0))) +
                   label);
}

Html tableOf(const std::vector<Cells>& rows) {
    std::string markup;
    for (const Cells& row : rows) {
        const char* kind = markup.empty() ? "th" : "td";
        markup += "\n<tr>";
        for (const Html& cell : row)
            markup += fmt::format("<{0}>{1}</{0}>", kind, cell.markup());
        markup += "</tr>";
    }
    return rows.size() > 1 ? tag("div class=table", tag("table", Html::trusted(markup))) : Html();
}

Html svgOf(const picture::Drawing& drawing) {
    std::string markup = fmt::format(
        R"(<svg viewBox="0 0 {0:.0f} {1:.0f}" width="{0:.0f}" role="img" aria-label="{2}">)",
        drawing.width, drawing.height, Html(drawing.description).markup());
    for (const picture::Shape& shape : drawing.shapes)
        markup += svgOf(shape);
    return Html::trusted(markup + "</svg>\n");
}

Html figureOf(const std::function<picture::Drawing(double)>& draw) {
    return tag("div class=wide", svgOf(draw(920))) + tag("div class=narrow", svgOf(draw(360)));
}

std::string documentOf(const std::string& title, const Html& header,
                       const std::vector<Section>& sections) {
    std::string links;
    std::string body;
    for (int number = 0; const auto& [heading, content] : sections) {
        if (content.empty())
            continue;
        links += fmt::format("<a href=#s{}>{}</a>", ++number, Html(heading).markup());
        body += fmt::format("<section id=s{}>{}</section>\n", number,
                            titled("h2", heading, content).markup());
    }
    return fmt::format(
        R"({}<meta name=viewport content="width=device-width,initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none';style-src 'unsafe-inline'">
<title>{}</title><style>{}</style>
<body><header><h1>{}</h1>{}<nav>{}</nav></header>
<main>{}</main><footer>Written by Hone {}.</footer></body></html>
)",
        pageOpening, Html(title).markup(), pageStyle, Html(title).markup(), header.markup(), links,
        body, honeVersion());
}

} // namespace hone::page
