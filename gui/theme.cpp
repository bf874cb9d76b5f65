#include "gui/theme.h"

#include "gui/icons.h"

#include <QApplication>
#include <QDialogButtonBox>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolTip>
#include <qdrawutil.h>

namespace hone::gui {
namespace {

const Colours lightColours{.window = QRgb{0xf3f4f6},
                           .base = QRgb{0xffffff},
                           .text = QRgb{0x1c2128},
                           .muted = QRgb{0x5d6673},
                           .border = QRgb{0xd3d8df},
                           .grid = QRgb{0xe9ecf0},
                           .accent = QRgb{0x1769c4},
                           .best = QRgb{0xc26200},
                           .current = QRgb{0x1c2128},
                           .baseline = QRgb{0x8246d6},
                           .good = QRgb{0x177a3b},
                           .bad = QRgb{0xc92f35},
                           .warning = QRgb{0x946200},
                           .keyword = QRgb{0x8f2fb0},
                           .type = QRgb{0x0b7285},
                           .number = QRgb{0xa84d00},
                           .comment = QRgb{0x66707c},
                           .series = {QRgb{0x0b8a8f}, QRgb{0x8246d6}, QRgb{0xc23b80},
                                      QRgb{0x5d8218}, QRgb{0x8c5a35}, QRgb{0x5d6673}}};

const Colours darkColours{.window = QRgb{0x22262c},
                          .base = QRgb{0x191c21},
                          .text = QRgb{0xe3e7ec},
                          .muted = QRgb{0x9aa4b1},
                          .border = QRgb{0x3a414b},
                          .grid = QRgb{0x2b3038},
                          .accent = QRgb{0x5aa7f5},
                          .best = QRgb{0xf5a341},
                          .current = QRgb{0xffffff},
                          .baseline = QRgb{0xbb93f7},
                          .good = QRgb{0x5ec77f},
                          .bad = QRgb{0xf57a7a},
                          .warning = QRgb{0xe3b84a},
                          .keyword = QRgb{0xd69cf0},
                          .type = QRgb{0x5fcbd9},
                          .number = QRgb{0xf0b072},
                          .comment = QRgb{0x8a95a3},
                          .series = {QRgb{0x45c7cc}, QRgb{0xbb93f7}, QRgb{0xf284b9}, QRgb{0xa6cf5b},
                                     QRgb{0xd1a27c}, QRgb{0xaab4c0}}};

constexpr const char* themeSheet = R"(
QMainWindow::separator { background: @border; width: 1px; height: 1px; }
QMenuBar { background: @window; border: none; }
QMenuBar::item { padding: 4px 9px; background: transparent; }
QMenuBar::item:selected { background: @hover; border-radius: 4px; }
QToolBar { background: @window; border: none; padding: 2px 4px; spacing: 2px; }
QToolBar#toolBar { border-bottom: 1px solid @border; padding: 3px 6px 5px 6px; }
QToolBar::separator { background: @border; width: 1px; margin: 5px 6px; }
QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 3px; }
QToolButton:hover { background: @hover; }
QToolButton:pressed, QToolButton:checked { background: @selection; }
QToolButton:focus { border-color: @accent; }
QPushButton { background: @button; border: 1px solid @border; border-radius: 4px; padding: 4px 12px; }
QPushButton:hover { background: @hover; }
QPushButton:pressed, QPushButton:checked { background: @selection; }
QPushButton::menu-indicator { subcontrol-position: center right; left: -5px; }
QPushButton:focus { border-color: @accent; }
QPushButton:disabled { background: transparent; color: @disabled; }
QPushButton[primary="true"]:enabled { background: @accent; border-color: @accent; color: @base; }
QPushButton[primary="true"]:enabled:hover { background: @strong; }
QPushButton[primary="true"]:enabled:focus { background: @strong; border-color: @text; }
QTabWidget::pane { border: none; border-top: 1px solid @border; top: -1px; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { background: transparent; color: @muted; padding: 6px 12px; border: none;
               border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: @text; }
QTabBar::tab:selected { color: @text; border-bottom-color: @accent; }
QTabBar::tab:selected:focus { background: @hover; }
QHeaderView[flat="true"] { background: @base; }
QHeaderView[flat="true"]::section { background: @base; color: @muted; padding: 4px 7px; border: none;
                                    border-bottom: 1px solid @border; }
QAbstractScrollArea::corner { background: transparent; border: none; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 11px; }
QScrollBar:horizontal { height: 11px; }
QScrollBar::handle { background: @handle; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::handle:hover { background: @muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QStatusBar { border-top: 1px solid @border; }
QStatusBar::item { border: none; }
QProgressBar { background: @border; border: none; border-radius: 3px; }
QProgressBar::chunk { background: @accent; border-radius: 3px; }
QFrame[card="true"] { background: @base; border: 1px solid @border; border-radius: 6px; }
QFrame[dropTarget="true"] { border: 2px dashed @handle; border-radius: 8px; }
QTreeView[offers="true"]::item:hover:!selected { background: @hover; }
QFrame[chip="true"] { background: @base; border: 1px solid @border; border-radius: 10px; }
)";

/// Fusion, with flat fields and lists, roomier cells, and the same plain buttons in every dialog.
class FlatStyle final : public QProxyStyle {
public:
    FlatStyle() : QProxyStyle("fusion") {}

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        // The style sheet shows the focus of buttons and tabs.
        if (element == PE_FrameFocusRect && (isA(widget, "QPushButton") || isA(widget, "QTabBar")))
            return;
        if (element == PE_FrameLineEdit || element == PE_PanelButtonCommand)
            return drawField(*option, *painter,
                             element == PE_FrameLineEdit ? QBrush() : option->palette.button());
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        // Fusion's own outlines are harsh on a light ground, and lost on a dark one.
        if (element == PE_Frame || element == PE_PanelMenu)
            qDrawPlainRect(painter, option->rect, colours().border);
        else if (element == PE_IndicatorCheckBox && !option->state.testFlag(State_HasFocus))
            qDrawPlainRect(painter, option->rect, colours().muted);
    }

    void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                            QPainter* painter, const QWidget* widget) const override {
        const auto* box = qstyleoption_cast<const QStyleOptionSpinBox*>(option);
        if (!box)
            return QProxyStyle::drawComplexControl(control, option, painter, widget);
        drawField(*box, *painter, box->palette.base());
        for (const bool up : {true, false}) {
            QStyleOptionSpinBox arrow = *box;
            arrow.rect = subControlRect(control, box, up ? SC_SpinBoxUp : SC_SpinBoxDown, widget);
            if (!box->stepEnabled.testFlag(up ? QAbstractSpinBox::StepUpEnabled
                                              : QAbstractSpinBox::StepDownEnabled))
                arrow.palette.setCurrentColorGroup(QPalette::Disabled);
            drawPrimitive(up ? PE_IndicatorArrowUp : PE_IndicatorArrowDown, &arrow, painter,
                          widget);
        }
    }

    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
        const auto* list = qstyleoption_cast<const QStyleOptionComboBox*>(option);
        if (element != CE_ComboBoxLabel || !list)
            return QProxyStyle::drawControl(element, option, painter, widget);
        // Qt would cut a long choice off in the middle of a letter.
        QStyleOptionComboBox fitted = *list;
        const int icon = list->currentIcon.isNull() ? 0 : list->iconSize.width() + 4;
        const int room = subControlRect(CC_ComboBox, list, SC_ComboBoxEditField, widget).width();
        fitted.currentText =
            list->fontMetrics.elidedText(list->currentText, Qt::ElideRight, room - icon);
        QProxyStyle::drawControl(element, &fitted, painter, widget);
    }

