#pragma once
#include <QWidget>

#include <memory>

namespace hone::gui {

class Workbench;

/// The current trial's listings, and a fork of it that is edited by knob or by hand and then timed.
class CodeTab final : public QWidget {
    Q_OBJECT
public:
    explicit CodeTab(Workbench& workbench);
    ~CodeTab() override;

    /// Asks what to do with edits that were neither timed nor saved. False if the user keeps
    /// editing, so call it before the window closes.
    [[nodiscard]] bool releaseEdits();

private:
    void resizeEvent(QResizeEvent* event) override;

    class Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace hone::gui
