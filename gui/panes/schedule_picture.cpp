#include "gui/panes/schedule_picture.h"

#include "gui/look.h"
#include "gui/plots/drawing_painter.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

#include <QComboBox>
#include <QFileDialog>
#include <QHelpEvent>
#include <QMenu>
#include <QMessageBox>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace hone::gui {

struct SchedulePicture::Subject {
    Program program;
    Target target;
    std::optional<picture::Patcher> patcher; ///< For the background thread only.
};

SchedulePicture::SchedulePicture()
    : m_stages(named(new QComboBox(this), "pictureStages", tr("Stage in the picture"))),
      m_refresher(this, [this] { study(); }) {
    named(this, "schedulePicture", tr("Picture of the schedule"));
    setFrameShape(QFrame::NoFrame);
    m_stages->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumSize(200, 120);
    viewport()->setMouseTracking(true);
    verticalScrollBar()->setSingleStep(fontMetrics().height());
    m_stages->setToolTip(tr("The stage that is drawn; those with the most work come first"));
    connect(m_stages, &QComboBox::textActivated, this, &SchedulePicture::turnTo);
    connect(&theme(), &Theme::changed, viewport(), qOverload<>(&QWidget::update));
    connect(&m_background, &Background::failed, this, &SchedulePicture::showNothing);
    setTrial(nullptr);
}

void SchedulePicture::setTrial(const LoadedTrial* trial) {
    if (trial && trial->replayed)
        setSchedule(trial->replayed->trace.result(), trial->replayed->target);
    else
        showNothing(trial ? tr("There is no picture of #%1: %2")
                                .arg(trial->record.id)
                                .arg(trial->whyNotReplayed)
                          : tr("A trial's blocks, tiles and threads are drawn here."));
}

void SchedulePicture::setSchedule(const Program& program, const Target& target) {
    if (m_subject && m_subject->program == program && m_subject->target == target)
        return;
    m_subject = std::make_shared<Subject>(Subject{program, target});
    m_refresher.now();
}

void SchedulePicture::setPlace(CodePlace place) {
    place.tensor = -1;
    if (std::exchange(m_place, place) != place)
        m_refresher.now();
}

void SchedulePicture::follow(Workbench& workbench) {
    connect(&workbench, &Workbench::hoveredPlaceChanged, this,
            [this, &workbench] { setPlace(workbench.hoveredPlace()); });
    connect(this, &SchedulePicture::hovered, &workbench, &Workbench::setHoveredPlace);
    connect(this, &SchedulePicture::activated, &workbench, &Workbench::revealInCode);
}

void SchedulePicture::pairWith(SchedulePicture& other) {
    m_partner = &other;
    other.m_partner = this;
}

void SchedulePicture::showNothing(const QString& why) {
    m_subject.reset();
    m_view.reset();
    m_drawn = {};
    m_placeholder = why;
    m_stages->clear();
    m_stages->hide();
    setViewportMargins({});
    verticalScrollBar()->setRange(0, 0);
    setAccessibleDescription(why);
    viewport()->update();
}

void SchedulePicture::study() {
    m_isStale = m_background.isBusy();
    if (m_isStale || !m_subject)
        return;
    m_background.run(
        [subject = m_subject, name = m_stage, place = m_place] {
            picture::Patcher& patcher =
                subject->patcher ? *subject->patcher : subject->patcher.emplace(subject->program);
            View view{.numbers = picture::picturedStages(patcher)};
            for (const int stage : view.numbers)
                view.stages << qt(subject->program[stage].name);
            const int chosen = view.numbers.at(std::max<qsizetype>(0, view.stages.indexOf(name)));
            view.tiling = picture::tilingOf(patcher, picture::stageShowing(patcher, place, chosen),
                                            subject->target);
            view.lit = picture::iterationAt(patcher, place, subject->target);
            return view;
        },
        [this, subject = m_subject](const View& view) {
            if (subject == m_subject)
                present(view);
            if (m_isStale)
                m_refresher.now();
        });
}

void SchedulePicture::present(const View& view) {
    if (!m_view || m_view->stages != view.stages) {
        m_stages->clear();
        m_stages->addItems(view.stages);
    }
    m_view = view;
    m_placeholder.clear();
    const QString shown = qt(view.tiling.tensors.front().name);
    m_stages->setCurrentText(shown);
    if (view.lit && !m_isStale)
        m_stage = shown;
    const bool hasChoice = view.stages.size() > 1;
    const QSize size = m_stages->sizeHint().boundedTo({240, 100});
    m_stages->setGeometry({{10, 6}, size});
    m_stages->setVisible(hasChoice);
    setViewportMargins(0, hasChoice ? size.height() + 6 : 0, 0, 0);
    layOut();
}

void SchedulePicture::turnTo(const QString& stage) {
    point({});
    for (SchedulePicture* picture : {this, m_partner}) {
        if (picture && picture->m_stages->findText(stage) >= 0) {
            picture->m_stage = stage;
            picture->m_refresher.now();
        }
    }
}

void SchedulePicture::point(CodePlace place) {
    if (place == m_place)
        return;
    setPlace(place);
    emit hovered(place);
}

