#pragma once
#include "gui/models/run_details.h"

#include <QAbstractListModel>

namespace hone::gui {

/// The runs of a database, newest first, each as a title and a line of details.
class RunListModel final : public QAbstractListModel {
    Q_OBJECT
public:
    enum Role : std::uint16_t { IdRole = Qt::UserRole, DetailsRole };

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

    /// Where `entries` only adds newer runs, it inserts them, so that the selection survives.
    void setEntries(std::vector<RunEntry> entries);
    /// Invalid if the run is not listed.
    [[nodiscard]] QModelIndex indexOf(RecordId run) const;

private:
    std::vector<RunEntry> m_entries;
};

} // namespace hone::gui
