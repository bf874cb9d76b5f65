#pragma once
#include <QWidget>

#include <memory>

namespace hone::gui {

class Workbench;

/// The network that the current run is a task of: its tasks, its estimated total, and what no task
/// covers. Choosing a row makes that task's run the current one.
class NetworkTab final : public QWidget {
    Q_OBJECT
public:
    explicit NetworkTab(Workbench& workbench);
    ~NetworkTab() override;

private:
    class Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace hone::gui
