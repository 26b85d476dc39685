#pragma once

#include "core/policy/CallFacts.h"

// The payloads of the journal's events. They are a stored format: add members, never rename or drop one.
// No payload names an event by id, so a thread can be exported and imported elsewhere.

namespace paddock {

struct Image {
    QString mediaType;
    QByteArray bytes;

    PADDOCK_FIELDS(mediaType, bytes)
};

struct Usage {
    qint64 input = 0; // includes the cached tokens
    qint64 output = 0;

    PADDOCK_FIELDS(input, output)
};

struct ToolCall {
    QString key; // Paddock's own name for the call: unlike a model's id, it never repeats
    QString id;
    QString name;
    QJsonObject input;
    QString malformed; // the arguments as sent, when they were not a JSON object
    Omittable<QString>
        order; // of the input's keys, as Json::outline() gives it; absent when it is alphabetical
    Omittable<CallShape> does; // for a tool that is not Paddock's own

    CallShape shape() const { return does.value_or(CallShape::ofTool(name)); }
    PADDOCK_FIELDS(key, id, name, input, malformed, order, does)
};

enum class Finish { Stop, ToolCalls, Length, Refusal, Error };
constexpr auto enumNames(Finish)
{
    return std::array{"stop", "tool_calls", "length", "refusal", "error"};
}

enum class Outcome { Done, Failed, Invalid, Denied, Cancelled, Unknown };
constexpr auto enumNames(Outcome)
{
    return std::array{"done", "failed", "invalid", "denied", "cancelled", "unknown"};
}

enum class InterruptKind { Approval, Question, Network, UnknownOutcome };
constexpr auto enumNames(InterruptKind)
{
    return std::array{"approval", "question", "network", "unknown-outcome"};
}

enum class Decision { Approve, Deny, Reply, Withdraw };
constexpr auto enumNames(Decision)
{
    return std::array{"approve", "deny", "reply", "withdraw"};
}

enum class SnapshotCause { First, Call, User, Named, BeforeRestore, Restore };
constexpr auto enumNames(SnapshotCause)
{
    return std::array{"first", "call", "user", "named", "before-restore", "restore"};
}

enum class EndReason { Finished, Paused, Limit, Cancelled, Error };
constexpr auto enumNames(EndReason)
{
    return std::array{"finished", "paused", "limit", "cancelled", "error"};
}

struct FileChange {
    QString path;
    QString change; // added, changed or deleted

    PADDOCK_FIELDS(path, change)
};

// What the attempts at one task have in common.
struct AttemptGroup {
    QString id;
    bool stopsAtFirstPass = false;

    PADDOCK_FIELDS(id, stopsAtFirstPass)
};

namespace event {

struct Prompt {
    static constexpr auto type = "prompt";
    QString text;
    QList<Image> images;
    Omittable<AttemptGroup> group; // its run is one of several attempts

    PADDOCK_FIELDS(text, images, group)
};

// One response of the model. One that failed or was cancelled has Finish::Error and no calls.
struct Assistant {
    static constexpr auto type = "assistant";
    static constexpr auto acpProvider = "acp";

    QString text;
    QString reasoning;
    QList<ToolCall> toolCalls;
    Finish finish = Finish::Stop;
    std::optional<Usage> usage;
    qint64 cacheReadTokens = 0;
    qint64 cacheWriteTokens = 0;
    std::optional<double> cost; // in US dollars; absent when the price is unknown
    QString error;
    QString provider;
    QString baseUrl;
    QString model;
    QJsonValue native;     // what this provider wants sent back, such as signed thinking
    QJsonObject overrides; // the settings that a hook changed for this step
    qint64 startedAt = 0;
    Omittable<bool> continuesStep; // more of the reply before, as an agent reported it later

    void fields(auto &field)
    {
        field("text", text);
        field("reasoning", reasoning);
        field("tool_calls", toolCalls);
        field("finish", finish);
        field("usage", usage);
        field("cacheReadTokens", cacheReadTokens);
        field("cacheWriteTokens", cacheWriteTokens);
        field("cost", cost);
        field("error", error);
        field("provider", provider);
        field("baseUrl", baseUrl);
        field("model", model);
        field("native", native);
        field("overrides", overrides);
        field("startedAt", startedAt);
        field("continuesStep", continuesStep);
    }
};

// A script began. Replaying it uses the same seed and clock.
struct ScriptStarted {
    static constexpr auto type = "script_started";
    QString key;
    qint64 seed = 0;
    qint64 clock = 0;

