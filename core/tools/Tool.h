#pragma once

#include "base/Async.h"
#include "base/OrderedJson.h"
#include "core/journal/Events.h"
#include "core/text/Secrets.h"
#include "sandbox/SandboxInfo.h"
#include "sandbox/client/Process.h"

namespace paddock {

class Sandbox;

namespace secrets {
class Finder;
}

struct ToolOutput {
    Outcome outcome = Outcome::Done;
    QString text;     // for the model
    QJsonValue value; // for scripts; it fits the tool's output schema
    QList<Image> images;
    QJsonObject details; // for the window
    bool paused = false; // a script that waits for interrupts; it has no result yet

    static ToolOutput of(const event::ToolResult &result)
    {
        return {result.outcome, result.output, result.value, result.images, result.details};
    }
    static ToolOutput failure(const Error &error)
    {
        return {error.kind == Error::Kind::Cancelled ? Outcome::Cancelled : Outcome::Failed, error.message};
    }
};

// The capabilities that one call is handed.
struct Invocation {
    QString key;
    QJsonObject input;                // already valid
    QString inputOrder;               // of its keys, as Json::outline() gives it
    QJsonObject context;              // only this tool's part of the per-run context
    QString approvedFile;             // a guarded one, which a person has let this call change
    QString approvedVersion;          // of the file, as a person saw it in the approval
    std::shared_ptr<Sandbox> sandbox; // running; null for a tool that needs none
    Cancel cancel;
    QString logFile;                                     // where a command's capped log belongs
    Secrets secrets;                                     // to be blanked out of that log
    secrets::Finder *finder = nullptr;                   // of the secrets in the files that the call reads
    std::function<bool(const QString &version)> hasSeen; // the model, all of such a file
    std::function<void(OutputStream, const QByteArray &)> showOutput;
    // For Effect::Script: makes the script's nth call, from 0, through the same validation, hooks and
    // policy as the model's own. A call that the journal has settled gives its stored result again.
    std::function<Task<ToolOutput>(int index, QString name, QJsonObject input)> callTool;
};

struct Tool {
    QString name; // such as "Read" or "sandbox.runScript"
    QString title;
    QString description;
    // When set, gives the description anew for each step.
    std::function<Task<Result<QString>>(SandboxInfo, QJsonObject context)> describe;
    Json inputSchema;
    Json outputSchema;
    QJsonObject contextSchema;
    bool strict = false;
    Effect effect = Effect::Outside;
    Needs needs = Needs::Nothing;
    // Without one, the call becomes a question and a person supplies the result.
    std::function<Task<ToolOutput>(Invocation)> execute;
    // For tools whose effect depends on the input; `effect` is then the strongest.
    std::function<Effect(const QJsonObject &input)> effectOf;
    // What the call would do, for the approval dialog. An error fails the call without asking anyone.
    std::function<Task<Result<QJsonObject>>(Invocation)> preview;

    // For another agent's tool: what it does, and that the agent runs it by itself.
    Omittable<CallShape> does;
    bool runsElsewhere = false;

    bool asksPerson() const { return !execute && !runsElsewhere; }
    CallFacts factsOf(const QJsonObject &input) const;
};

// The tools of one step, with their descriptions resolved.
struct ToolSet {
    QList<Tool> offered;    // to the model
    QList<Tool> scriptable; // to its scripts
};

} // namespace paddock
