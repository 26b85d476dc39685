#include "core/agents/inside/AcpCall.h"

#include "base/System.h"
#include "core/agents/History.h"
#include "core/policy/Policy.h"
#include "core/tools/builtin/PlannedWrite.h"
#include "sandbox/client/Sandbox.h"

#include <QDir>
#include <QRegularExpression>

namespace paddock {

namespace {

constexpr qsizetype maxOutputLength = 30'000;
constexpr qint64 maxReplacedBytes = 4 << 20;

QString pathIn(const SandboxInfo &sandbox, const Json &path)
{
    const QString clean = QDir::cleanPath(path.toString());
    const QString top = sandbox.shownWorkspace() + '/';
    return clean.startsWith(top) ? clean.mid(top.size()) : clean;
}

QString commandIn(const Json &input)
{
    static const QRegularExpression plain(R"(\A[\w@%+=:,./-]+\z)");
    const Json command = input.contains("command") ? input["command"] : input["cmd"];
    QStringList words;
    for (const Json &word : command.items()) {
        const QString text = word.toString();
        words.append(text.contains(plain) ? text : '\'' + QString(text).replace('\'', "'\\''") + '\'');
    }
    return command.toString(words.join(' '));
}

QByteArray shownDiff(const QString &path, const Json &diff, const std::optional<QByteArray> &present,
                     const secrets::Screen &screen)
{
    return builtin::shownDiff(
        path, {.before = diff["oldText"].isString() ? diff["oldText"].toString().toUtf8() : present,
               .after = diff["newText"].toString().toUtf8(),
               .screen = screen,
               .screenedAs = path.toStdString()});
}

} // namespace

AcpCall AcpCall::ofPlan(const Json &entries)
{
    AcpCall call("plan-" + randomId());
    call.update({{"kind", "plan"}, {"status", "completed"}, {"rawInput", Json{{"entries", entries}}}});
    return call;
}

void AcpCall::update(const Json &fields)
{
    for (const auto &[name, value] : fields.members()) {
        if (!value.isNull())
            m_fields.set(name, value);
    }
}

QList<Json> AcpCall::diffs() const
{
    QList<Json> found = m_fields["content"].items();
    found.removeIf([](const Json &item) { return item["type"] != "diff"; });
    return found;
}

QStringList AcpCall::paths(const SandboxInfo &sandbox) const
{
    QStringList found;
    for (const Json &item : diffs() + m_fields["locations"].items())
        found.append(pathIn(sandbox, item["path"]));
    for (const char *name : {"path", "file_path", "filePath"})
        found.append(pathIn(sandbox, m_fields["rawInput"][name]));
    found.removeAll(QString());
    found.removeDuplicates();
    return found;
}

ToolCall AcpCall::request(const ThreadState &thread, const SandboxInfo &sandbox) const
{
    const Json raw = m_fields["rawInput"];
    const QString kind = m_fields["kind"].toString("other");
    const QString title = m_fields["title"].toString();
    const QStringList files = paths(sandbox);
    ToolCall call{.id = id(),
                  .name = m_fields["name"].toString(m_fields["_meta"]["tool_name"].toString(kind)).left(100),
                  .input = raw.isObject() ? raw.toQt().toObject()
                                          : QJsonObject{{"input", raw.isAbsent() ? title : raw.toQt()}},
                  .does = CallShape()};
    const auto shape = [&](CallKind does, const char *subject, const QString &value) {
        call.does = CallShape{does, subject};
        call.input[subject] = value;
        if (raw.isAbsent())
            call.input.remove("input");
    };
    if (kind == "plan") {
        call.does = CallShape{CallKind::Plan, "entries", "content"};
    } else if (const QString command = commandIn(raw); kind == "execute") {
        shape(CallKind::Command, "command", command.isEmpty() ? title : command);
    } else if (kind == "search") {
        shape(CallKind::Search, "pattern", raw["pattern"].toString(title));
    } else if (kind == "fetch" && raw["url"].isString()) {
        shape(CallKind::Fetch, "url", raw["url"].toString());
    } else if (!files.isEmpty() && QStringList{"read", "edit", "delete", "move"}.contains(kind)) {
        const bool isNew = !diffs().isEmpty() && !diffs().first()["oldText"].isString();
        const CallKind does = kind == "read" ? CallKind::Read : isNew ? CallKind::Write : CallKind::Edit;
        // Of several files, it goes by the one that the rules are strictest about.
        const auto strictness = [&](const QString &path) {
            shape(does, "path", path);
            return decide(thread.rules(), sandbox, toolOf(call).factsOf(call.input)).action;
        };
        shape(does, "path", *std::ranges::max_element(files, {}, strictness));
        if (!raw.isObject() && !diffs().isEmpty())
            call.input["changes"] = Json(diffs()).toQt();
    }
    if (!title.isEmpty() &&
        (call.does->kind == CallKind::Other || kind == "delete" || kind == "move" || files.size() > 1))
        call.input["label"] = title;
    call.input = thread.screen().secrets().scrub(QJsonValue(call.input)).toObject();
    return call;
}

Task<Result<QJsonObject>> AcpCall::preview(Invocation invocation) const
{
    QByteArray whole;
    for (const Json &diff : diffs()) {
        const QString path = pathIn(invocation.sandbox->info(), diff["path"]);
        // An agent may call a file new that is not.
        const auto present = diff["oldText"].isString()
                                 ? cancelled()
                                 : co_await invocation.sandbox->read(path, 0, maxReplacedBytes);
        whole += shownDiff(path, diff, present ? std::optional(present->bytes) : std::nullopt,
                           invocation.finder->screen());
    }
    co_return whole.isEmpty() ? QJsonObject() : builtin::describeDiff(whole, builtin::maxPreviewDiff);
}

ToolOutput AcpCall::output(const secrets::Screen &screen, const SandboxInfo &sandbox) const
{
    QStringList texts;
    for (const Json &item : m_fields["content"].items())
        texts.append(item["content"]["text"].toString(item["content"]["resource"]["text"].toString()));
    texts.removeAll(QString());
    const Json raw = m_fields["rawOutput"];
    const QString text = !texts.isEmpty() || raw.isAbsent() ? texts.join('\n')
                         : raw.contains("stdout") ? raw["stdout"].toString() + raw["stderr"].toString()
                                                  : raw.toString(raw.text());
    const bool isDone = m_fields["status"] == "completed";
    QByteArray whole;
    for (const Json &diff : isDone ? diffs() : QList<Json>())
        whole += shownDiff(pathIn(sandbox, diff["path"]), diff, {}, screen);
    return {.outcome = isDone ? Outcome::Done : Outcome::Failed,
            .text = withoutMiddle(screen.secrets().scrub(text), maxOutputLength),
            .details =
                whole.isEmpty() ? QJsonObject() : builtin::describeDiff(whole, builtin::maxResultDiff)};
}

Tool toolOf(const ToolCall &call)
{
    const CallShape shape = call.shape();
    const bool takesFile = shape.subject == "path";
    return {.name = call.name,
            .inputSchema = {{"type", "object"}},
            .effect = shape.onlyLooks() ? Effect::Reads : Effect::Writes,
            .needs = takesFile || shape.onlyLooks() ? Needs::Files : Needs::Commands,
            .does = shape,
            .runsElsewhere = true};
}

} // namespace paddock
