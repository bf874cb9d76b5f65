#pragma once
#include "gui/look.h"

#include <QLabel>

namespace hone::gui {

/// One line of plain text that ends in an ellipsis where it does not fit.
class ElidedLabel final : public QLabel {
public:
    explicit ElidedLabel(ColourRole colour = &Colours::text);

    [[nodiscard]] QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    ColourRole m_colour;
};

} // namespace hone::gui
