#pragma once
#include <QWidget>

#include <memory>

namespace hone::gui {

class Workbench;

/// The current run trial by trial, with its best so far, its yardsticks and overlaid runs.
class ProgressTab final : public QWidget {
    Q_OBJECT
public:
    explicit ProgressTab(Workbench& workbench);
    ~ProgressTab() override;

private:
    class Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace hone::gui
