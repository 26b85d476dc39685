#include "ui/preview/PreviewPane.h"

#include "base/System.h"
#include "core/engine/Session.h"
#include "ui/code/CodeView.h"
#include "ui/code/PaneColumn.h"
#include "ui/preview/SealedView.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QDesktopServices>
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
    m_screenshot = iconButton("previewScreenshot", "image", tr("Send a screenshot to the prompt"));
    m_browser = iconButton("previewInBrowser", "external", tr("Open this port in your browser"));
    connect(m_screenshot, &QToolButton::clicked, this,
            [this] { emit m_workbench.requests().attach(m_view->grab().toImage()); });
    connect(m_browser, &QToolButton::clicked, this, &PreviewPane::openInBrowser);
    tools->addWidget(m_screenshot);
    tools->addWidget(m_browser);
    m_pages->addWidget(m_empty);
    m_console = makeConsole();
    paneColumn(this, tools, m_pages)->addWidget(m_console);
    setFocusProxy(m_address);
}

QWidget *PreviewPane::makeConsole()
{
    m_errorCount = named(plainLabel({}, Role::Danger), "previewErrorCount", tr("Errors on the console"));
    m_errorText = named(new CodeView, "previewErrors", tr("Errors on the console"));
    m_errorText->setLineNumbersShown(false);
    m_errorText->setFixedHeight(4 * QFontMetrics(Theme::monoFont()).lineSpacing() + 12);
    QToolButton *send = textButton("quotePreviewErrors", "chat", tr("Send to the prompt"), {});
    connect(send, &QToolButton::clicked, this, [this] {
        emit m_workbench.requests().quote(tr("Errors on the console of %1").arg(m_target.address()),
                                          m_errors.join('\n'));
    });
    QHBoxLayout *row = toolRow();
    row->addWidget(m_errorCount, 1);
    row->addWidget(send);
    auto *console = new QWidget;
    paneColumn(console, row, m_errorText);
    return console;
}

void PreviewPane::showErrors(const QStringList &errors)
{
    m_errors = errors;
    m_errorCount->setText(countOf(errors.size(), "error") + tr(" on the console"));
    m_errorText->updateText(errors.join('\n'));
    m_console->setVisible(!errors.isEmpty());
}

void PreviewPane::openInBrowser()
{
    const auto browse = [this] {
        const QString address = QString("localhost:%1").arg(m_browserGate.port);
        QDesktopServices::openUrl(QUrl("http://" + address + m_target.page.toString(QUrl::FullyEncoded)));
        m_workbench.frame().showBanner({"browserPort",
                                        tr("The sandbox's port %1 is open to this machine, as %2. In your "
                                           "browser the page can reach the network.")
                                            .arg(m_target.port)
                                            .arg(address),
                                        Color::Accent,
                                        {{tr("Close the port"), [this] { closeForBrowser(); }}}});
    };
    if (m_browserGate.port > 0)
        return browse();
    m_browser->setEnabled(false);
    m_workbench.core().inEngine(
        [port = m_target.port, thread = m_workbench.currentThread().id](Engine &engine) {
            return openPreviewGate({engine.session(thread).value_or(nullptr), {}, port}, {});
        },
        this,
        [this, browse, cancel = m_opening.token()](const Result<OpenGate> &gate) {
            if (cancel.stop_requested())
                return closeGate(gate.value_or(OpenGate()));
            m_browser->setEnabled(true);
            m_browserGate = gate.value_or(OpenGate());
            gate ? browse() : m_workbench.showError(gate.error());
        });
}

void PreviewPane::closeForBrowser()
{
    if (m_browserGate.port > 0)
        m_workbench.frame().hideBanner("browserPort");
    closeGate(std::exchange(m_browserGate, {}));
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
    m_screenshot->setEnabled(true);
    m_browser->setEnabled(target.port > 0);
    connect(m_view, &SealedView::loading, this, [this] { showErrors({}); });
    connect(m_view, &SealedView::complained, this, [this](const QString &error) {
        constexpr qsizetype mostKept = 100;
        constexpr qsizetype longest = 2000;
        if (m_errors.size() < mostKept && !m_errors.contains(error.left(longest)))
            showErrors(m_errors + QStringList(error.left(longest)));
    });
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
    closeForBrowser();
    showErrors({});
    m_screenshot->setEnabled(false);
    m_browser->setEnabled(false);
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
