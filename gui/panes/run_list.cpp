#include "gui/panes/run_list.h"

#include "gui/look.h"
#include "gui/models/library.h"

#include <QPainter>
#include <QStyledItemDelegate>

namespace hone::gui {
namespace {

/// The title over its details.
class RunDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                                 const QModelIndex&) const override {
        return {0, 2 * option.fontMetrics.lineSpacing() + 2 * padding + 2};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        option.widget->style()->drawPrimitive(QStyle::PE_PanelItemViewItem, &option, painter,
                                              option.widget);
        const bool selected = option.state.testFlag(QStyle::State_Selected);
        const QColor ink =
            option.palette.color(selected ? QPalette::HighlightedText : QPalette::Text);
        const QRect area = option.rect.adjusted(padding + 2, padding, -padding, -padding);
        const auto draw = [&](int role, const QColor& colour, Qt::Alignment alignment) {
            painter->setPen(colour);
            painter->drawText(area, alignment,
                              option.fontMetrics.elidedText(index.data(role).toString(),
                                                            Qt::ElideRight, area.width()));
        };
        painter->save();
        draw(Qt::DisplayRole, ink, Qt::AlignTop);
        draw(RunListModel::DetailsRole, selected ? ink : mutedColour(), Qt::AlignBottom);
        painter->restore();
    }

private:
    static constexpr int padding = 6;
};

} // namespace

RunList::RunList(Library& library) {
    setAccessibleName("Runs");
    setModel(&library.runs());
    setItemDelegate(new RunDelegate(this));
    setUniformItemSizes(true);
    setFrameShape(NoFrame);
    connect(selectionModel(), &QItemSelectionModel::currentChanged, this,
            [&library](const QModelIndex& current) {
                if (current.isValid())
                    library.showRun(current.data(RunListModel::IdRole).toLongLong());
            });
    connect(&library, &Library::runChanged, this, [this, &library] {
        if (const auto& details = library.currentRun())
            setCurrentIndex(library.runs().indexOf(details->run.id));
    });
}

void RunList::paintEvent(QPaintEvent* event) {
    QListView::paintEvent(event);
    if (model()->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(mutedColour());
    painter.drawText(viewport()->rect(), Qt::AlignCenter, "Every run is kept here.");
}

} // namespace hone::gui
