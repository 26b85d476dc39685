#include "core/exchange/InstalledSessions.h"

#include "core/config/OutsideAgents.h"
#include "core/engine/Engine.h"
#include "core/text/Text.h"

#include <QDateTime>
#include <QDirIterator>

namespace paddock {

namespace {

constexpr qsizetype maxListed = 500;
constexpr qint64 headBytes = 256 << 10;
constexpr qsizetype maxTitleLength = 100;

QList<InstalledSession> newestFiles()
{
    QList<InstalledSession> found;
    for (const OutsideAgent &agent : outsideAgents()) {
        const QString folder = agent.home() + (agent.name == "codex" ? "/sessions" : "/projects");
        for (QDirIterator files(folder, {"*.jsonl"}, QDir::Files, QDirIterator::Subdirectories);
             files.hasNext();) {
            const QFileInfo file = files.nextFileInfo();
            if (!file.path().contains("/subagents") && !file.fileName().startsWith("agent-"))
                found.append({agent.name, {}, {}, file.filePath(), file.lastModified().toMSecsSinceEpoch()});
        }
    }
    std::ranges::sort(found, std::greater(), &InstalledSession::time);
    return found.mid(0, maxListed);
}

// Leaves the project empty for a file that holds no conversation of the user's.
void readHead(InstalledSession &session)
{
    QFile file(session.file);
    if (!file.open(QFile::ReadOnly))
        return;
    QByteArray head = file.read(headBytes);
    head += file.readLine(); // the first prompt may hold an image
    const Result<ImportedConversation> conversation = readConversation(head);
    const QList<Event> events = conversation ? conversation->events : QList<Event>();
    const auto prompt = std::ranges::find_if(events, &Event::is<event::Prompt>);
    if (prompt == events.end())
        return;
    const QString title =
        conversation->title.isEmpty() ? prompt->data["text"].toString() : conversation->title;
    session.title = headOf(title.simplified(), maxTitleLength);
    for (const QByteArray &line : head.split('\n')) {
        const QJsonValue record = parseJson(line).value_or(QJsonValue());
        if (record["payload"]["source"].toObject().contains("subagent"))
            return;
        session.project = record["cwd"].toString(record["payload"]["cwd"].toString());
        if (!session.project.isEmpty())
            return;
    }
}

} // namespace

QList<InstalledSession> installedSessions()
{
    QList<InstalledSession> sessions = newestFiles();
    std::ranges::for_each(sessions, readHead);
    sessions.removeIf([](const InstalledSession &session) { return session.project.isEmpty(); });
    QStringList projects;
    for (const InstalledSession &session : std::as_const(sessions))
        projects.append(session.project);
    projects.removeDuplicates();
    std::ranges::sort(sessions, {}, [&](const InstalledSession &one) {
        return std::pair(projects.indexOf(one.project), -one.time);
    });
    return sessions;
}

Task<Result<ImportReport>> continueSession(Engine &engine, InstalledSession session, QJsonObject options,
                                           ImportWatch watch)
{
    options["workspace"] = session.project;
    options["model"] = QJsonObject{{"provider", outsideAgentNamed(session.agent)->provider()}};
    // For the settings that a new thread there would get.
    const Result<Thread> draft = co_await engine.createThread(options);
    if (!draft)
        co_return fail(draft.error());
    co_await engine.closeSession(draft->id);
    co_return co_await importFile(engine, session.file, watch, draft->settings);
}

} // namespace paddock
