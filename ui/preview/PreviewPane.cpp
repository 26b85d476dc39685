#include "ui/preview/PreviewPane.h"

#include "base/System.h"
#include "core/engine/Session.h"
#include "ui/code/PaneColumn.h"
#include "ui/preview/SealedView.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QLabel>
#include <QLineEdit>
#include <QStackedWidget>
#include <QToolButton>

namespace paddock {

PreviewPane::PreviewPane(Workbench &workbench)
    : m_workbench(workbench),
      m_address(named(new QLineEdit, "previewAddress", tr("File or address to preview"))),
      m_blockedLabel(named(plainLabel({}, Role::Warning), "previewBlocked", tr("Blocked requests"))),
      m_pages(new QStackedWidget),
      m_empty(new EmptyState("globe", {}, {})),
      m_reloadFile(this, 300, [this] { reload(); })
{
    setObjectName("previewPane");
    buildLayout();
    showIntroduction();
    connect(m_address, &QLineEdit::returnPressed, this, [this] { open(m_address->text()); });
    connect(&workbench, &Workbench::threadOpened, this, &PreviewPane::showIntroduction);
    connect(&workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        if (m_view && m_target.port == 0 && event.is<event::Snapshot>() &&
            !event.data["files"].toArray().isEmpty())
            m_reloadFile.request();
    });
}

void PreviewPane::buildLayout()
{
    QToolButton *back = iconButton("previewBack", "arrow-left", tr("Back"));
    QToolButton *again = iconButton("previewReload", "refresh", tr("Reload"));
    connect(back, &QToolButton::clicked, this, [this] {
        if (m_view)
            m_view->back();
    });
    connect(again, &QToolButton::clicked, this, &PreviewPane::reload);
    m_address->setPlaceholderText(tr("index.html, or localhost:3000"));

    QHBoxLayout *tools = toolRow();
    tools->addWidget(back);
    tools->addWidget(again);
    tools->addWidget(m_address, 1);
    tools->addWidget(m_blockedLabel);
    m_pages->addWidget(m_empty);
    paneColumn(this, tools, m_pages);
    setFocusProxy(m_address);
}

void PreviewPane::open(const QString &address)
{
    const QString workspace = m_workbench.currentThread().settings.workspace;
    if (address.trimmed().isEmpty())
        return showIntroduction();
    m_address->setText(address);
    if (workspace.isEmpty())
        return showEmpty(tr("There is nothing to preview"), tr("Open a folder first."));
    const Result<PreviewTarget> target = PreviewTarget::parse(address, workspace);
    if (!target)
        return showEmpty(tr("This cannot be previewed"), target.error().message);

    const QByteArray secret = (randomId() + randomId() + randomId()).toLatin1();
    const auto openGate = [target = *target, secret,
                           thread = m_workbench.currentThread().id](Engine &engine) {
        return openPreviewGate({engine.session(thread).value_or(nullptr), secret, target.port},
                               target.page.path());
    };
    m_workbench.core().inEngine(
        openGate, this,
        [this, target = *target, secret, cancel = m_opening.restart()](const Result<OpenGate> &gate) {
            if (cancel.stop_requested())
                closeGate(gate.value_or(OpenGate()));
            else if (gate)
                present(target, *gate, secret);
            else
                showEmpty(target.port > 0 ? tr("Nothing answers on port %1").arg(target.port)
                                          : tr("This file cannot be previewed"),
                          gate.error().message);
        });
}

void PreviewPane::present(const PreviewTarget &target, const OpenGate &gate, const QByteArray &secret)
{
    showEmpty({}, {});
    m_target = target;
    m_gate = gate;
    m_view = new SealedView(gate.port, target.port, secret);
    m_pages->setCurrentIndex(m_pages->addWidget(m_view));
    connect(m_view, &SealedView::blocked, this, &PreviewPane::noteBlocked);
    connect(m_view, &SealedView::pageChanged, this, [this](const QUrl &page) {
        m_target.page = page;
        m_address->setText(m_target.address());
    });
    m_view->open(target.page);
}

void PreviewPane::noteBlocked(const QUrl &url)
{
    constexpr qsizetype mostListed = 20;
    const QString address = url.toDisplayString().left(90);
    if (m_blocked.contains(address) || m_blocked.size() == mostListed)
        return;
    m_blocked.append(address);
    m_blockedLabel->setText(
        tr("%1%2 blocked").arg(m_blocked.size()).arg(m_blocked.size() == mostListed ? "+" : ""));
    m_blockedLabel->setToolTip(
        plainToolTip(tr("The preview loads nothing from outside the sandbox:\n") + m_blocked.join('\n')));
    m_blockedLabel->show();
}

void PreviewPane::reload()
{
    m_blocked.clear();
    m_blockedLabel->hide();
    if (m_view)
        m_view->reload();
    else
        open(m_address->text());
}

void PreviewPane::closeGate(const OpenGate &gate)
{
    if (gate.port > 0)
        m_workbench.core().inEngine([gate](Engine &) { delete gate.gate; }, this, [](const Result<> &) {});
}

void PreviewPane::showEmpty(const QString &title, const QString &text)
{
    m_opening.restart();
    delete std::exchange(m_view, nullptr);
    closeGate(std::exchange(m_gate, {}));
    m_blocked.clear();
    m_blockedLabel->hide();
    m_empty->setText(title, text);
}

void PreviewPane::showIntroduction()
{
    m_address->clear();
    showEmpty(tr("Preview a page"),
              tr("Enter an HTML file of the workspace, or the port of a server that runs inside the sandbox. "
                 "The page can load nothing from anywhere else."));
}

} // namespace paddock
