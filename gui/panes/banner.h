#pragma once
#include <QFrame>

class QLabel;

namespace hone::gui {

/// A plain-text message that stays until it is dismissed or replaced. It starts hidden.
class Banner final : public QFrame {
    Q_OBJECT
public:
    Banner();
    void showError(const QString& message);
    void showNotice(const QString& message);
    /// Empty while hidden.
    [[nodiscard]] QString message() const;

private:
    void present(const QString& symbol, const QColor& colour, const QString& message);

    QLabel* m_symbol;
    QLabel* m_message;
};

} // namespace hone::gui
