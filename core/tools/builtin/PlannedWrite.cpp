#include "core/tools/builtin/PlannedWrite.h"

#include "core/text/Text.h"
#include "core/text/TextFile.h"
#include "core/text/secrets/ScreenedDiff.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/snapshots/TextDiff.h"

#include <QCryptographicHash>

namespace paddock::builtin {

namespace {

// Starts a plan with what may be shown of the file.
Task<Result<PlannedWrite>> planFor(Invocation call, QString path, std::optional<QByteArray> before)
{
    PlannedWrite plan{.path = path, .before = before};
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

secrets::SeenFile asSeen(const PlannedWrite &plan, const QByteArray &bytes)
{
    if (plan.screen.isUnreadable(plan.screenedAs))
        return {.isForSecrets = true};
    return {plan.screen.secrets(), decodeText(bytes).text, plan.screen.isOfInterest(plan.screenedAs)};
}

} // namespace

Task<Result<PlannedWrite>> planWrite(Invocation call, QString path, QString content)
{
    const auto file = co_await call.sandbox->readToReplace(path, maxEditedBytes);
    if (!file && file.error().kind != Error::Kind::NotFound)
        co_return fail(file.error());
    auto plan = co_await planFor(call, path, file ? std::optional(file->bytes) : std::nullopt);
    if (!plan)
        co_return plan;
    const QByteArray before = plan->before.value_or(QByteArray());
    const auto after = co_await onWorker([&] {
        return secrets::contentKeepingValues(asSeen(*plan, before), content)
            .and_then([&](const QString &real) { return overwritten(before, real); });
    });
    if (!after)
        co_return fail(QString("%1 was not changed. %2").arg(path, after.error().message));
    plan->after = *after;
    co_return plan;
}

Task<Result<PlannedWrite>> planChange(Invocation call, QString path)
{
    const auto file = co_await call.sandbox->read(path, 0, maxEditedBytes);
    if (!file)
        co_return fail(file.error());
    if (file->size > maxEditedBytes)
        co_return fail(QString("%1 is over the %2 MiB that Edit takes. Change it with a command such as sed.")
                           .arg(path, QString::number(maxEditedBytes >> 20)));
    auto plan = co_await planFor(call, path, file->bytes);
    if (plan)
        plan->after = file->bytes;
    co_return plan;
}

Result<> replaceText(PlannedWrite &plan, const secrets::Replacement &replacement, bool all)
{
    return secrets::editKeepingValues(asSeen(plan, plan.after), replacement, all)
        .and_then([&](const secrets::Replacement &real) {
            return edited(plan.after, real.oldText, real.newText, all);
        })
        .map([&](const EditedFile &file) {
            plan.after = file.bytes;
            plan.replacements = file.replacements;
        });
}

QString versionOfBytes(const std::optional<QByteArray> &bytes)
{
    return bytes ? versionOf(QCryptographicHash::hash(*bytes, QCryptographicHash::Sha256).toHex())
                 : QString();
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

QJsonObject describeDiff(const QByteArray &whole, qsizetype maxLength, qsizetype leftOut)
{
    const QByteArray hunks = whole.contains("\n@@") ? whole.mid(whole.indexOf("\n@@")) : QByteArray();
    const qsizetype laterFiles = hunks.count("\n+++ b/") + hunks.count("\n+++ /dev/null\n");
    QJsonObject change{{"added", hunks.count("\n+") - laterFiles},
                       {"removed", hunks.count("\n-") - laterFiles}};
    QString diff = QString::fromUtf8(whole);
    if (diff.size() > maxLength) {
        const qsizetype length = diff.size() + leftOut;
        diff = headOf(diff, maxLength);
        diff += QString("\n\\ %1 more characters are not shown\n").arg(length - diff.size());
        change["diffTruncated"] = true;
    }
    change["diff"] = diff;
    return change;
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

Task<ToolOutput> inTurn(Invocation call, Task<ToolOutput> (*change)(Invocation))
{
    thread_local QHash<const Sandbox *, QList<Deferred<bool>>> queues;
    const Sandbox *const sandbox = call.sandbox.get();
    queues[sandbox].emplace_back();
    if (const qsizetype ahead = queues[sandbox].size() - 1; ahead > 0)
        co_await Deferred(queues[sandbox][ahead - 1]);
    const ToolOutput output = co_await change(call);
    queues[sandbox].takeFirst().resolve(true);
    if (queues[sandbox].isEmpty())
        queues.remove(sandbox);
    co_return output;
}

} // namespace paddock::builtin
