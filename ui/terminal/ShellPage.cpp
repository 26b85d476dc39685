#include "ui/terminal/ShellPage.h"

#include "core/engine/Session.h"
#include "ui/code/PaneColumn.h"
#include "ui/terminal/GridSearch.h"
#include "ui/terminal/Shell.h"
#include "ui/terminal/TerminalView.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QLabel>
#include <QPushButton>

namespace paddock {

ShellPage::ShellPage(Workbench &workbench, QString thread)
    : m_workbench(workbench),
      m_thread(std::move(thread)),
      m_view(named(new TerminalView, "terminalView", "Terminal")),
      m_state(named(new ElidedLabel, "terminalState", "State of the shell")),
      m_toggle(pushButton("toggleShell", {}))
{
    setFocusProxy(m_view);
    setRole(m_state, Role::Muted);
    QHBoxLayout *header = toolRow();
    header->setContentsMargins(10, 3, 6, 3);
    header->addWidget(m_state, 1);
    header->addWidget(new GridSearch(m_view, "terminalSearch"));
    header->addWidget(m_toggle);
    paneColumn(this, header, m_view);

    m_quiet.setSingleShot(true);
    m_quiet.setInterval(std::chrono::milliseconds(700));
    m_quiet.callOnTimeout(this, [this] {
        m_workbench.core().inSession(
            m_thread, [](Session &session) { return snapshotShellChanges(session); }, this,
            [](const Result<> &) {});
    });
    connect(m_toggle, &QPushButton::clicked, this, [this] { isRunning() ? stop() : start(); });
    connect(m_view, &TerminalView::sizeChanged, this,
            [this](TerminalSize size) { withShell([size](Shell &shell) { shell.resize(size); }); });
    connect(m_view, &TerminalView::input, this, [this](const QByteArray &bytes) {
        m_mayChange |= bytes.contains('\r');
        withShell([bytes](Shell &shell) { shell.write(bytes); });
    });
}

void ShellPage::withShell(std::function<void(Shell &)> work)
{
    if (m_shell)
        m_workbench.core().inEngine([shell = m_shell, work = std::move(work)](Engine &) { work(*shell); },
                                    this, [](const Result<> &) {});
}

void ShellPage::start()
{
    if (isRunning())
        return;
    m_shell = std::make_shared<Shell>();
    m_mayChange = false;
    m_view->reset();
    m_view->setFocus();
    showState("In the agent's sandbox. Changes are snapshotted as yours.");
    withShell([size = m_view->emulator().size()](Shell &shell) { shell.resize(size); });
    const OutputSink sink = CoreClient::callback(this, [this](OutputStream stream, const QByteArray &bytes) {
        m_view->write(stream, bytes);
        if (m_mayChange)
            m_quiet.start();
    });
    m_workbench.core().inSession(
        m_thread, [shell = m_shell, sink](Session &session) { return shell->run(session, sink); }, this,
        [this](const Result<ProcessEnd> &end) { showEnd(end); });
}

void ShellPage::stop()
{
    withShell([](Shell &shell) { shell.stop(); });
}

void ShellPage::showEnd(const Result<ProcessEnd> &end)
{
    m_shell.reset();
    m_quiet.stop();
    if (!end)
        m_view->write(OutputStream::Err, end.error().message.toUtf8().replace("\n", "\r\n"));
    const bool endedByUser =
        end && (end->reason == ProcessEnd::Reason::Exited || end->reason == ProcessEnd::Reason::Stopped);
    showState(!end          ? "The shell could not start."
              : endedByUser ? "The shell has ended."
                            : "The shell has ended. " + end->explanation);
}

void ShellPage::showState(const QString &text)
{
    m_state->setText(text);
    m_toggle->setText(isRunning() ? "End shell" : "New shell");
}

} // namespace paddock
