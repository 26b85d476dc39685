#include "core/text/TextFile.h"
#include "core/text/secrets/ScreenedDiff.h"
#include "core/tools/builtin/PlannedWrite.h"
#include "sandbox/client/Sandbox.h"

namespace paddock::builtin {

namespace {

Result<PlannedWrite> unchanged(const QString &path, const Error &why)
{
    return fail(QString("%1 was not changed. %2").arg(path, why.message));
}

Task<Result<PlannedWrite>> planOf(Invocation call)
{
    const QJsonObject &input = call.input;
    if (input.contains("content"))
        co_return co_await planWrite(call, input["path"].toString(), input["content"].toString());
    auto plan = co_await planChange(call, input["path"].toString());
    if (!plan)
        co_return plan;
    const Result<> replaced = co_await onWorker([&] {
        return replaceText(*plan, {input["oldString"].toString(), input["newString"].toString()},
                           input["replaceAll"].toBool());
    });
    co_return replaced ? plan : unchanged(plan->path, replaced.error());
}

// Only the beginning of a diff is shown, so only that of a large new file is compared.
QJsonObject describeChange(const QString &path, PlannedWrite plan, qsizetype maxLength)
{
    const qsizetype end = plan.before ? -1 : plan.after.indexOf('\n', 8 * maxPreviewDiff) + 1;
    if (end <= 0)
        return describeDiff(shownDiff(path, plan), maxLength);
    const QByteArray whole = std::exchange(plan.after, plan.after.first(end));
    QJsonObject change = describeDiff(shownDiff(path, plan), maxLength, whole.size() - end);
    change["diffTruncated"] = true;
    if (change["added"] != 0)
        change["added"] = whole.count('\n') + (whole.endsWith('\n') ? 0 : 1);
    return change;
}

Task<ToolOutput> carryOut(Invocation call)
{
    const auto plan = co_await planOf(call);
    if (!plan)
        co_return ToolOutput::failure(plan.error());
    if (call.cancel.stop_requested())
        co_return ToolOutput::failure(cancelled().value());
    const QString version = co_await onWorker([&] { return versionOfBytes(plan->before); });
    const bool wasSeen = call.hasSeen && call.hasSeen(version);
    if (const Result<> safe =
            checkNothingUnseenIsLost(call, *plan, wasSeen || version == call.approvedVersion);
        !safe)
        co_return ToolOutput::failure(unchanged(plan->path, safe.error()).error());
    const auto file = co_await call.sandbox->write(plan->path, plan->after, call.approvedFile);
    if (!file)
        co_return ToolOutput::failure(file.error());

    const QString path = shownPath(call, plan->path);
    const qint64 lines = isWide(plan->after) ? countLines(plan->after) : file->lines;
    QJsonObject value{{"bytes", file->size}, {"lines", lines}, {"sha256", file->sha256}};
    QString done = (file->created ? "Created " : "Overwrote ") + path;
    if (plan->replacements) {
        value["replacements"] = *plan->replacements;
        done = QString("Made %1 in %2").arg(counted(*plan->replacements, "replacement"), path);
    }
    ToolOutput output{.text =
                          QString("%1: %2, %3, sha256 %4")
                              .arg(done, counted(file->size, "byte"), counted(lines, "line"), file->sha256),
                      .value = value};
    output.details = co_await onWorker([&] { return describeChange(path, *plan, maxResultDiff); });
    output.details["created"] = file->created;
    if (wasSeen || !plan->replacements)
        output.details["seen"] = versionOf(file->sha256);
    if (plan->after.count(Secrets::blank) > plan->before.value_or(QByteArray()).count(Secrets::blank))
        addNote(output.text,
                QString("%1 was written as that very word. A secret is kept only in the file that has it.")
                    .arg(Secrets::blank));
    co_return output;
}

} // namespace

Task<ToolOutput> writeOrEdit(Invocation call)
{
    return inTurn(std::move(call), carryOut);
}

Task<Result<QJsonObject>> previewWriteOrEdit(Invocation call)
{
    const auto plan = co_await planOf(call);
    if (!plan)
        co_return fail(plan.error());
    const QString path = shownPath(call, plan->path);
    co_return co_await onWorker([&] {
        QJsonObject change = describeChange(path, *plan, maxPreviewDiff);
        if (change.contains("diffTruncated")) {
            change["incomplete"] = true;
            return change;
        }
        const secrets::ScreenedDiff diff = secrets::screenedDiff(
            plan->screen, plan->screenedAs, asUtf8(plan->before.value_or(QByteArray())), asUtf8(plan->after));
        if (diff.hidesSyntax || diff.exact.binary)
            change["incomplete"] = true;
        change["version"] = versionOfBytes(plan->before);
        return change;
    });
}

} // namespace paddock::builtin
