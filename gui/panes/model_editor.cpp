#include "gui/panes/model_editor.h"

#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/layouts.h"
#include "gui/widgets/network_widgets.h"

namespace hone::gui {
namespace {

constexpr int rowsAboveSizes = 2;

QSplitter* modelTables(NetworkTaskModel* tasks, UncoveredModel* uncovered) {
    DataTable* preview = taskTable(tasks, "Preview");
    for (int column = NetworkTaskModel::Time; column < NetworkTaskModel::ColumnCount; ++column)
        preview->hideColumn(column);
    DataTable* rest = named(uncoveredTable(uncovered), "previewUncovered");
    QSplitter* tables = splitterOf({preview, rest}, {1300, 700}, Qt::Vertical);
    QSizePolicy keepsRoom = tables->sizePolicy();
    keepsRoom.setRetainSizeWhenHidden(true);
    tables->setSizePolicy(keepsRoom);
    return tables;
}

} // namespace

struct ModelEditor::Reading {
    std::shared_ptr<const Network> network;
    std::vector<UnboundDimensions::Open> open;
    QString fault;
};

ModelEditor::ModelEditor(QAction* open) : m_tables(modelTables(m_tasks, m_uncovered)) {
    m_file->setAccessibleName("Model file");
    m_file->setReadOnly(true);
    withTopic(this, "networks.md#in-the-window");
    m_layout->setToolTip("How convolution and pooling kernels lay out their tensors");
    // In the order of NetworkLayout.
    m_layout->addItems({"Channels last, which is usually faster", "The model's own"});
    m_fault->hide();
    m_tables->hide();
    m_form->setVerticalSpacing(6);
    m_form->addRow("Model", hbox({{m_file, 1}, buttonFor(open)}));
    m_form->addRow("La&yout", m_layout);
    setLayout(vbox({m_form, m_fault, m_summary, {m_tables, 1}}));

    m_typing->setSingleShot(true);
    m_typing->setInterval(std::chrono::milliseconds(300));
    connect(m_typing, &QTimer::timeout, this, &ModelEditor::read);
    connect(m_layout, &QComboBox::currentIndexChanged, this, &ModelEditor::read);
}

void ModelEditor::choose(const QString& path, const std::vector<Parameter>& sizes) {
    if (std::exchange(m_path, path) != path || !sizes.empty()) {
        m_sizes.clear();
        while (m_form->rowCount() > rowsAboveSizes)
            m_form->removeRow(rowsAboveSizes);
    }
    for (const auto& [name, value] : sizes)
        sizeField(name).setText(qt(value));
    m_file->setText(path);
    m_tables->hide();
    m_fault->hide();
    read();
}

std::vector<Parameter> ModelEditor::sizes() const {
    std::vector<Parameter> given;
    for (const auto& [name, field] : m_sizes) {
        if (const QString text = field->text().trimmed(); !text.isEmpty())
            given.push_back({name, text.toStdString()});
    }
    return given;
}

QLineEdit& ModelEditor::sizeField(const std::string& name) {
    for (const auto& [known, field] : m_sizes) {
        if (known == name)
            return *field;
    }
    auto* field = named(new QLineEdit, "dimension " + qt(name), qt(name));
    auto* label = new QLabel(fontMetrics().elidedText(qt(name), Qt::ElideMiddle,
                                                      32 * fontMetrics().horizontalAdvance('0')));
    label->setTextFormat(Qt::PlainText);
    label->setToolTip(plainToolTip(qt(name)));
    m_form->addRow(label, field);
    setTabOrder(m_sizes.empty() ? static_cast<QWidget*>(m_layout) : m_sizes.back().second, field);
    m_sizes.emplace_back(name, field);
    connect(field, &QLineEdit::textEdited, this, [this] {
        invalidate();
        m_typing->start();
    });
    return *field;
}

void ModelEditor::invalidate() {
    ++m_request;
    m_network.reset();
    emit changed();
}

void ModelEditor::read() {
    m_typing->stop();
    if (m_path.isEmpty())
        return;
    invalidate();
    setTextOrHide(m_summary, "Reading the model…");
    const auto work = [path = m_path.toStdString(), given = sizes(),
                       layout = static_cast<NetworkLayout>(m_layout->currentIndex())]() -> Reading {
        try {
            NetworkOptions options{.layout = layout};
            for (const auto& [name, value] : given)
                options.dimensions.push_back(parseDimension(name + '=' + value));
            return {.network = std::make_shared<const Network>(importNetwork(path, options))};
        } catch (const UnboundDimensions& unbound) {
            return {.open = unbound.open()};
        } catch (const Error& failure) {
            return {.fault = faultText(failure)};
        } catch (const std::exception& failure) {
            return {.fault = QString::fromUtf8(failure.what())};
        }
    };
    m_reading.run(work, [this, request = m_request](const Reading& reading) {
        if (request == m_request)
            take(reading);
    });
}

void ModelEditor::take(const Reading& reading) {
    const bool firstAsking = m_sizes.empty() && !reading.open.empty();
    QStringList lines;
    QStringList names;
    QString fault = reading.fault;
    for (const auto& [name, usedBy] : reading.open) {
        sizeField(name).setPlaceholderText("A size, for " + qt(usedBy));
        names << qt(name);
    }
    if (!names.isEmpty())
        lines << "The model leaves these sizes open, so fill them in: " + names.join(", ") + '.';
    if (const Network* network = reading.network.get()) {
        for (const auto& [name, value] : network->dimensions) {
            if (QLineEdit& field = sizeField(name); field.text().trimmed().isEmpty())
                field.setPlaceholderText(QString("%1, unless you give another").arg(value));
        }
        m_tasks->setRows(rowsOf(*network));
        m_uncovered->setNetwork(*network);
        lines << coverageText(*network) + '.';
        lines << qtList(network->notices);
        if (network->tasks.empty())
            fault = "Hone can tune no node of this model, for the reasons below.";
        else
            m_network = reading.network;
    }
    m_tables->setVisible(reading.network != nullptr);
    setTextOrHide(m_summary, lines.join(' '));
    setTextOrHide(m_fault, fault);
    if (firstAsking)
        m_sizes.front().second->setFocus();
    emit changed();
    emit settled();
}

} // namespace hone::gui
