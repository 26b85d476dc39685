#include "core/config/OutsideAgents.h"

#include <QDir>
#include <QStandardPaths>

namespace paddock {

QString OutsideAgent::home() const
{
    const QString moved = qEnvironmentVariable(qPrintable(homeVariable));
    return moved.isEmpty() ? QDir::home().filePath(homeName) : QFileInfo(moved).absoluteFilePath();
}

QString OutsideAgent::findProgram(const QStringList &outsideOf) const
{
    return findProgramOutside(program, outsideOf);
}

QString findProgramOutside(const QString &program, const QStringList &folders)
{
    const auto isInside = [&](const QString &path) {
        const QString real = QFileInfo(path).canonicalFilePath() + '/';
        return std::ranges::any_of(folders, [&](const QString &one) { return real.startsWith(one + '/'); });
    };
    // A desktop's PATH often lacks the folder that their installers use.
    for (const QString &folder :
         qEnvironmentVariable("PATH").split(':') + QStringList(QDir::home().filePath(".local/bin"))) {
        if (!folder.startsWith('/'))
            continue;
        QString found = QStandardPaths::findExecutable(program, {folder});
        if (!found.isEmpty() && !isInside(folder) && !isInside(found))
            return found;
    }
    return {};
}

const QList<OutsideAgent> &outsideAgents()
{
    static const QList<OutsideAgent> all{
        {"claude-code", "Claude Code", "claude", "ANTHROPIC_API_KEY", "claude auth login",
         "CLAUDE_CONFIG_DIR", ".claude", ".credentials.json"},
        {"codex", "Codex", "codex", "OPENAI_API_KEY", "codex login", "CODEX_HOME", ".codex", "auth.json"}};
    return all;
}

const OutsideAgent *outsideAgentNamed(const QString &name)
{
    const auto found = std::ranges::find(outsideAgents(), name, &OutsideAgent::name);
    return found == outsideAgents().end() ? nullptr : &*found;
}

const OutsideAgent *outsideAgentOf(const ModelChoice &choice)
{
    return choice.provider.startsWith("agent:") ? outsideAgentNamed(choice.provider.section(':', 1))
                                                : nullptr;
}

QString titleOf(const ModelChoice &choice)
{
    const OutsideAgent *const agent = outsideAgentOf(choice);
    if (!agent)
        return choice.name;
    return choice.name == OutsideAgent::defaultModel ? agent->title : agent->title + " · " + choice.name;
}

} // namespace paddock