    PADDOCK_FIELDS(key, seed, clock)
};

// A script or a subagent asked for a call. The key of a script's call is the script's, a dot, and its place.
struct NestedCall {
    static constexpr auto type = "nested_call";
    QString key;
    QString parentKey;
    QString name;
    QJsonObject input;
    Omittable<QString> id; // the model's, of a subagent's call
    Omittable<CallShape> does;

    PADDOCK_FIELDS(key, parentKey, name, input, id, does)
};

// The next version of the scripts' `data`.
struct ScriptData {
    static constexpr auto type = "script_data";
    QString key;
    QJsonObject value;

    PADDOCK_FIELDS(key, value)
};

// The intent to run a call: on disk before its effect starts.
struct CallStarted {
    static constexpr auto type = "call_started";
    QString key;
    std::optional<QJsonObject> input; // present when a person or a hook changed it
    QString allowedBy; // such as "mode auto", "rule Bash(ls *)" or "you"; empty when the agent did not ask
    bool changesFiles = false;
    QString noSnapshot; // why no snapshot precedes a call that can change files
    QString sandbox;    // the run of the sandbox that serves it

    PADDOCK_FIELDS(key, input, allowedBy, changesFiles, noSnapshot, sandbox)
};

struct ToolResult {
    static constexpr auto type = "tool_result";
    QString key;
    QString call; // the model's id; for a script's call, its parent's id, a dot and its place
    std::optional<QString> parent;
    QString name;
    bool ok = false;
    Outcome outcome = Outcome::Failed;
    QString output;   // the text that the model gets
    QJsonValue value; // what a script gets; kept only for a script's calls
    QList<Image> images;
    QJsonObject details; // small typed facts for the window, such as exitCode, log and diff

    PADDOCK_FIELDS(key, call, parent, name, ok, outcome, output, value, images, details)
};

struct Interrupt {
    static constexpr auto type = "interrupt";
    // The name of an approval that is for no call, but for changes to files that the host would run.
    static constexpr auto heldChanges = "HeldChanges";
    QString id;
    InterruptKind kind = InterruptKind::Approval;
    QString key;
    QString name;
    QJsonObject input;
    QString reason;     // why a person is asked
    QString sandbox;    // the driver and grants that an approval holds for
    QString contextKey; // a question for this per-run value, whose answer is never stored
    // What the call would do (diff, folder, guarded), the rules that "always" would add (rules),
    // or what an unknown outcome left on disk (changes).
    QJsonObject preview;
    Omittable<CallShape> does; // as in its call

    CallShape shape() const { return does.value_or(CallShape::ofTool(name)); }
    bool isForHeldChanges() const
    {
        return kind == InterruptKind::Approval && name == heldChanges && key.isEmpty();
    }
    // Of a request for the network, each as HOST:PORT: a registry's hosts are asked for together.
    QStringList hosts() const;
    bool isEditable() const { return kind == InterruptKind::Approval && !isForHeldChanges(); }
    PADDOCK_FIELDS(id, kind, key, name, input, reason, sandbox, contextKey, preview, does)
};

struct Answer {
    static constexpr auto type = "answer";
    QString interrupt;
    Decision decision = Decision::Deny;
    std::optional<QJsonObject> input; // the edited input of an approval
    QString text;                     // a reply, or the reason for a denial
    bool always = false;              // also add the interrupt's rules, or its host, to the thread

    Omittable<bool> forProject; // and to the project's later threads
    PADDOCK_FIELDS(interrupt, decision, input, text, always, forProject)
};

struct NetworkRequest {
    static constexpr auto type = "network";
    QString key;
    QString host;
    int port = 0;
    bool allowed = false;
    QString decidedBy;

    PADDOCK_FIELDS(key, host, port, allowed, decidedBy)
};

struct Snapshot {
    static constexpr auto type = "snapshot";
    static constexpr auto unreportedPrefix = "step-"; // of the key, for what an agent did with no call

    QString id;
    std::optional<QString> call;
    QString key;
    QString root; // the hash of its tree
    SnapshotCause cause = SnapshotCause::Call;
    QString label;
    qint64 added = 0; // files, since the snapshot before
    qint64 changed = 0;
    qint64 deleted = 0;
    QList<FileChange> files; // the first few of them
    qint64 leftOut = 0;
    std::optional<QStringList> moves; // of git's references, in words; the first few
    std::optional<QStringList>
        undone;                   // after a restore: the calls' snapshots that count as undone from here on
    Omittable<bool> inBackground; // what that call's processes wrote, apart from its own snapshot

