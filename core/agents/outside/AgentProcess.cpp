#include "core/agents/outside/AgentProcess.h"

#include "base/Carried.h"
#include "core/thread/Folders.h"
#include "core/workspace/HostAccount.h"

#include <QFile>
#include <QFileInfo>
#include <QRegularExpression>
#include <QTimer>

#include <csignal>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace paddock {

namespace {

constexpr qsizetype keptComplaintBytes = 1000;

// Its settings start programs on this machine, and its login is beside them.
Result<> checkHomeIsOutside(const OutsideAgent &agent, const QStringList &hidden)
{
    for (const QString &own : {agent.home(), agent.home() + '/' + agent.loginFile}) {
        const QFileInfo file(own);
        const QString real = file.exists() ? file.canonicalFilePath() : own;
        const auto around =
            std::ranges::find_if(hidden, [&](const QString &folder) { return isWithin(real, folder); });
        if (around != hidden.end())
            return fail(
                QString("%1 keeps its login and settings in %2, which commands could reach as part of "
                        "%3. Choose a workspace and writable mounts that do not hold it.")
                    .arg(agent.title, own, *around),
                Error::Kind::Usage);
    }
    return {};
}

} // namespace

Blindfold Blindfold::over(const Paths &paths, const Settings &settings, const SandboxInfo &sandbox)
{
    QStringList folders{paths.data, sandbox.workspace, projectFolder(settings)};
    for (const Mount &mount : sandbox.mounts)
        folders.append(mount.writable ? mount.path : QString());
    Blindfold blindfold;
    for (const QString &folder : std::as_const(folders)) {
        if (QFileInfo(folder).isDir())
            blindfold.hidden.append(QFileInfo(folder).canonicalFilePath());
    }
    blindfold.folder = blindfold.hidden.contains(sandbox.shownWorkspace()) ? sandbox.shownWorkspace()
                                                                           : blindfold.hidden.value(0);
    blindfold.hidden.sort();
    blindfold.hidden.removeDuplicates();
    return blindfold;
}

AgentProcess::~AgentProcess()
{
    m_process.disconnect();
    signalAll(SIGKILL);
    m_process.waitForFinished();
}

Result<> AgentProcess::start(const Blindfold &blindfold, const Launch &launch)
{
    const QString program = m_agent.findProgram(blindfold.hidden);
    const QString bubblewrap = findProgramOutside("bwrap", blindfold.hidden);
    if (program.isEmpty())
        return fail(
            QString("%1 is not installed: there is no `%2` on PATH outside the workspace. Install it, "
                    "sign in with `%3`, and try again.")
                .arg(m_agent.title, m_agent.program, m_agent.signIn),
            Error::Kind::NotFound);
    if (bubblewrap.isEmpty())
        return fail(m_agent.title + " is not started without bubblewrap, which hides the workspace from it. "
                                    "Install the package bubblewrap.");
    if (auto outside = checkHomeIsOutside(m_agent, blindfold.hidden); !outside)
        return outside;

    QStringList arguments{"--die-with-parent", "--dev-bind", "/", "/"};
    for (const QString &folder : blindfold.hidden)
        arguments << "--tmpfs" << folder;
    if (!launch.scratchFolder.isEmpty())
        arguments << "--tmpfs" << launch.scratchFolder;
    QFile file;
    if (!launch.fileName.isEmpty()) {
        if (!file.open(memfd_create("history", MFD_CLOEXEC), QFile::ReadWrite, QFile::AutoCloseHandle) ||
            file.write(launch.file) != launch.file.size() || !file.seek(0))
            return fail("The conversation cannot be handed over: " + file.errorString());
        arguments << "--file" << QString::number(file.handle()) << launch.fileName;
    }
    arguments << "--chdir" << blindfold.folder << "--" << program << launch.arguments;

    QProcessEnvironment environment = hostEnvironment();
    environment.insert("GIT_CEILING_DIRECTORIES", QFileInfo(blindfold.folder).path());
    for (const auto &[name, value] : launch.variables.asKeyValueRange())
        environment.insert(name, value);
    m_process.setProcessEnvironment(environment);
    m_process.setWorkingDirectory("/");
    m_process.setChildProcessModifier([passed = file.handle()] {
        setsid();
        close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
        fcntl(passed, F_SETFD, 0);
    });
    QObject::connect(&m_process, &QProcess::readyReadStandardOutput, [this] { readOutput(); });
    QObject::connect(&m_process, &QProcess::readyReadStandardError, [this] {
        m_complaints = (m_complaints + m_process.readAllStandardError()).right(keptComplaintBytes);
    });
    QObject::connect(&m_process, &QProcess::finished, [this](int code) {
        signalAll(SIGKILL);
        m_group = 0;
        m_gone.resolve(true);
        end(QString("ended unexpectedly, with status %1.").arg(code));
    });
    m_process.start(bubblewrap, arguments);
    if (!m_process.waitForStarted())
        return fail(QString("Cannot start %1: %2.").arg(bubblewrap, m_process.errorString()));
    m_group = pid_t(m_process.processId());
    return {};
}

void AgentProcess::readOutput()
{
    const auto lines = m_lines.feed(m_process.readAllStandardOutput());
    if (!lines) {
        signalAll(SIGKILL);
        return end(QString("sent a message of more than %1 MiB.").arg(maxLineBytes >> 20));
    }
    for (const QByteArray &line : *lines) {
        if (!m_hasEnded)
            onLine(line);
    }
}

void AgentProcess::end(const QString &how)
{
    static const QRegularExpression colours("\x1b\\[[0-9;]*m");
    const QString said = QString::fromUtf8(m_complaints).remove(colours).simplified();
    if (!std::exchange(m_hasEnded, true))
        onEnd({m_agent.title + ' ' + how + (said.isEmpty() ? QString() : " It said: " + said)});
}

void AgentProcess::send(const QByteArray &line)
{
    if (m_group != 0 && !m_hasEnded)
        m_process.write(line + '\n');
}

void AgentProcess::signalAll(int signal)
{
    if (m_group != 0)
        kill(-m_group, signal);
}

void AgentProcess::setFrozen(bool frozen)
{
    signalAll(frozen ? SIGSTOP : SIGCONT);
}

Task<> AgentProcess::stop(std::chrono::milliseconds grace)
{
    m_hasEnded = true;
    if (m_group == 0)
        co_return;
    QTimer deadline;
    deadline.callOnTimeout([this] { signalAll(SIGKILL); });
    if (grace.count() == 0) {
        signalAll(SIGKILL);
    } else {
        m_process.closeWriteChannel();
        deadline.start(grace);
    }
    co_await Deferred(m_gone);
}

} // namespace paddock
