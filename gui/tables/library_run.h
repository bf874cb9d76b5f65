#pragma once
#include "gui/state/run_details.h"

#include <QStandardItem>

namespace hone::gui {

/// A run in a LibraryModel. There may be thousands, so its texts are made when they are first read.
class LibraryRun final : public QStandardItem {
public:
    struct Facts {
        RunRecord run;
        std::int64_t trials = 0;
        std::optional<double> bestSeconds;
        std::optional<FinalResult> result;
        QString purpose; ///< "Edit of #295". Empty for a search.
        QString state;
        int marks = 0;

        // Of its workload and target.
        double flops = 0;
        std::optional<RecordId> taskBest;
        std::optional<double> taskSeconds;
        QString words;   ///< Those that find it.
        QString machine; ///< Empty if an item above names it.
        bool operator==(const Facts&) const = default;
    };

    void show(Facts facts);
    [[nodiscard]] QVariant data(int role) const override;

private:
    void describe() const;

    Facts m_facts;
    mutable QMap<int, QString> m_texts; ///< By role; empty until one is read.
};

} // namespace hone::gui
