#include "gui/widgets/context_help.h"

#include "gui/text.h"
#include "gui/theme.h"

#include <QAbstractItemView>
#include <QHelpEvent>
#include <QPlainTextEdit>
#include <QTabBar>
#include <QTabWidget>
#include <QToolTip>

namespace hone::gui {
namespace {

constexpr const char* topicProperty = "helpTopic";

/// A child of the widget that it explains.
class Explainer final : public QObject {
public:
    /// Of a point of `surface` or, without one, of the keyboard's cursor.
    using RemarkAt = std::function<Remark(std::optional<QPoint>)>;

    Explainer(QWidget* widget, QWidget* surface, RemarkAt remarkAt)
        : QObject(widget), m_remarkAt(std::move(remarkAt)) {
        surface->installEventFilter(this);
    }

    [[nodiscard]] QString topic() const { return qt(m_remarkAt({}).topic); }

private:
    bool eventFilter(QObject* surface, QEvent* event) override {
        if (event->type() != QEvent::ToolTip)
            return false;
        const auto* help = static_cast<QHelpEvent*>(event);
        const QString tip = toolTipOf(m_remarkAt(help->pos()));
        if (!tip.isEmpty())
            QToolTip::showText(help->globalPos(), tip, static_cast<QWidget*>(surface),
                               {help->pos() - QPoint(20, 8), QSize(41, 17)});
        return !tip.isEmpty();
    }

    RemarkAt m_remarkAt;
};

} // namespace

QWidget* withTopic(QWidget* widget, const QString& topic) {
    widget->setProperty(topicProperty, topic);
    return widget;
}

QString topicAt(const QWidget* widget) {
    if (const auto* tabs = qobject_cast<const QTabBar*>(widget)
                               ? qobject_cast<const QTabWidget*>(widget->parent())
                               : nullptr)
        widget = tabs->currentWidget();
    for (; widget; widget = widget->parentWidget()) {
        for (const QObject* child : widget->children()) {
            const auto* explainer = dynamic_cast<const Explainer*>(child);
            if (const QString topic = explainer ? explainer->topic() : ""; !topic.isEmpty())
                return topic;
        }
        if (const QVariant topic = widget->property(topicProperty); topic.isValid())
            return topic.toString();
    }
    return "workbench.md";
}

void explainCells(QAbstractItemView* view, std::function<Remark(const QModelIndex&)> remarkOn) {
    new Explainer(view, view->viewport(),
                  [view, remarkOn = std::move(remarkOn)](std::optional<QPoint> point) {
                      const QModelIndex cell = point ? view->indexAt(*point) : view->currentIndex();
                      return cell.isValid() ? remarkOn(cell) : Remark{};
                  });
}

void explainText(QPlainTextEdit* editor, std::function<Remark(const QTextCursor&)> remarkOn) {
    new Explainer(editor, editor->viewport(),
                  [editor, remarkOn = std::move(remarkOn)](std::optional<QPoint> point) {
                      if (!point)
                          return remarkOn(editor->textCursor());
                      // The nearest position is far away if the pointer is beside the text.
                      const QTextCursor cursor = editor->cursorForPosition(*point);
                      const int reach = editor->fontMetrics().height();
                      const QRect near = editor->cursorRect(cursor).adjusted(-reach, -2, reach, 2);
                      return near.contains(*point) ? remarkOn(cursor) : Remark{};
                  });
}

void explainWidget(QWidget* widget, std::function<Remark()> remark) {
    new Explainer(widget, widget,
                  [remark = std::move(remark)](std::optional<QPoint>) { return remark(); });
}

void explainPoints(QWidget* widget, std::function<Remark(QPoint)> remarkOn) {
    new Explainer(widget, widget, [remarkOn = std::move(remarkOn)](std::optional<QPoint> point) {
        return point ? remarkOn(*point) : Remark{};
    });
}

QString toolTipOf(const Remark& remark) {
    if (remark.title.empty())
        return {};
    const auto escaped = [](const std::string& text) { return qt(text).toHtmlEscaped(); };
    // Left to itself, a tool tip wraps at a few words.
    const bool isLong = std::max(remark.sentence.size(), remark.background.size()) > 50;
    QString tip =
        QString("<table %1 cellpadding=2><tr><td><b>%2</b><br>%3")
            .arg(isLong ? "width=380" : "", escaped(remark.title), escaped(remark.sentence));
    if (!remark.background.empty())
        tip += QString("<tr><td style='color:%1'>%2")
                   .arg(colours().muted.name(), escaped(remark.background));
    return tip + "</table>";
}

} // namespace hone::gui
