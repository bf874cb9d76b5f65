#pragma once
#include <QWidget>

class QLabel;

namespace hone::gui {

struct Assessment;

/// A verdict in bold, above its evidence.
class VerdictView final : public QWidget {
    Q_OBJECT
public:
    /// Its labels are called `name` and `name` + "Detail".
    explicit VerdictView(const QString& name);
    void present(const Assessment& assessment);

private:
    QLabel* m_headline;
    QLabel* m_detail;
};

} // namespace hone::gui
