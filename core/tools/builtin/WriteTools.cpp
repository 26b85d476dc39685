#include "core/text/Text.h"
#include "core/text/TextFile.h"
#include "core/text/secrets/KeptValues.h"
#include "core/text/secrets/ScreenedDiff.h"
#include "core/tools/builtin/Executors.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/snapshots/TextDiff.h"

#include <QCryptographicHash>

namespace paddock::builtin {

namespace {

// A person who approves needs the whole change; afterwards the snapshots have it.
constexpr qsizetype maxPreviewDiff = 500'000;
constexpr qsizetype maxResultDiff = 20'000;

// What a Write or an Edit is about to do.
struct PlannedWrite {
    QString path;
    std::optional<QByteArray> before;
    QByteArray after;
    std::optional<int> replacements;
    secrets::Screen screen;
    std::string screenedAs; // the path, or where it leads if that is unreadable
};

Result<PlannedWrite> unchanged(const QString &path, const Error &why)
{
    return fail(QString("%1 was not changed. %2").arg(path, why.message));
}

QString versionBefore(const PlannedWrite &plan)
{
    return plan.before ? versionOf(QCryptographicHash::hash(*plan.before, QCryptographicHash::Sha256).toHex())
                       : QString();
}

// Starts a plan with what may be shown of the file.
Task<Result<PlannedWrite>> planFor(Invocation call, std::optional<QByteArray> before)
{
    PlannedWrite plan{.path = call.input.value("path").toString(), .before = before};
    const auto screen = co_await screenFor(call, {plan.path}, before && before->contains("PRIVATE KEY-----"));
    if (!screen)
        co_return fail(screen.error());
    plan.screen = *screen;
    plan.screenedAs = shownPath(call, plan.path).toStdString();
    if (before && !screen->rules().unreadable.isEmpty()) {
        const auto target = co_await call.sandbox->stat(plan.path);
        if (target && screen->isUnreadable(target->path.toStdString()))
            plan.screenedAs = target->path.toStdString();
    }
    co_return plan;
}

secrets::SeenFile asSeen(const PlannedWrite &plan)
{
    if (plan.screen.isUnreadable(plan.screenedAs))
        return {.isForSecrets = true};
    return {plan.screen.secrets(), decodeText(plan.before.value_or(QByteArray())).text,
            plan.screen.isOfInterest(plan.screenedAs)};
}

Task<Result<PlannedWrite>> planWrite(Invocation call)
{
    const auto file =
        co_await call.sandbox->readToReplace(call.input.value("path").toString(), maxEditedBytes);
    if (!file && file.error().kind != Error::Kind::NotFound)
        co_return fail(file.error());
    auto plan = co_await planFor(call, file ? std::optional(file->bytes) : std::nullopt);
    if (!plan)
        co_return plan;
    const auto after = co_await onWorker([&] {
        return secrets::contentKeepingValues(asSeen(*plan), call.input.value("content").toString())
            .and_then([&](const QString &content) {
                return overwritten(plan->before.value_or(QByteArray()), content);
            });
    });
    if (!after)
        co_return unchanged(plan->path, after.error());
    plan->after = *after;
    co_return plan;
}

Task<Result<PlannedWrite>> planEdit(Invocation call)
{
    const QJsonObject &input = call.input;
    const QString path = input["path"].toString();
    const auto file = co_await call.sandbox->read(path, 0, maxEditedBytes);
    if (!file)
        co_return fail(file.error());
    if (file->size > maxEditedBytes)
        co_return fail(QString("%1 is over the %2 MiB that Edit takes. Change it with a command such as sed.")
                           .arg(path, QString::number(maxEditedBytes >> 20)));
    auto plan = co_await planFor(call, file->bytes);
    if (!plan)
        co_return plan;
    const auto result = co_await onWorker([&] {
        const bool all = input["replaceAll"].toBool();
        return secrets::editKeepingValues(asSeen(*plan),
                                          {input["oldString"].toString(), input["newString"].toString()}, all)
            .and_then([&](const secrets::Replacement &real) {
                return edited(file->bytes, real.oldText, real.newText, all);
            });
    });
    if (!result)
        co_return unchanged(path, result.error());
    plan->after = result->bytes;
    plan->replacements = result->replacements;
    co_return plan;
}

QByteArray asUtf8(const QByteArray &bytes)
{
    return isBinary(bytes) ? bytes : decodeText(bytes).text.toUtf8();
}

QByteArray shownDiff(const QString &path, const PlannedWrite &plan)
{
    const auto before = plan.before ? std::optional(asUtf8(*plan.before)) : std::nullopt;
    const QByteArray after = asUtf8(plan.after);
    // A person who approves must see all that the model wrote, also where nobody may read what it replaces.
    if (plan.screen.isUnreadable(plan.screenedAs) && before)
        return "A Read rule denies this file, so only what replaces its content is shown.\n" +
               unifiedDiff(path, "", after);
    const TextDiff diff =
        secrets::screenedDiff(plan.screen, plan.screenedAs, before.value_or(""), after).shown;
    if (diff.hunks.isEmpty())
        return unifiedDiff(path, before, after);
    return "--- " + (before ? "a/" + path.toUtf8() : "/dev/null") + "\n+++ b/" + path.toUtf8() + '\n' +
           secrets::hunksText(diff);
}

QJsonObject describeChange(const QString &path, const PlannedWrite &plan, qsizetype maxLength)
{
    const QByteArray whole = shownDiff(path, plan);
    const QByteArray hunks = whole.contains("\n@@") ? whole.mid(whole.indexOf("\n@@")) : QByteArray();
    QJsonObject change{{"added", hunks.count("\n+")}, {"removed", hunks.count("\n-")}};
    QString diff = QString::fromUtf8(whole);
    if (diff.size() > maxLength) {
        const qsizetype length = diff.size();
        diff = headOf(diff, maxLength);
        diff += QString("\n\\ %1 more characters are not shown\n").arg(length - diff.size());
        change["diffTruncated"] = true;
    }
    change["diff"] = diff;
    return change;
}

Task<Result<QJsonObject>> previewPlan(Invocation call, Result<PlannedWrite> plan)
{
    if (!plan)
        co_return fail(plan.error());
    const QString path = shownPath(call, plan->path);
    co_return co_await onWorker([&] {
        QJsonObject change = describeChange(path, *plan, maxPreviewDiff);
        const secrets::ScreenedDiff diff = secrets::screenedDiff(
            plan->screen, plan->screenedAs, asUtf8(plan->before.value_or(QByteArray())), asUtf8(plan->after));
        if (change.contains("diffTruncated") || diff.hidesSyntax || diff.exact.binary)
            change["incomplete"] = true;
        if (!change.contains("diffTruncated"))
            change["version"] = versionBefore(*plan);
        return change;
    });
}

// An Edit names what it replaces, but one that replaces all may find more than an approval showed.
Result<> checkNothingUnseenIsLost(const Invocation &call, const PlannedWrite &plan, bool isKnown)
{
    if (isKnown || !plan.before || plan.before->isEmpty() || plan.before == plan.after)
        return success();
    if (!plan.replacements)
        return fail("It holds something that you have not seen: it has changed since you read it, or you "
                    "have not read all of it. Read it first, or use Edit.");
    if (*plan.replacements > 1 && !call.approvedVersion.isEmpty())
        return fail("It has changed since the user approved this edit. Read it, and try again.");
    return success();
}

Task<ToolOutput> carryOut(Invocation call, Result<PlannedWrite> plan)
{
    if (!plan)
        co_return ToolOutput::failure(plan.error());
    if (call.cancel.stop_requested())
        co_return ToolOutput::failure(cancelled().value());
    const QString version = co_await onWorker([&] { return versionBefore(*plan); });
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

// A script's calls overlap, and of two that read a file before either wrote it, one would be lost.
Task<ToolOutput> carryOutInTurn(Invocation call, Task<Result<PlannedWrite>> (*makePlan)(Invocation))
{
    thread_local QHash<const Sandbox *, QList<Deferred<bool>>> queues;
    const Sandbox *const sandbox = call.sandbox.get();
    queues[sandbox].emplace_back();
    if (const qsizetype ahead = queues[sandbox].size() - 1; ahead > 0)
        co_await Deferred(queues[sandbox][ahead - 1]);
    const ToolOutput output = co_await carryOut(call, co_await makePlan(call));
    queues[sandbox].takeFirst().resolve(true);
    if (queues[sandbox].isEmpty())
        queues.remove(sandbox);
    co_return output;
}

} // namespace

Task<ToolOutput> write(Invocation call)
{
    return carryOutInTurn(std::move(call), planWrite);
}

Task<Result<QJsonObject>> previewWrite(Invocation call)
{
    co_return co_await previewPlan(call, co_await planWrite(call));
}

Task<ToolOutput> edit(Invocation call)
{
    return carryOutInTurn(std::move(call), planEdit);
}

Task<Result<QJsonObject>> previewEdit(Invocation call)
{
    co_return co_await previewPlan(call, co_await planEdit(call));
}

} // namespace paddock::builtin
