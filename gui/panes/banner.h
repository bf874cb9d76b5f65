#pragma once
#include "gui/icons.h"
#include "gui/look.h"

#include <QFrame>

namespace hone::gui {

/// A plain-text message that stays until it is dismissed or replaced. It starts hidden.
class Banner final : public QFrame {
    Q_OBJECT
public:
    /// A `Standing` banner is part of a pane: it has no button, and lasts as long as its cause.
    /// An `Inline` one is the same on one slim line.
    enum class Kind : std::uint8_t { Dismissible, Standing, Inline };
    explicit Banner(Kind kind = Kind::Dismissible);
    void showError(const QString& message);
    void showNotice(const QString& message);
    /// An empty message hides it.
    void showWarning(const QString& message);
    /// Empty while hidden.
    [[nodiscard]] QString message() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void present(Glyph glyph, ColourRole colour, const QString& message);

    Glyph m_glyph = glyphs::warning;
    ColourRole m_colour = &Colours::bad;
    QLabel* m_message = plainLabel();
};

} // namespace hone::gui
