#pragma once
#include <QWidget>

#include <memory>

namespace hone::gui {

class Workbench;

/// The current run's result, its roofline and machine, and whether more tuning is likely to pay.
class SummaryTab final : public QWidget {
    Q_OBJECT
public:
    explicit SummaryTab(Workbench& workbench);
    ~SummaryTab() override;

private:
    class Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace hone::gui
