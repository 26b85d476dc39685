#include "core/agents/outside/UsersSubagents.h"

#include "base/System.h"
#include "core/text/SavedText.h"
#include "core/tools/skills/Skills.h"

#include <QDirIterator>
#include <QRegularExpression>

namespace paddock {

Json usersSubagents(const OutsideAgent &agent, const QStringList &tools, const QString &toolPrefix)
{
    static const QRegularExpression word(R"(\w+)");
    static const QHash<QString, QString> ours{{"Glob", "List"}, {"LS", "List"}, {"MultiEdit", "Edit"}};
    Json subagents = Json::object();
    for (QDirIterator files(agent.home() + "/agents", {"*.md"}, QDir::Files, QDirIterator::Subdirectories);
         files.hasNext();) {
        const QString file = files.next();
        const auto parts = partsOfMarkdown(SavedText(file, loadFile(file).value_or(QByteArray())).text);
        QStringList allowed;
        for (const auto &match : word.globalMatch(parts["tools"])) {
            if (const QString tool = ours.value(match.captured(), match.captured()); tools.contains(tool))
                allowed.append(toolPrefix + tool);
        }
        if (!allowed.isEmpty() && !parts["name"].isEmpty() && !parts["description"].isEmpty())
            subagents.set(parts["name"], {{"description", parts["description"]},
                                          {"prompt", parts[""]},
                                          {"model", parts.value("model", "inherit")},
                                          {"tools", toJsonValue(allowed)}});
    }
    return subagents;
}

} // namespace paddock