    PADDOCK_FIELDS(id, call, key, root, cause, label, added, changed, deleted, files, leftOut, moves, undone,
                   inBackground)
};

// From here on the model sees the summary in place of all but the last few messages.
struct Compaction {
    static constexpr auto type = "compaction";
    QString summary;
    int keptMessages = 0;
    qint64 tokensBefore = 0;
    qint64 tokensAfter = 0;
    std::optional<Usage> usage;
    std::optional<double> cost;

    PADDOCK_FIELDS(summary, keptMessages, tokensBefore, tokensAfter, usage, cost)
};

// From here on the model gets less of what came before. Counts are of the last messages, which stay whole.
struct Trim {
    static constexpr auto type = "trim";
    bool reasoning = false; // all that is signed or encrypted is left out
    std::optional<int> keptImages;
    QString model; // the one that gets no earlier images
    std::optional<int> keptOutput;
    QString text; // for the user; may be empty
    PADDOCK_FIELDS(reasoning, keptImages, model, keptOutput, text)
};

// Something that happened around the agent, such as a restore or a restarted sandbox.
struct Notice {
    static constexpr auto type = "notice";
    QString text;
    bool forModel = false; // told to the model with the next request
    bool warning = false;

    Omittable<QString>
        source; // the text is the instructions of this file or /skill, and outlasts a compaction
    Omittable<QString> signIn;   // the MCP server that wants the user to sign in
    Omittable<QString> subagent; // the key of the call that started the one whose end this tells of

    Omittable<QString> plain;       // for a person, where the text is worded for the model
    Omittable<QString> broughtHome; // the root of a copy's files that went to its origin as a branch

    QString forPerson() const
    {
        return plain.value_or(source ? "The agent was given " + *source + '.' : text);
    }
    PADDOCK_FIELDS(text, forModel, warning, source, signIn, subagent, plain, broughtHome)
};

// What another maker's agent has used beside its replies, as for its subagents.
struct Spending {
    static constexpr auto type = "spending";
    int steps = 0;
    Usage usage;
    qint64 cacheReadTokens = 0;
    std::optional<double> cost = 0;
    QString quota;            // how much of the user's plan is used; empty when there is no news
    Omittable<QString> model; // of a single request, whose exchange is stored with this

    PADDOCK_FIELDS(steps, usage, cacheReadTokens, cost, quota, model)
};

// Paddock ran the thread's check. No agent can record one.
struct Checked {
    static constexpr auto type = "checked";
    static constexpr auto keyPrefix = "check-"; // of its snapshot and its log

    QString key;
    QString command;
    bool ok = false;
    int exitCode = 0;
    QString output;
    qint64 durationMs = 0;
    QList<FileChange> changedTests; // by the agent, in the whole thread; the first few
    bool testsUnwatched = false;    // for want of snapshots
    bool handedBack = false;        // the agent goes on, to mend it

    // Such as "The agent changed the tests: a_test.py (deleted)."; empty when it did not.
    QString testsNote() const;
    // By anything but new tests.
    bool mayBeWeakened() const;

    PADDOCK_FIELDS(key, command, ok, exitCode, output, durationMs, changedTests, testsUnwatched, handedBack)
};

// These forks are each to run the prompt. It is their queue.
struct Attempts {
    static constexpr auto type = "attempts";

    Prompt prompt;
    QStringList threads;

    PADDOCK_FIELDS(prompt, threads)
};

struct End {
    static constexpr auto type = "end";
    EndReason reason = EndReason::Finished;
    QString message;

    PADDOCK_FIELDS(reason, message)
};

} // namespace event

struct Event {
    qint64 id = 0;
    qint64 parent = 0;
    qint64 time = 0;
    QString type;
    QJsonObject data;
    bool abridged = false; // long texts are cut short and bulky keys left out; the journal has it whole

    template <typename Payload>
    static Event of(const Payload &payload)
    {
        return {.type = Payload::type, .data = toJson(payload)};
    }

    template <typename Payload>
    bool is() const
    {
        return type == QLatin1String(Payload::type);
    }

    template <typename Payload>
    Payload as() const
    {
        return fromJson<Payload>(data);
    }

    // It stands for one request to a model, whose exchange may be stored with it.
    bool isModelRequest() const
    {
        return is<event::Assistant>() || is<event::Compaction>() ||
               (is<event::Spending>() && data.contains("model"));
    }

    // The form for views that hold many events. Interrupts and small events stay whole.
    Event outline() const;
};

} // namespace paddock
