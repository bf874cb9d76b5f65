#pragma once
/// Pages of cards, and what the cards of several pages hold.
#include "gui/figures/facts.h"
#include "gui/widgets/layouts.h"

#include <QScrollArea>

class QGridLayout;
class QLabel;

namespace hone::gui {

class Plot;

[[nodiscard]] QColor colourOf(const Tint& tint);

/// A card with `layout` inside the usual margins.
[[nodiscard]] QFrame* cardOf(QLayout* layout);
/// A card that a plot, or anything else with margins of its own, fills.
[[nodiscard]] QFrame* cardAround(QWidget* content);

/// Gives `card` this share of its column's spare height. Cards of text need none.
QWidget* withStretch(QWidget* card, int stretch);
/// Shows or hides the card whose direct child is `content`.
void showCardOf(const QWidget* content, bool shown);
/// Draws `figure` on a card that is tall enough for it, or hides the card.
void showOnCard(Plot& plot, std::optional<Figure> figure);

/// A heading over columns of cards, which scroll as one. A hidden card leaves no hole, and cards
/// that can use spare height share it.
class CardPage final : public QScrollArea {
    Q_OBJECT
public:
    struct Column {
        int width = 1; ///< In proportion to the others'.
        QWidgetList cards;
    };
    using Arrangement = std::vector<Column>;

    /// Each arrangement holds all cards; the page uses the last whose columns fit. The fewest
    /// columns come first.
    CardPage(const QString& name, QWidget* heading, std::vector<Arrangement> arrangements);

private:
    void resizeEvent(QResizeEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void arrange(const Arrangement& arrangement);

    std::vector<Arrangement> m_arrangements;
    const Arrangement* m_current = nullptr;
    QBoxLayout* m_columns = hbox({}, {.spacing = 8});
};

/// Facts side by side with bold values, or as a list with each meaning before its value.
class FactPanel final : public QWidget {
    Q_OBJECT
public:
    explicit FactPanel(Qt::Orientation orientation);
    void setFacts(std::vector<Fact> facts);

private:
    void addLabels();

    Qt::Orientation m_orientation;
    QGridLayout* m_grid;
    std::vector<std::pair<QLabel*, QLabel*>> m_labels; ///< Unused ones are hidden.
};

/// A stacked bar over its legend. It hides while it has no portions.
class PortionBar final : public QWidget {
    Q_OBJECT
public:
    explicit PortionBar(const QString& name);
    void setPortions(std::vector<Portion> portions);
    [[nodiscard]] const std::vector<Portion>& portions() const { return m_portions; }
    [[nodiscard]] int heightForWidth(int width) const override;

private:
    /// Where each portion's entry in the legend lies.
    [[nodiscard]] std::vector<QRect> legendAt(int width) const;
    void paintEvent(QPaintEvent* event) override;

    std::vector<Portion> m_portions;
};

} // namespace hone::gui
