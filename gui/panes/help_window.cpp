#include "gui/panes/help_window.h"

#include "gui/commands.h"
#include "gui/icons.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/layouts.h"
#include "gui/widgets/manual_view.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPainter>
#include <QScreen>
#include <QShortcut>
#include <QStyledItemDelegate>
#include <QToolButton>
#include <QTreeWidget>

namespace hone::gui {
namespace {

constexpr int helpPageRole = Qt::UserRole;
constexpr int helpAnchorRole = Qt::UserRole + 1;
constexpr int helpExcerptRole = Qt::UserRole + 2;

/// Draws a search result's excerpt in the empty line below its title.
class ExcerptDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const QRect room = option.rect.adjusted(7, 0, -7, -4);
        painter->save();
        painter->setPen(option.state.testFlag(QStyle::State_Selected)
                            ? option.palette.highlightedText().color()
                            : colours().muted);
        painter->drawText(room, Qt::AlignBottom,
                          option.fontMetrics.elidedText(index.data(helpExcerptRole).toString(),
                                                        Qt::ElideRight, room.width()));
        painter->restore();
    }
};

/// The manual, beside its contents or the results of a search.
class HelpWindow final : public QWidget {
public:
    HelpWindow() {
        setObjectName("helpWindow");
        setWindowIcon(applicationIcon());
        setAttribute(Qt::WA_QuitOnClose, false);
        resize(QSize(1120, 820).boundedTo(screen()->availableSize() - QSize(0, 40)));
        m_search->setPlaceholderText("Search the manual");
        m_search->setClearButtonEnabled(true);
        m_search->addAction(iconOf(glyphs::search, &Colours::muted), QLineEdit::LeadingPosition);
        m_search->installEventFilter(this);
        m_list->setHeaderHidden(true);
        m_list->setFrameShape(QFrame::NoFrame);
        m_list->setIndentation(14);
        m_list->setItemDelegate(new ExcerptDelegate(m_list));
        QLayout* bar = hbox({stepButton(-1, "Back", {"M10 3l-5 5 5 5"}, QKeySequence::Back),
                             stepButton(1, "Forward", {"M6 3l5 5-5 5"}, QKeySequence::Forward),
                             {m_search, 1}},
                            {.spacing = 2, .margins = {6, 6, 6, 6}});
        QWidget* side = widgetOf(vbox({bar, {m_list, 1}, m_nothing}, {.spacing = 0}));
        QSplitter* columns = splitterOf({side, m_view}, {280, 840});
        columns->setStretchFactor(0, 0);
        columns->setStretchFactor(1, 1);
        columns->setSizes({280, width() - 280});
        setLayout(vbox({columns}));

        new QShortcut(QKeySequence::Find, this, this, [this] {
            m_search->setFocus();
            m_search->selectAll();
        });
        new QShortcut(QKeySequence::Close, this, this, &QWidget::close);
        new QShortcut(QKeySequence::Cancel, this, this, [this] {
            if (m_search->text().isEmpty())
                close();
            m_search->clear();
        });
        connect(m_search, &QLineEdit::textChanged, this, &HelpWindow::fillList);
        connect(m_list, &QTreeWidget::currentItemChanged, this, &HelpWindow::openItem);
        connect(m_list, &QTreeWidget::itemClicked, this, &HelpWindow::openItem);
        connect(m_view, &ManualView::moved, this, &HelpWindow::followView);
        fillList();
    }

    void showTopic(const QString& topic) {
        show();
        raise();
        activateWindow();
        m_search->clear();
        m_view->open(Topic::of(topic));
        m_view->setFocus();
    }

private:
    QToolButton* stepButton(int by, const QString& text, Glyph glyph, const QKeySequence& keys) {
        QAction* action = makeAction(this, "help" + text, text, text, keys, iconOf(glyph));
        connect(action, &QAction::triggered, this, [this, by] { m_view->step(by); });
        connect(m_view, &ManualView::moved, action,
                [this, action, by] { action->setEnabled(m_view->canStep(by)); });
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        return button;
    }

    [[nodiscard]] QStringList words() const {
        return m_search->text().split(' ', Qt::SkipEmptyParts);
    }

