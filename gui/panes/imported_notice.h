#pragma once
#include <QWidget>

class QAction;
class QLabel;

namespace hone {
struct Retuning;
}

namespace hone::gui {

class Workbench;

/// Stands over a run that came from TVM, to say what cannot be done with it and to offer a run of
/// Hone's own instead. It makes the action `retune` work.
class ImportedNotice final : public QWidget {
    Q_OBJECT
public:
    ImportedNotice(Workbench& workbench, QAction* retune);

signals:
    /// For the user to confirm.
    void proposed(const hone::Retuning& retuning);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void followRun();
    void propose();

    Workbench& m_workbench;
    QAction* m_retune;
    QLabel* m_text;
};

} // namespace hone::gui
