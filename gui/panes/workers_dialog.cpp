#include "gui/panes/workers_dialog.h"

#include "engine/measure/worker_pool.h"
#include "engine/support/command.h"
#include "engine/support/error.h"
#include "gui/jobs/background.h"
#include "gui/look.h"
#include "gui/state/saved_workers.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/layouts.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QTreeWidget>

namespace hone::gui {
namespace {

enum WorkerColumn : std::uint8_t { CommandColumn, ReportColumn };

QString textOfReport(const WorkerPool::Report& report) {
    if (!report.machine)
        return qt("Not usable: " + report.fault);
    const Machine& machine = *report.machine;
    QString text = qt("Hone " + machine.version + " on " + describe(machine.cpu));
    for (const Target& device : machine.devices)
        text += qt("; " + describe(device));
    return text;
}

class WorkersDialog final : public QDialog {
public:
    explicit WorkersDialog(QWidget* parent, std::function<void()> changed)
        : QDialog(parent), m_changed(std::move(changed)) {
        setWindowTitle("Workers");
        withTopic(this, "workers.md");
        m_list->setHeaderLabels({"Command", "Reports"});
        m_list->setRootIsDecorated(false);
        m_list->setEditTriggers(QAbstractItemView::EditKeyPressed);
        m_list->setColumnWidth(CommandColumn, 46 * fontMetrics().horizontalAdvance('0'));
        styleHeader(m_list->header());
        for (const SavedWorker& worker : savedWorkers())
            addRow(worker.command, worker.used);
        m_typed->setPlaceholderText("ssh board hone worker");
        m_typed->setFont(codeFont());

        QPushButton* add = textButton("addWorker", "&Add", "Add this command to the list");
        QPushButton* remove = textButton("removeWorker", "&Remove", "Remove the selected command");
        QPushButton* ask = textButton("checkWorkers", "Chec&k", "Start each ticked worker briefly");
        QPushButton* close = textButton("closeWorkers", "Close", "The list is saved as it changes");
        add->setDefault(true);
        remove->setEnabled(false);
        QLabel* help =
            colouredLabel(&Colours::muted,
                          "Each command starts “hone worker” on another machine, as ssh or srun "
                          "does, and must not ask for a password. A search uses the first ticked "
                          "worker's target, and all ticked workers that have it.");
        setLayout(vbox(
            {help, hbox({{m_typed, 1}, add}), {m_list, 1}, hbox({remove, ask, spacer(), close})},
            {.spacing = 10, .margins = {18, 16, 18, 16}}));
        resize(900, 380);

        connect(add, &QPushButton::clicked, this, &WorkersDialog::addTyped);
        connect(remove, &QPushButton::clicked, this, [this] {
            qDeleteAll(m_list->selectedItems());
            save();
        });
        connect(ask, &QPushButton::clicked, this, &WorkersDialog::check);
        connect(close, &QPushButton::clicked, this, &QDialog::accept);
        connect(this, &QDialog::finished, this, [this] { m_checking.request_stop(); });
        connect(m_list, &QTreeWidget::itemSelectionChanged, remove,
                [this, remove] { remove->setEnabled(!m_list->selectedItems().isEmpty()); });
        connect(m_list, &QTreeWidget::itemDoubleClicked, this,
                [this](QTreeWidgetItem* row) { m_list->editItem(row, CommandColumn); });
        connect(m_list, &QTreeWidget::itemChanged, this, [this](QTreeWidgetItem* row, int column) {
            if (column == CommandColumn) {
                row->setText(ReportColumn, {});
                save();
            }
        });
    }

    ~WorkersDialog() override { m_checking.request_stop(); }

private:
    void addRow(const QString& command, bool used) {
        auto* row = new QTreeWidgetItem({command});
        row->setFlags(row->flags() | Qt::ItemIsEditable);
        row->setCheckState(CommandColumn, used ? Qt::Checked : Qt::Unchecked);
        row->setFont(CommandColumn, codeFont());
        m_list->addTopLevelItem(row);
    }

    void addTyped() {
        if (m_typed->text().trimmed().isEmpty())
            return;
        addRow(m_typed->text().trimmed(), true);
        m_typed->clear();
        save();
    }

    void save() {
        QList<SavedWorker> workers;
        for (int index = 0; index < m_list->topLevelItemCount(); ++index) {
            const QTreeWidgetItem& row = *m_list->topLevelItem(index);
            workers.append({row.text(CommandColumn), row.checkState(CommandColumn) == Qt::Checked});
        }
        saveWorkers(workers);
        m_changed();
    }

    void report(const QString& command, const QString& text) {
        for (QTreeWidgetItem* row : m_list->findItems(command, Qt::MatchExactly, CommandColumn)) {
            row->setText(ReportColumn, text);
            row->setToolTip(ReportColumn, plainToolTip(text));
        }
    }

    void check() {
        std::exchange(m_checking, {}).request_stop();
        std::vector<std::string> commands;
        for (const std::string& command : usedWorkers()) {
            try {
                std::ignore = splitCommand(command);
                commands.push_back(command);
                report(qt(command), "Asking…");
            } catch (const Error& fault) {
                report(qt(command), faultText(fault));
            }
        }
        m_background.run(
            [commands, stop = m_checking.get_token()] {
                return WorkerPool(commands, {}, {stop}).reports();
            },
            [this](const std::vector<WorkerPool::Report>& reports) {
                for (const WorkerPool::Report& each : reports)
                    report(qt(each.command), textOfReport(each));
            });
    }

    std::function<void()> m_changed;
    QTreeWidget* m_list = named(new QTreeWidget, "workerList");
    QLineEdit* m_typed = named(new QLineEdit, "workerCommand", "The command of a new worker");
    std::stop_source m_checking;
    Background m_background;
};

} // namespace

QDialog* makeWorkersDialog(QWidget* parent, std::function<void()> changed) {
    return new WorkersDialog(parent, std::move(changed));
}

} // namespace hone::gui