    void fillList() {
        const QSignalBlocker quiet(m_list);
        m_list->clear();
        const auto add = [&](QTreeWidgetItem* parent, const QString& text, const Topic& topic) {
            auto* item = new QTreeWidgetItem(parent, {text});
            item->setData(0, helpPageRole, topic.page);
            item->setData(0, helpAnchorRole, topic.anchor);
            item->setSizeHint(0, {0, fontMetrics().height() * (text.contains('\n') ? 2 : 1) + 9});
            return item;
        };
        for (const ManualHit& hit : searchManual(words()))
            add(m_list->invisibleRootItem(), hit.title + "\n ", hit.topic)
                ->setData(0, helpExcerptRole, hit.excerpt);
        for (const ManualPage& page :
             words().isEmpty() ? manualPages() : std::vector<ManualPage>()) {
            QTreeWidgetItem* top = nullptr;
            for (const ManualPage::Section& section : page.sections) {
                if (!top)
                    top = add(m_list->invisibleRootItem(), section.title, {page.path});
                else
                    add(top, section.title, {page.path, section.anchor});
            }
        }
        m_list->setRootIsDecorated(words().isEmpty());
        m_list->setVisible(m_list->topLevelItemCount() > 0);
        m_nothing->setVisible(m_list->isHidden());
        // No result is current yet, so that Return begins with the first.
        if (words().isEmpty())
            followView();
    }

    [[nodiscard]] static Topic topicOf(const QTreeWidgetItem& item) {
        return {item.data(0, helpPageRole).toString(), item.data(0, helpAnchorRole).toString()};
    }

    void openItem(const QTreeWidgetItem* item) {
        if (item)
            m_view->open(topicOf(*item), words());
    }

    void followView() {
        const Topic shown = m_view->topic();
        if (const ManualPage* page = manualPage(shown.page))
            setWindowTitle(page->sections.front().title + " – Hone's manual");
        const QSignalBlocker quiet(m_list);
        for (QTreeWidgetItemIterator item(m_list); *item; ++item) {
            const Topic topic = topicOf(**item);
            if (topic.page == shown.page &&
                (topic.anchor.isEmpty() || topic.anchor == shown.anchor))
                m_list->setCurrentItem(*item);
            (*item)->setExpanded(topic.page == shown.page);
        }
        m_list->scrollToItem(m_list->currentItem());
    }

    /// Down and Return in the search field go through its results.
    bool eventFilter(QObject* /*search*/, QEvent* event) override {
        const int key =
            event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
        if (key != Qt::Key_Down && key != Qt::Key_Up && key != Qt::Key_Return &&
            key != Qt::Key_Enter)
            return false;
        const QTreeWidgetItem* current = m_list->currentItem();
        if (QTreeWidgetItem* next = !current            ? m_list->topLevelItem(0)
                                    : key == Qt::Key_Up ? m_list->itemAbove(current)
                                                        : m_list->itemBelow(current))
            m_list->setCurrentItem(next);
        return true;
    }

    QLineEdit* m_search = named(new QLineEdit, "helpSearch", "Search the manual");
    QTreeWidget* m_list = named(new QTreeWidget, "helpContents", "Contents");
    QLabel* m_nothing = emptyLabel("No section has all of these words.");
    ManualView* m_view = new ManualView;
};

/// A dialog blocks its parent's shortcuts, so F1 arrives there as a plain key.
class HelpKey final : public QObject {
public:
    HelpKey(QAction* action, QWidget* window) : QObject(window), m_window(window) {
        connect(action, &QAction::triggered, this,
                [this] { showHelp(QApplication::focusWidget()); });
        QCoreApplication::instance()->installEventFilter(this);
    }

private:
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() == QEvent::Hide && watched == m_window && !event->spontaneous())
            m_help.reset();
        if (event->type() != QEvent::KeyPress || !watched->isWidgetType() ||
            !static_cast<QKeyEvent*>(event)->matches(QKeySequence::HelpContents))
            return false;
        const QObject* owner = watched;
        while (owner && owner != m_window)
            owner = owner->parent();
        if (owner)
            showHelp(static_cast<QWidget*>(watched));
        return owner != nullptr;
    }

    void showHelp(const QWidget* focus) {
        const QString topic = topicAt(focus);
        // It has no parent, so that it can be used beside a modal dialog.
        if (!m_help)
            m_help = std::make_unique<HelpWindow>();
        m_help->showTopic(topic);
    }

    QWidget* m_window;
    std::unique_ptr<HelpWindow> m_help;
};

} // namespace

void connectHelp(QAction* action, QWidget* window) {
    new HelpKey(action, window);
}

} // namespace hone::gui