void SchedulePicture::layOut() {
    picture::Scales scales = picture::largestScales;
    redraw(scales);
    if (!m_partner)
        return;
    m_partner->redraw(scales);
    // A lower scale may bring another arrangement, and with it a scale that is lower still.
    for (int round = 0; round < 4; ++round) {
        const picture::Scales before = scales;
        std::ranges::transform(m_drawn.scales, m_partner->m_drawn.scales, scales.begin(),
                               std::ranges::min);
        if (scales == before)
            break;
        redraw(scales);
        m_partner->redraw(scales);
    }
}

void SchedulePicture::redraw(const picture::Scales& scales) {
    if (!m_view)
        return;
    // The scroll bar has its room whether it shows or not, so that it cannot change the layout.
    m_drawn = picture::drawSchedule(
        m_view->tiling,
        {.width = static_cast<double>(width() - verticalScrollBar()->sizeHint().width()),
         .height = static_cast<double>(viewport()->height()),
         .lettering = letteringOf(font()),
         .scales = scales,

         .lit = m_view->lit ? &*m_view->lit : nullptr});
    setAccessibleDescription(qt(drawing().description));
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setRange(0, std::max(0, qRound(drawing().height) - viewport()->height()));
    viewport()->update();
}

const picture::Shape* SchedulePicture::shapeAt(QPoint pixel) const {
    const QPointF at = pixel + QPoint(0, verticalScrollBar()->value());
    return drawing().shapeAt({at.x(), at.y()});
}

bool SchedulePicture::save(const QString& path) const {
    QImage image((2 * QSizeF(drawing().width, drawing().height)).toSize(), QImage::Format_RGB32);
    if (image.isNull())
        return false;
    image.setDevicePixelRatio(2);
    image.fill(colours().base);
    QPainter painter(&image);
    painter.setFont(font());
    paintDrawing(painter, drawing());
    painter.end();
    return image.save(path, "PNG");
}

bool SchedulePicture::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::Leave) {
        point({});
    } else if (event->type() == QEvent::MouseMove || event->type() == QEvent::MouseButtonRelease) {
        const auto* mouse = static_cast<QMouseEvent*>(event);
        const picture::Shape* shape = shapeAt(mouse->pos());
        const CodePlace place = shape ? shape->place : CodePlace{};
        // A tensor's place would turn the picture to the stage that computes it.
        point(place.loop >= 0 ? place : CodePlace{});
        if (mouse->button() == Qt::LeftButton && place.stage >= 0)
            emit activated(place);
        return true;
    } else if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const picture::Shape* shape = shapeAt(help->pos());
        QToolTip::showText(help->globalPos(), shape ? plainToolTip(qt(shape->tip)) : QString(),
                           viewport(), {help->pos() - QPoint(3, 3), QSize(7, 7)});
        return true;
    }
    return QAbstractScrollArea::viewportEvent(event);
}

void SchedulePicture::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), colours().base);
    painter.setPen(colours().muted);
    painter.drawText(viewport()->rect().adjusted(16, 0, -16, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     m_placeholder);
    if (hasFocus()) {
        painter.setPen(faded(colours().accent, 0.5F));
        painter.drawRect(viewport()->rect().adjusted(0, 0, -1, -1));
    }
    painter.translate(0, -verticalScrollBar()->value());
    paintDrawing(painter, drawing());
}

void SchedulePicture::mousePressEvent(QMouseEvent* event) {
    event->accept(); // So that the release comes here.
}

void SchedulePicture::resizeEvent(QResizeEvent* /*event*/) {
    layOut();
}

void SchedulePicture::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (!m_view || (event->modifiers() & ~Qt::KeypadModifier))
        return QAbstractScrollArea::keyPressEvent(event);
    if (key == Qt::Key_Left || key == Qt::Key_Right) {
        turnTo(m_stages->itemText(m_stages->currentIndex() + (key == Qt::Key_Left ? -1 : 1)));
    } else if (key == Qt::Key_Up || key == Qt::Key_Down) {
        QList<CodePlace> places;
        for (const picture::Cut& block : m_view->tiling.blocks)
            places << block.place;
        places << m_view->tiling.tile.place;
        point(places[std::clamp<qsizetype>(places.indexOf(m_place) + (key == Qt::Key_Up ? -1 : 1),
                                           0, places.size() - 1)]);
    } else if (key == Qt::Key_Escape && m_place.stage >= 0) {
        point({});
    } else if ((key == Qt::Key_Return || key == Qt::Key_Enter) && m_place.stage >= 0) {
        emit activated(m_place);
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

void SchedulePicture::contextMenuEvent(QContextMenuEvent* event) {
    QMenu menu(this);
    menu.addAction(tr("Save picture &as…"))->setEnabled(m_view.has_value());
    if (!menu.exec(event->globalPos()))
        return;
    QFileDialog dialog(this, tr("Save picture"), "schedule.png", tr("PNG picture (*.png)"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("png");
    if (dialog.exec() == QDialog::Accepted && !save(dialog.selectedFiles().front()))
        QMessageBox::warning(this, tr("Save picture"),
                             tr("Cannot write that file. Choose another name or folder."));
}

} // namespace hone::gui
