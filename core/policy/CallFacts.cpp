#include "core/policy/CallFacts.h"

#include "core/text/Patch.h"

#include <QCryptographicHash>

namespace paddock {

namespace {

const QList<std::pair<QString, CallShape>> &ownTools()
{
    using enum CallKind;
    static const QList<std::pair<QString, CallShape>> tools{{"Read", {Read, "path"}},
                                                            {"Write", {Write, "path", "content"}},
                                                            {"Edit", {Edit, "path", "newString"}},
                                                            {"Grep", {Search, "pattern"}},
                                                            {"List", {List, "path"}},
                                                            {"Bash", {Command, "command"}},
                                                            {"Process", {Process, "action"}},
                                                            {"Skill", {Skill, "name"}},
                                                            {"Ask", {Question, "question"}},
                                                            {"apply_patch", {Patch, "input", "input"}},
                                                            {"WebFetch", {Fetch, "url"}},
                                                            {"Agent", {Agent, "prompt"}},
                                                            {"JavaScript", {Script, "code"}},
                                                            {"sandbox.runScript", {Script, "code"}},
                                                            {"sandbox_runScript", {Script, "code"}}};
    return tools;
}

} // namespace

CallShape CallShape::ofTool(const QString &name)
{
    const auto found = std::ranges::find_if(ownTools(), [&](const auto &tool) { return tool.first == name; });
    return found == ownTools().end() ? CallShape() : found->second;
}

QString CallShape::ownTool() const
{
    const auto found =
        std::ranges::find_if(ownTools(), [&](const auto &tool) { return tool.second.kind == kind; });
    return found == ownTools().end() || kind == CallKind::Script ? QString() : found->first;
}

QList<CallFacts> changesOfPatch(const QString &patch)
{
    QList<CallFacts> changes;
    const auto add = [&](const QString &tool, const QString &path) {
        changes.append({tool, CallShape::ofTool(tool), Effect::Writes, Needs::Files, false, {}, path, path});
    };
    for (const patch::Section &section : patch::parse(patch).value_or(QList<patch::Section>())) {
        add(section.kind == patch::Section::Kind::Add ? "Write" : "Edit", section.path);
        if (!section.movedTo.isEmpty())
            add("Write", section.movedTo);
    }
    return changes;
}

QString wireName(const QString &tool)
{
    constexpr int longestName = 64; // OpenAI's limit, the lowest among the protocols
    constexpr int hashLength = 8;

    QString wire = tool;
    for (QChar &character : wire) {
        if (character.unicode() > 127 || (!character.isLetterOrNumber() && character != '-'))
            character = '_';
    }
    if (wire.size() <= longestName)
        return wire;
    const QByteArray hash = QCryptographicHash::hash(tool.toUtf8(), QCryptographicHash::Sha256).toHex();
    return wire.left(longestName - hashLength - 1) + '_' + hash.left(hashLength);
}

} // namespace paddock
