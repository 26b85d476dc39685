#include "ui/inspector/ReportPages.h"

#include "ui/code/CodeView.h"
#include "ui/files/ImageView.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"

#include <QCheckBox>
#include <QFormLayout>

namespace paddock {

FactsPage::FactsPage()
    : m_form(new QFormLayout),
      m_sharesTitle(wrappedLabel({}, Role::Muted)),
      m_shares(named(new ShareBar, "inspectorShares", QObject::tr("Shares"))),
      m_image(new ImageView)
{
    m_form->setVerticalSpacing(4);
    m_form->setHorizontalSpacing(12);
    m_sharesTitle->setFont(Theme::smallFont());
    m_shares->setContentsMargins(0, 0, 0, 6);
    m_image->setMinimumHeight(180);
    auto *content = new QWidget;
    auto *column = new QVBoxLayout(content);
    column->setContentsMargins(10, 8, 10, 8);
    column->addWidget(m_sharesTitle);
    column->addWidget(m_shares);
    column->addLayout(m_form);
    column->addWidget(m_image, 1);
    column->addStretch();
    content->setBackgroundRole(QPalette::Base);
    setWidget(content);
    setWidgetResizable(true);
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void FactsPage::setReport(const Report &report)
{
    m_sharesTitle->setText(report.sharesTitle);
    m_sharesTitle->setVisible(!report.sharesTitle.isEmpty());
    m_shares->setShares(report.shares);
    m_image->setImage(report.image);
    m_image->setVisible(!report.image.isNull());
    if (std::exchange(m_facts, report.facts) == report.facts)
        return;
    while (m_form->rowCount() > 0)
        m_form->removeRow(0);
    for (const Fact &fact : report.facts) {
        QLabel *value = wrappedLabel(fact.value);
        value->setObjectName("fact:" + fact.name);
        value->setAlignment(Qt::AlignLeft | Qt::AlignTop);
        QLabel *name = plainLabel(fact.name, Role::Muted);
        name->setAlignment(Qt::AlignLeft | Qt::AlignTop);
        m_form->addRow(name, value);
    }
}

TextPage::TextPage(const QString &objectName)
    : m_caption(new ElidedLabel(Role::Muted)),
      m_raw(named(new QCheckBox(QObject::tr("Raw")), objectName + "Raw",
                  QObject::tr("Show exactly what was sent or stored"))),
      m_view(new CodeView)
{
    m_view->setObjectName(objectName);
    m_view->setLineNumbersShown(false);
    m_view->setWrapped(true);
    m_view->document()->setDocumentMargin(8);
    m_view->setRevealsHiddenCharacters(true);
    m_raw->setToolTip(m_raw->accessibleName());
    m_raw->setFont(Theme::smallFont());
    m_caption->setFont(Theme::smallFont());
    connect(m_raw, &QCheckBox::toggled, this, &TextPage::refresh);

    QHBoxLayout *row = toolRow();
    row->setContentsMargins(8, 2, 8, 2);
    row->addWidget(m_caption, 1);
    row->addWidget(m_raw);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_view, 1);
    column->addLayout(row);
    m_view->setMinimumHeight(30);
}

void TextPage::setReportText(const ReportText &text)
{
    m_text = text;
    if (isVisible())
        refresh();
}

void TextPage::showEvent(QShowEvent *)
{
    refresh();
}

void TextPage::refresh()
{
    const bool raw = m_raw->isChecked() && !m_text.raw.isEmpty();
    m_raw->setEnabled(!m_text.raw.isEmpty());
    m_caption->setText(raw ? QString() : revealHidden(m_text.caption.left(1000)));
    m_view->setAccessibleName(m_text.title);
    m_view->setPlaceholderText(m_text.placeholder);
    if (const QString text = raw ? m_text.raw : m_text.text; text != m_view->text())
        m_view->setText(text, raw ? QString() : m_text.language);
}

} // namespace paddock
