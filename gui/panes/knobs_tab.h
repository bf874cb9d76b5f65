#pragma once
#include <QWidget>

#include <memory>

namespace hone::gui {

class Workbench;

/// What the search decided, which decisions matter, and the controls that steer it.
class KnobsTab final : public QWidget {
    Q_OBJECT
public:
    explicit KnobsTab(Workbench& workbench);
    ~KnobsTab() override;

private:
    class Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace hone::gui
