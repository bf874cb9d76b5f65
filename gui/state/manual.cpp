#include "gui/state/manual.h"

#include "engine/support/lists.h"

#include <QDirIterator>
#include <QRegularExpression>
#include <QUrl>

#include <algorithm>

namespace hone::gui {
namespace {

/// As code forges make them, so that a link works there and here.
QString anchorOfHeading(const QString& title) {
    static const QRegularExpression dropped(R"([^\w\- ])");
    return title.toLower().remove(dropped).replace(' ', '-');
}

ManualPage readManualPage(const QString& path) {
    static const QRegularExpression comment(R"((?m)^<!--.*-->\n)");
    static const QRegularExpression heading("^(#+) ");
    static const QRegularExpression markup(
        R"(\]\([^)]*\)|!?\[(?=[^\]]*\]\()|^```.*|^[-|: ]+$|`|\B\*+\b|\b\*+\B)");
    QFile file(manualResource(path));
    file.open(QIODevice::ReadOnly | QIODevice::Text);
    ManualPage page{path, QString::fromUtf8(file.readAll()).remove(comment)};
    bool fenced = false;
    for (QString line : page.markdown.split('\n')) {
        fenced = fenced != line.trimmed().startsWith("```");
        const auto level = static_cast<int>(fenced ? 0 : heading.match(line).capturedLength(1));
        line = line.remove(markup).remove('|').mid(level).simplified();
        if (level > 0)
            page.sections.push_back({level, line, anchorOfHeading(line)});
        else if (!page.sections.empty() && !line.isEmpty())
            page.sections.back().text += line + ' ';
    }
    return page;
}

std::vector<ManualPage> readManual() {
    std::vector<ManualPage> pages;
    const QDir root(manualResource({}));
    for (QDirIterator files(root.path(), {"*.md"}, QDir::Files, QDirIterator::Subdirectories);
         files.hasNext();)
        pages.push_back(readManualPage(root.relativeFilePath(files.next())));
    const QString readme = readManualPage("README.md").markdown;
    std::ranges::sort(pages, {}, [&](const ManualPage& page) {
        // A page that the README does not list comes last.
        const auto listed = static_cast<std::size_t>(readme.lastIndexOf("(" + page.path + ")"));
        return std::tuple(page.path != "README.md", listed, page.path);
    });
    return pages;
}

} // namespace

Topic Topic::of(const QString& link, const QString& from) {
    const QUrl url = QUrl("manual:/" + from).resolved(link);
    return {url.path().mid(1), url.fragment().section('/', 0, 0), url.fragment().section('/', 1)};
}

const std::vector<ManualPage>& manualPages() {
    static const std::vector<ManualPage> pages = readManual();
    return pages;
}

const ManualPage* manualPage(const QString& path) {
    const auto page = std::ranges::find(manualPages(), path, &ManualPage::path);
    return page == manualPages().end() ? nullptr : &*page;
}

QString manualResource(const QString& path) {
    return ":/manual/" + path;
}

std::vector<ManualHit> searchManual(const QStringList& words) {
    std::vector<std::pair<qsizetype, ManualHit>> hits;
    for (const ManualPage& page : manualPages()) {
        for (const auto& [level, title, anchor, text] : page.sections) {
            const auto counts =
                listOf(words, [&, &title = title, &text = text](const QString& word) {
                    return 100 * title.count(word, Qt::CaseInsensitive) +
                           text.count(word, Qt::CaseInsensitive);
                });
            if (counts.empty() || std::ranges::min(counts) == 0)
                continue;
            const qsizetype at = text.indexOf(words.front(), 0, Qt::CaseInsensitive);
            const qsizetype from = at > 16 ? text.lastIndexOf(' ', at - 8) + 1 : 0;
            hits.push_back({sumOver<qsizetype>(counts, std::identity()),
                            {{page.path, anchor},
                             level == 1 ? title : page.sections.front().title + " › " + title,
                             (from > 0 ? "…" : "") + text.mid(from, 120)}});
        }
    }
    std::ranges::stable_sort(hits, std::greater(), [](const auto& hit) { return hit.first; });
    return listOf(hits, [](const auto& hit) { return hit.second; });
}

} // namespace hone::gui
