#include "gui/panes/verdict_view.h"

#include <QLabel>
#include <QVBoxLayout>

namespace hone::gui {

ColourRole colourOf(Verdict verdict) {
    return verdict == Verdict::Faster   ? &Colours::good
           : verdict == Verdict::Slower ? &Colours::bad
                                        : &Colours::text;
}

VerdictView::VerdictView(const QString& name)
    : m_row(new QHBoxLayout), m_headline(headingLabel(1.15)),
      m_detail(colouredLabel(&Colours::muted)) {
    m_headline->setObjectName(name);
    m_detail->setObjectName(name + "Detail");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    m_row->setSpacing(6);
    m_row->addWidget(m_headline, 1);
    layout->addLayout(m_row);
    layout->addWidget(m_detail);
}

void VerdictView::addButton(QWidget* button) {
    m_row->addWidget(button);
}

void VerdictView::present(const Assessment& assessment) {
    m_headline->setText(assessment.headline);
    setColour(m_headline, colourOf(assessment.verdict));
    setTextOrHide(m_detail, QString(assessment.detail + ' ' + assessment.advice).trimmed());
}

} // namespace hone::gui
