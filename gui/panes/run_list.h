#pragma once
#include <QListView>

namespace hone::gui {

class Library;

/// The library's runs; choosing one makes it current.
class RunList final : public QListView {
    Q_OBJECT
public:
    explicit RunList(Library& library);

protected:
    void paintEvent(QPaintEvent* event) override;
};

} // namespace hone::gui
