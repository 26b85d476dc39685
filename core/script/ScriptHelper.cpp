#include "core/script/ScriptHelper.h"

#include "base/Json.h"
#include "base/System.h"

namespace paddock {

namespace {

QString preludeFor(const QString &role)
{
    const auto part = [](const QString &name) { return loadFile(":/script/" + name + ".js").value(); };
    return QString::fromUtf8("(function (host) {\n" + part("common") + part(role) + "return handlers;\n})");
}

} // namespace

ScriptHelper::ScriptHelper(const QString &role, const ScriptLimits &limits, Receiver receiver)
    : m_limits(limits),
      m_receiver(std::move(receiver)),
      m_lines(limits.memoryBytes()),
      m_process(programPath("paddock-script"), {QString::number(limits.memoryBytes())})
{
    QObject::connect(&m_process, &QProcess::readyReadStandardOutput, &m_process, [this] { readOutput(); });
    m_process.write(jsonText(preludeFor(role)) + '\n');
    m_tasks.spawn(reportExit());
}

void ScriptHelper::send(const QJsonObject &message)
{
    if (m_stopped)
        return;
    ++m_unanswered;
    m_process.write(jsonText(message) + '\n');
}

void ScriptHelper::stop()
{
    m_stopped = true;
    m_process.kill();
}

void ScriptHelper::readOutput()
{
    const auto lines = m_lines.feed(m_process.readAllStandardOutput());
    if (!lines)
        return reportFailure("The script sent a message larger than its memory limit.");
    for (const QByteArray &line : *lines) {
        if (!m_stopped)
            receive(line);
    }
}

void ScriptHelper::receive(const QByteArray &line)
{
    if (line == "cpu") {
        m_spentBudget = QString("The code used more than its %1 s of processor time (scripts.cpuSeconds). "
                                "Look for an endless loop.")
                            .arg(m_limits.cpuSeconds);
    } else if (line == "memory") {
        m_spentBudget = QString("The code needed more than its %1 MiB of memory (scripts.memoryMiB). "
                                "Work on smaller pieces.")
                            .arg(m_limits.memoryMiB);
    }
    const QJsonObject message = parseJson(line).value_or(QJsonValue()).toObject();
    const QString type = message["type"].toString();
    // The rest of a line that the notice above cut in two.
    if (type.isEmpty())
        return;

    if (!m_spentBudget.isEmpty() && type != "log")
        return reportFailure(m_spentBudget, message);
    if (type == "failed")
        return reportFailure(message["message"].toString(), message);
    if (type == "idle")
        --m_unanswered;
    m_receiver(type, message);
}

void ScriptHelper::reportFailure(const QString &message, QJsonObject details)
{
    if (m_stopped)
        return;
    stop();
    details["message"] = message;
    m_receiver("failed", details);
}

Task<> ScriptHelper::reportExit()
{
    const Result<int> exitCode = co_await m_process.exitCode();
    // A failed start is known at once, while the owner is still being made.
    co_await sleepFor({});
    const QString complaint = QString::fromUtf8(m_process.readAllStandardError()).trimmed();
    if (!m_spentBudget.isEmpty())
        reportFailure(m_spentBudget);
    else
        reportFailure(exitCode ? "paddock-script ended unexpectedly. " + complaint
                               : exitCode.error().message);
}

} // namespace paddock