    QRect subElementRect(SubElement element, const QStyleOption* option,
                         const QWidget* widget) const override {
        const int inset = element == SE_LineEditContents ? 2 : 0;
        return QProxyStyle::subElementRect(element, option, widget).adjusted(inset, 0, -inset, 0);
    }

    int pixelMetric(PixelMetric metric, const QStyleOption* option,
                    const QWidget* widget) const override {
        // The file dialog's columns leave no room for wider margins.
        const bool isCellMargin = metric == PM_FocusFrameHMargin &&
                                  isA(widget, "QAbstractItemView") &&
                                  !isA(widget->window(), "QFileDialog");
        return isCellMargin ? 6 : QProxyStyle::pixelMetric(metric, option, widget);
    }

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* result) const override {
        if (hint == SH_DialogButtonLayout)
            return QDialogButtonBox::GnomeLayout;
        return hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText
                   ? 0
                   : QProxyStyle::styleHint(hint, option, widget, result);
    }

    QIcon standardIcon(StandardPixmap icon, const QStyleOption* option,
                       const QWidget* widget) const override {
        return icon == SP_MessageBoxWarning ? iconOf(glyphs::warning, &Colours::warning)
                                            : QProxyStyle::standardIcon(icon, option, widget);
    }

private:
    static bool isA(const QWidget* widget, const char* type) {
        return widget && widget->inherits(type);
    }

    static void drawField(const QStyleOption& option, QPainter& painter, const QBrush& ground) {
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(option.state.testFlag(State_HasFocus) ? colours().accent : colours().border);
        painter.setBrush(ground);
        painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
        painter.restore();
    }
};

