#include "ui/terminal/ProcessesPane.h"

#include "core/engine/Session.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"
#include "ui/code/PaneColumn.h"
#include "ui/terminal/GridSearch.h"
#include "ui/terminal/LogView.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QDateTime>
#include <QHeaderView>
#include <QPushButton>
#include <QSplitter>
#include <QTreeWidget>

namespace paddock {

namespace {

enum ProcessColumn { StateColumn, CommandColumn, StartColumn };
constexpr int daemonIdRole = Qt::UserRole;

Result<std::shared_ptr<Sandbox>> runningSandbox(Session &session)
{
    if (auto sandbox = session.workspace.sandbox.running())
        return sandbox;
    return fail("The sandbox has stopped, and its processes with it.");
}

Task<Result<>> stopDaemonOf(Result<std::shared_ptr<Sandbox>> sandbox, QString id)
{
    if (!sandbox)
        co_return fail(sandbox.error());
    co_return co_await (*sandbox)->stopDaemon(id);
}

StatusLook daemonLook(const Daemon &daemon)
{
    if (daemon.running)
        return statusLook(CallStatus::Running);
    if (daemon.end && daemon.end->reason == ProcessEnd::Reason::Stopped)
        return {"Stopped", "cancelled"};
    if (daemon.end && daemon.end->exitCode != 0)
        return {QString("Exit %1").arg(daemon.end->exitCode), "failed", Color::Danger};
    return {"Ended", "check"};
}

void fillRow(QTreeWidgetItem &item, const Daemon &daemon)
{
    constexpr int longestCommand = 300;
    const StatusLook look = daemonLook(daemon);
    item.setData(StateColumn, daemonIdRole, daemon.id);
    item.setIcon(StateColumn, Theme::icon(look.icon, look.color));
    item.setText(StateColumn, look.word);
    item.setToolTip(StateColumn, plainToolTip(daemon.end ? daemon.end->explanation : QString()));
    item.setText(CommandColumn, revealHidden(daemon.command.left(longestCommand).simplified()));
    item.setToolTip(CommandColumn, plainToolTip(QString("Process %1\n%2").arg(daemon.id, daemon.command)));
    item.setText(StartColumn,
                 QLocale().toString(QDateTime::fromMSecsSinceEpoch(daemon.startedAt).time(), "HH:mm"));
}

} // namespace

ProcessesPane::ProcessesPane(Workbench &workbench)
    : m_workbench(workbench),
      m_list(named(new QTreeWidget, "processList", "Background processes")),
      m_log(named(new LogView, "processLog", "Process log")),
      m_input(named(new QLineEdit, "processInput", "Input for the process")),
      m_stop(pushButton("stopProcess", "Stop", Role::Danger))
{
    named(this, "processesPane", "Processes");
    setFocusProxy(m_list);
    m_list->setHeaderLabels({"State", "Command", "Started"});
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setFrameShape(QFrame::NoFrame);
    padRows(m_list);
    m_list->setMinimumSize(120, 20);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_list->header()->setSectionResizeMode(CommandColumn, QHeaderView::Stretch);
    auto *sides = new QSplitter;
    sides->setChildrenCollapsible(false);
    sides->addWidget(m_list);
    sides->addWidget(makeLogSide());
    sides->setSizes({4500, 5500});
    addWidget(
        new EmptyState("process", "No background processes",
                       "Servers and other commands that are left running appear here, with their logs."));
    addWidget(sides);

    m_logPause.setSingleShot(true);
    m_logPause.setInterval(std::chrono::milliseconds(33));
    m_logPause.callOnTimeout(this, &ProcessesPane::fetchLog);
    connect(m_list, &QTreeWidget::currentItemChanged, this, &ProcessesPane::followChoice);
    connect(m_stop, &QPushButton::clicked, this, &ProcessesPane::stopChosen);
    connect(m_input, &QLineEdit::returnPressed, this, &ProcessesPane::sendInput);
    connect(&workbench, &Workbench::sandboxChanged, this, &ProcessesPane::fetchDaemons);
    connect(&workbench, &Workbench::threadOpened, this, [this] {
        showDaemons({});
        fetchDaemons();
    });
}

QWidget *ProcessesPane::makeLogSide()
{
    m_stop->setToolTip("End this process and all its children");
    QHBoxLayout *controls = toolRow();
    controls->setContentsMargins(6, 3, 6, 3);
    controls->addWidget(m_input, 1);
    controls->addWidget(new GridSearch(m_log, "processSearch"));
    controls->addWidget(m_stop);
    auto *side = new QWidget;
    paneColumn(side, controls, m_log);
    return side;
}

void ProcessesPane::showEvent(QShowEvent *)
{
    fetchLog();
}

void ProcessesPane::fetchDaemons()
{
    if (!m_workbench.hasThread())
        return;
    m_workbench.inSession(
        [](Session &session) { return runningSandbox(session).map(&Sandbox::daemons); }, this,
        [this](const Result<QList<Daemon>> &daemons) { showDaemons(daemons.value_or(QList<Daemon>())); });
}

void ProcessesPane::showDaemons(const QList<Daemon> &daemons)
{
    m_daemons = daemons;
    const auto idAt = [this](int row) {
        return m_list->topLevelItem(row)->data(StateColumn, daemonIdRole).toString();
    };
    QTreeWidgetItem *added = nullptr;
    {
        const QSignalBlocker quiet(m_list);
        for (int row = m_list->topLevelItemCount() - 1; row >= 0; --row) {
            if (std::ranges::count(daemons, idAt(row), &Daemon::id) == 0)
                delete m_list->topLevelItem(row);
        }
        for (int row = 0; row < daemons.size(); ++row) {
            if (row == m_list->topLevelItemCount() || idAt(row) != daemons[row].id)
                m_list->insertTopLevelItem(row, added = new QTreeWidgetItem);
            fillRow(*m_list->topLevelItem(row), daemons[row]);
        }
        if (added && (!chosen() || !chosen()->running))
            m_list->setCurrentItem(added);
    }
    setCurrentIndex(daemons.isEmpty() ? 0 : 1);
    followChoice();
}

const Daemon *ProcessesPane::chosen() const
{
    const int row = m_list->currentIndex().row();
    return row >= 0 && row < m_daemons.size() ? &m_daemons[row] : nullptr;
}

void ProcessesPane::followChoice()
{
    const Daemon daemon = chosen() ? *chosen() : Daemon{.running = false};
    m_stop->setEnabled(daemon.running);
    m_input->setEnabled(daemon.running && daemon.acceptsInput);
    m_input->setPlaceholderText(m_input->isEnabled() ? "Send a line of input"
                                                     : "This process takes no input");
    if (std::exchange(m_shown, daemon.id) != daemon.id) {
        m_logEnd = 0;
        m_log->setOutput({});
    }
    fetchLog();
}

// Each fetch asks to be told once of further output, so a flood costs one fetch a frame.
void ProcessesPane::fetchLog()
{
    const int request = ++m_logRequest;
    if (m_shown.isEmpty() || !isVisible())
        return;
    const auto more = CoreClient::callback(this, [this, request] {
        if (request == m_logRequest)
            m_logPause.start();
    });
    m_workbench.inSession(
        [id = m_shown, from = m_logEnd, more](Session &session) {
            return runningSandbox(session).and_then([&](const auto &sandbox) {
                connect(
                    sandbox.get(), &Sandbox::daemonOutput, sandbox.get(), [more] { more(); },
                    Qt::SingleShotConnection);
                return sandbox->daemonLog(id, from).map([&](DaemonLog log) {
                    log.bytes = session.state.secrets().scrub(log.bytes);
                    return log;
                });
            });
        },
        this,
        [this, request](const Result<DaemonLog> &log) {
            if (request != m_logRequest || !log)
                return;
            if (log->start > m_logEnd)
                m_log->write(OutputStream::Out,
                             QString("\n[... %1 bytes left out ...]\n").arg(log->start - m_logEnd).toUtf8());
            if (!log->bytes.isEmpty())
                m_log->write(OutputStream::Out, log->bytes);
            m_logEnd = log->end;
        });
}

void ProcessesPane::sendInput()
{
    m_workbench.inSession([id = m_shown, line = m_input->text().toUtf8()](Session &session) {
        return runningSandbox(session).and_then(
            [&](const auto &sandbox) { return sandbox->writeToDaemon(id, line + '\n'); });
    });
    m_input->clear();
}

void ProcessesPane::stopChosen()
{
    if (chosen() && chosen()->running)
        m_workbench.inSession(
            [id = m_shown](Session &session) { return stopDaemonOf(runningSandbox(session), id); });
}

} // namespace paddock
