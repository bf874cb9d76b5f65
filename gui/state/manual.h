#pragma once
/// The manual that is compiled into the program: the Markdown pages of the repository.
#include <QStringList>

namespace hone::gui {

/// A place in the manual. As text it is a link from docs/, and then perhaps a term to show under
/// that heading: "schedules.md#transforms/split", "../README.md".
struct Topic {
    QString page; ///< Relative to the repository: "docs/schedules.md".
    QString anchor;
    QString term;

    /// `link`, as it stands on the page `from`.
    [[nodiscard]] static Topic of(const QString& link, const QString& from = "docs/workbench.md");
    bool operator==(const Topic&) const = default;
};

struct ManualPage {
    struct Section {
        int level = 1;
        QString title;
        QString anchor;
        QString text; ///< Without markup.
    };
    QString path;
    QString markdown;              ///< Without its comments.
    std::vector<Section> sections; ///< The first has the page's title.
};

/// The README, then the pages in the order of its table of contents.
[[nodiscard]] const std::vector<ManualPage>& manualPages();
/// Null if the manual lacks it, as it does Hone's sources.
[[nodiscard]] const ManualPage* manualPage(const QString& path);
/// The name under which Qt finds a page or a picture.
[[nodiscard]] QString manualResource(const QString& path);

struct ManualHit {
    Topic topic;
    QString title; ///< "Schedules › Knobs".
    QString excerpt;
};

/// The sections that hold all of `words`, in any case. Those with the words in their title come
/// first, and then those that use them most.
[[nodiscard]] std::vector<ManualHit> searchManual(const QStringList& words);

} // namespace hone::gui