QPalette paletteOf(const Colours& c, bool dark) {
    const QColor button = dark ? blend(c.window, c.text, 0.06F) : c.base;
    QPalette palette(c.text, button, blend(c.window, Qt::white, dark ? 0.12F : 1.0F),
                     blend(c.border, Qt::black, 0.2F), c.border, c.text, c.text, c.base, c.window);
    palette.setColor(QPalette::AlternateBase, blend(c.base, c.text, 0.03F));
    palette.setColor(QPalette::Highlight, dark ? blend(c.base, c.accent, 0.5F) : c.accent);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::PlaceholderText, c.muted);
    palette.setColor(QPalette::Link, c.accent);
    palette.setColor(QPalette::ToolTipBase, c.base);
    palette.setColor(QPalette::ToolTipText, c.text);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText})
        palette.setColor(QPalette::Disabled, role, blend(c.window, c.text, 0.4F));
    return palette;
}

QString sheetOf(const Colours& c, const QPalette& palette) {
    QString sheet = themeSheet;
    const std::initializer_list<std::pair<const char*, QColor>> names{
        {"@window", c.window},
        {"@base", c.base},
        {"@text", c.text},
        {"@muted", c.muted},
        {"@border", c.border},
        {"@accent", c.accent},
        {"@button", palette.button().color()},
        {"@disabled", palette.color(QPalette::Disabled, QPalette::Text)},
        {"@hover", blend(c.window, c.text, 0.09F)},
        {"@handle", blend(c.window, c.text, 0.25F)},
        {"@selection", blend(c.window, c.accent, 0.22F)},
        {"@strong", blend(c.accent, c.text, 0.2F)}};
    for (const auto& [name, colour] : names)
        sheet.replace(name, colour.name());
    return sheet;
}

} // namespace

void Theme::setDark(bool dark) {
    m_dark = dark;
    // A style sheet caches palettes, so it is removed while they change.
    qApp->setStyleSheet({});
    if (!dynamic_cast<FlatStyle*>(QApplication::style()))
        QApplication::setStyle(new FlatStyle);
    const QPalette palette = paletteOf(colours(), isDark());
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
    QPalette ofMenus = palette; // Menu icons keep the colour of text.
    ofMenus.setColor(QPalette::Highlight, blend(colours().base, colours().accent, 0.22F));
    ofMenus.setColor(QPalette::HighlightedText, colours().text);
    QApplication::setPalette(ofMenus, "QMenu");
    qApp->setStyleSheet(sheetOf(colours(), palette));
    emit changed();
}

Theme& theme() {
    static Theme instance;
    return instance;
}

const Colours& colours() {
    return theme().isDark() ? darkColours : lightColours;
}

QColor blend(const QColor& under, const QColor& over, float share) {
    const auto mix = [share](float a, float b) { return a + (b - a) * share; };
    return QColor::fromRgbF(mix(under.redF(), over.redF()), mix(under.greenF(), over.greenF()),
                            mix(under.blueF(), over.blueF()));
}

QColor faded(QColor colour, float opacity) {
    colour.setAlphaF(opacity);
    return colour;
}

} // namespace hone::gui
