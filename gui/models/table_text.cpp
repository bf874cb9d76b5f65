#include "gui/models/table_text.h"

#include "db/csv.h"
#include "gui/models/text.h"

namespace hone::gui {

QString csvOf(const QAbstractItemModel& model, const std::vector<int>& rows) {
    std::vector<std::string> cells(model.columnCount());
    const auto lineOf = [&](const auto& dataAt) {
        for (int column = 0; column < model.columnCount(); ++column) {
            const QVariant raw = dataAt(column, rawRole);
            cells[column] =
                (raw.isValid() ? raw : dataAt(column, Qt::DisplayRole)).toString().toStdString();
        }
        return csvLine(cells);
    };
    std::string text = lineOf(
        [&](int column, int role) { return model.headerData(column, Qt::Horizontal, role); });
    for (const int row : rows)
        text += lineOf([&](int column, int role) { return model.index(row, column).data(role); });
    return qt(text);
}

} // namespace hone::gui
