#include "ui/window/SettingsDialog.h"

#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QScrollArea>
#include <QStackedWidget>

namespace paddock {

SettingsDialog::SettingsDialog(QList<SettingsPage> pages, QWidget *parent)
    : QDialog(parent),
      m_pages(std::move(pages)),
      m_list(named(new QListWidget, "settingsPages", "Pages of settings")),
      m_stack(new QStackedWidget)
{
    setObjectName("settingsDialog");
    setWindowTitle("Settings");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(dialogSize(parent, {900, 760}));

    std::ranges::sort(m_pages, {}, &SettingsPage::order);
    for (const SettingsPage &page : std::as_const(m_pages)) {
        new QListWidgetItem(Theme::icon(page.icon), page.title, m_list);
        auto *scroller = new QScrollArea;
        scroller->setFrameShape(QFrame::NoFrame);
        scroller->setWidgetResizable(true);
        m_stack->addWidget(scroller);
    }
    m_list->setIconSize({18, 18});
    m_list->setFixedWidth(m_list->sizeHintForColumn(0) + 64);

    QLabel *title = plainLabel({}, Role::Title);
    title->setContentsMargins(9, 0, 0, 0);
    connect(m_list, &QListWidget::currentTextChanged, title, &QLabel::setText);
    connect(m_list, &QListWidget::currentRowChanged, this, &SettingsDialog::present);
    QPushButton *close = pushButton("closeSettings", "Close");
    connect(close, &QPushButton::clicked, this, &QDialog::accept);

    auto *content = new QVBoxLayout;
    content->setContentsMargins(12, 14, 12, 12);
    content->addWidget(title);
    content->addWidget(m_stack, 1);
    content->addWidget(close, 0, Qt::AlignRight);
    auto *row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(m_list);
    row->addLayout(content, 1);
}

void SettingsDialog::showPage(const QString &id)
{
    const auto found = std::ranges::find(m_pages, id, &SettingsPage::id);
    m_list->setCurrentRow(found == m_pages.end() ? 0 : found - m_pages.begin());
    show();
    raise();
    activateWindow();
}

void SettingsDialog::present(int row)
{
    auto *scroller = static_cast<QScrollArea *>(m_stack->widget(row));
    if (!scroller)
        return;
    if (!scroller->widget())
        scroller->setWidget(m_pages[row].create());
    m_stack->setCurrentIndex(row);
}

} // namespace paddock
