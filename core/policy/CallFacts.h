#pragma once

#include "base/Json.h"

// What a call does, whichever agent made it and whatever it calls the tool. Policy and panes go by this.
namespace paddock {

enum class Effect {
    Reads,
    Writes,  // may change the workspace or run commands in the sandbox
    Outside, // reaches beyond the sandbox
    Script,  // does nothing but call other tools, so it needs no approval and can be replayed
};
constexpr auto enumNames(Effect)
{
    return std::array{"reads", "writes", "outside", "script"};
}

enum class Needs { Nothing, Files, Commands };

enum class CallKind {
    Other,
    Read,
    Write,
    Edit,
    Search,
    List,
    Command,
    Process,
    Skill,
    Question,
    Script,
    Patch,
    Fetch,
    Agent,
    Plan
};
constexpr auto enumNames(CallKind)
{
    return std::array{"other", "read",     "write",  "edit",  "search", "list",  "command", "process",
                      "skill", "question", "script", "patch", "fetch",  "agent", "plan"};
}

struct CallShape {
    CallKind kind = CallKind::Other;
    QString subject; // the input that holds its command, path, pattern or question
    QString text;    // the input that holds what it writes

    // Those of Paddock's own tools, which are therefore not stored with their calls.
    static CallShape ofTool(const QString &name);
    // The own tool of this kind. Rules that name it hold for the whole kind.
    QString ownTool() const;
    bool onlyLooks() const
    {
        return kind == CallKind::Read || kind == CallKind::Search || kind == CallKind::List ||
               kind == CallKind::Plan;
    }

    PADDOCK_FIELDS(kind, subject, text)
};

struct CallFacts {
    QString name;
    CallShape shape;
    Effect effect = Effect::Outside;
    Needs needs = Needs::Nothing;
    bool asksPerson = false; // who supplies its result
    QJsonObject input;
    std::optional<QString> path;
    QString subject; // its command, or what else a rule's pattern is matched against when it has no path
};

// The Write or Edit that a patch amounts to, for each path that it names. None when it is malformed.
QList<CallFacts> changesOfPatch(const QString &patch);

// The name that models see: protocols allow no dots.
QString wireName(const QString &tool);

} // namespace paddock
