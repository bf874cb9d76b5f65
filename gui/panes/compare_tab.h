#pragma once
#include <QWidget>

#include <memory>

namespace hone::gui {

class Workbench;

/// Why the current trial is faster or slower than the baseline: times, decisions, code and the
/// measured share of each decision.
class CompareTab final : public QWidget {
    Q_OBJECT
public:
    explicit CompareTab(Workbench& workbench);
    ~CompareTab() override;

private:
    class Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace hone::gui
