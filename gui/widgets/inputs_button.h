#pragma once
#include <QMap>
#include <QPushButton>

namespace hone::gui {

/// Chooses a .npy file for any of a workload's inputs, from a menu of their names.
class InputsButton final : public QPushButton {
    Q_OBJECT
public:
    InputsButton();

    /// Files for other names are remembered, but do not count.
    void setNames(const QStringList& names);
    void choose(const QString& name, const QString& path);
    /// As `--input` takes them.
    [[nodiscard]] std::vector<std::string> assignments() const;

signals:
    void changed();

private:
    void fillMenu();
    void showChoice();

    QStringList m_names;
    QMap<QString, QString> m_paths;
};

} // namespace hone::gui
