#pragma once
#include "engine/library/profile/profile.h"

#include <QFrame>

class QBoxLayout;

namespace hone::gui {

class Workbench;

/// A card with a profile's findings. Each has a button that runs its remedy, and the outcome.
class FindingList final : public QFrame {
    Q_OBJECT
public:
    explicit FindingList(Workbench& workbench);

    /// An `obstacle` says why no remedy can be run.
    void setProfile(const std::shared_ptr<const Profile>& profile, const QString& obstacle);
    /// Tints the findings about this line of the nest.
    void mark(int line);

signals:
    /// The user has clicked a finding about this line, or moved the focus to it.
    void picked(int line);

private:
    class Row;

    Workbench& m_workbench;
    QBoxLayout* m_layout;
    QString m_obstacle;
    QWidget* m_content = nullptr;
    std::vector<Row*> m_rows;
};

} // namespace hone::gui
