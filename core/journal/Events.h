#pragma once

#include "sandbox/base/Json.h"

// The payloads of the journal's events. They are a stored format: add keys, never change or drop one.
// No payload names an event by id, so a thread can be exported and imported elsewhere.

namespace paddock {

struct Image {
    QString mediaType;
    QByteArray bytes;

    void fields(auto &field)
    {
        field("mediaType", mediaType);
        field("bytes", bytes);
    }
};

struct Usage {
    qint64 input = 0; // includes the cached tokens
    qint64 output = 0;

    void fields(auto &field)
    {
        field("input", input);
        field("output", output);
    }
};

struct ToolCall {
    QString key; // Paddock's own name for the call: unlike a model's id, it never repeats
    QString id;
    QString name;
    QJsonObject input;
    QString malformed; // the arguments as sent, when they were not a JSON object

    void fields(auto &field)
    {
        field("key", key);
        field("id", id);
        field("name", name);
        field("input", input);
        field("malformed", malformed);
    }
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

    void fields(auto &field)
    {
        field("path", path);
        field("change", change);
    }
};

namespace event {

struct Prompt {
    static constexpr auto type = "prompt";
    QString text;
    QList<Image> images;

    void fields(auto &field)
    {
        field("text", text);
        field("images", images);
    }
};

// One response of the model. One that failed or was cancelled has Finish::Error and no calls.
struct Assistant {
    static constexpr auto type = "assistant";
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
    }
};

// A script began. Replaying it uses the same seed and clock.
struct ScriptStarted {
    static constexpr auto type = "script_started";
    QString key;
    qint64 seed = 0;
    qint64 clock = 0;

    void fields(auto &field)
    {
        field("key", key);
        field("seed", seed);
        field("clock", clock);
    }
};

// A script asked for a call. Its key is the script's, a dot, and its place among the script's calls.
struct NestedCall {
    static constexpr auto type = "nested_call";
    QString key;
    QString parentKey;
    QString name;
    QJsonObject input;

    void fields(auto &field)
    {
        field("key", key);
        field("parentKey", parentKey);
        field("name", name);
        field("input", input);
    }
};

// The next version of the scripts' `data`.
struct ScriptData {
    static constexpr auto type = "script_data";
    QString key;
    QJsonObject value;

    void fields(auto &field)
    {
        field("key", key);
        field("value", value);
    }
};

// The intent to run a call: on disk before its effect starts.
struct CallStarted {
    static constexpr auto type = "call_started";
    QString key;
    std::optional<QJsonObject> input; // present when a person or a hook changed it
    QString allowedBy;                // such as "mode auto", "rule Bash(ls *)" or "you"
    bool changesFiles = false;
    QString noSnapshot; // why no snapshot precedes a call that can change files
    QString sandbox;    // the run of the sandbox that serves it

    void fields(auto &field)
    {
        field("key", key);
        field("input", input);
        field("allowedBy", allowedBy);
        field("changesFiles", changesFiles);
        field("noSnapshot", noSnapshot);
        field("sandbox", sandbox);
    }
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

    void fields(auto &field)
    {
        field("key", key);
        field("call", call);
        field("parent", parent);
        field("name", name);
        field("ok", ok);
        field("outcome", outcome);
        field("output", output);
        field("value", value);
        field("images", images);
        field("details", details);
    }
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

    bool isForHeldChanges() const
    {
        return kind == InterruptKind::Approval && name == heldChanges && key.isEmpty();
    }
    bool isEditable() const { return kind == InterruptKind::Approval && !isForHeldChanges(); }
    void fields(auto &field)
    {
        field("id", id);
        field("kind", kind);
        field("key", key);
        field("name", name);
        field("input", input);
        field("reason", reason);
        field("sandbox", sandbox);
        field("contextKey", contextKey);
        field("preview", preview);
    }
};

struct Answer {
    static constexpr auto type = "answer";
    QString interrupt;
    Decision decision = Decision::Deny;
    std::optional<QJsonObject> input; // the edited input of an approval
    QString text;                     // a reply, or the reason for a denial
    bool always = false;              // also add the interrupt's rules, or its host, to the thread

    void fields(auto &field)
    {
        field("interrupt", interrupt);
        field("decision", decision);
        field("input", input);
        field("text", text);
        field("always", always);
    }
};

struct NetworkRequest {
    static constexpr auto type = "network";
    QString key;
    QString host;
    int port = 0;
    bool allowed = false;
    QString decidedBy;

    void fields(auto &field)
    {
        field("key", key);
        field("host", host);
        field("port", port);
        field("allowed", allowed);
        field("decidedBy", decidedBy);
    }
};

struct Snapshot {
    static constexpr auto type = "snapshot";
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
        undone; // after a restore: the calls' snapshots that count as undone from here on

    void fields(auto &field)
    {
        field("id", id);
        field("call", call);
        field("key", key);
        field("root", root);
        field("cause", cause);
        field("label", label);
        field("added", added);
        field("changed", changed);
        field("deleted", deleted);
        field("files", files);
        field("leftOut", leftOut);
        field("moves", moves);
        field("undone", undone);
    }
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

    void fields(auto &field)
    {
        field("summary", summary);
        field("keptMessages", keptMessages);
        field("tokensBefore", tokensBefore);
        field("tokensAfter", tokensAfter);
        field("usage", usage);
        field("cost", cost);
    }
};

// Something that happened around the agent, such as a restore or a restarted sandbox.
struct Notice {
    static constexpr auto type = "notice";
    QString text;
    bool forModel = false; // told to the model with the next request
    bool warning = false;

    void fields(auto &field)
    {
        field("text", text);
        field("forModel", forModel);
        field("warning", warning);
    }
};

struct End {
    static constexpr auto type = "end";
    EndReason reason = EndReason::Finished;
    QString message;

    void fields(auto &field)
    {
        field("reason", reason);
        field("message", message);
    }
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

    // The form for views that hold many events. Interrupts and small events stay whole.
    Event outline() const;
};

} // namespace paddock
