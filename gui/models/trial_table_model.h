#pragma once
#include "db/records.h"

#include <QAbstractTableModel>

namespace hone::gui {

/// The trials of one run, oldest first.
class TrialTableModel final : public QAbstractTableModel {
    Q_OBJECT
public:
    enum Column : std::uint8_t { Id, Time, Throughput, Retimed, Status, Decisions, ColumnCount };
    /// The raw number, so that 900 µs sorts before 1.2 ms. A missing time sorts as the slowest.
    static constexpr int sortRole = Qt::UserRole;

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                      int role) const override;

    /// Empties the table for a run of a workload with so many operations.
    void reset(double flops);
    /// Updates the known trials of `batch` and appends the newer ones, so that selection and
    /// scrolling survive. `winner` is the best trial; without one, the fastest is.
    void merge(const std::vector<TuningRecord>& batch, std::optional<RecordId> winner = {});

    [[nodiscard]] const std::vector<TuningRecord>& trials() const { return m_trials; }
    [[nodiscard]] double flops() const { return m_flops; }
    [[nodiscard]] int failedCount() const;
    /// -1 if there is no such trial.
    [[nodiscard]] int rowOf(RecordId trial) const;
    /// Each may be null, and lasts until the model changes.
    [[nodiscard]] const TuningRecord* find(RecordId trial) const;
    [[nodiscard]] const TuningRecord* best() const { return find(m_best); }

private:
    [[nodiscard]] QString textOf(const TuningRecord& trial, int column) const;
    [[nodiscard]] QVariant sortKeyOf(const TuningRecord& trial, int column) const;
    void setBest(RecordId trial);
    void announceChange(int row);

    std::vector<TuningRecord> m_trials;
    double m_flops = 0;
    RecordId m_best = 0;
};

} // namespace hone::gui
