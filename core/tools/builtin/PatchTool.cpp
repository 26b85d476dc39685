#include "core/text/Patch.h"
#include "core/text/Text.h"
#include "core/tools/builtin/PlannedWrite.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/snapshots/TextDiff.h"

namespace paddock::builtin {

namespace {

using Kind = patch::Section::Kind;

struct PlannedSection {
    patch::Section section;
    PlannedWrite write;
};

Result<> applyHunks(PlannedWrite &plan, const QList<patch::Hunk> &hunks)
{
    qsizetype line = 0;
    plan.replacements = 0;
    if (!hunks.isEmpty() && !decodeText(plan.after).isValid)
        return fail("It is not UTF-8, so a patch cannot change it. Edit can change its ASCII text.");
    for (const patch::Hunk &hunk : hunks) {
        const QString seen = plan.screen.secrets().scrub(decodeText(plan.after).text.replace("\r\n", "\n"));
        const Result<QString> changed = patch::applied(seen, hunk, line);
        if (!changed)
            return fail(changed.error());
        if (seen.isEmpty())
            plan.after += changed->toUtf8();
        else if (auto replaced = *changed == seen ? success() : replaceText(plan, {seen, *changed}, false);
                 !replaced)
            return replaced;
    }
    return success();
}

Task<Result<>> checkMayChange(Invocation call, QString path)
{
    const auto guarded = co_await call.sandbox->guardOf(path);
    if (guarded && *guarded)
        co_return fail(QString("%1 needs an approval of its own, because %2. Change it with Edit or Write.")
                           .arg(path, (*guarded)->why));
    co_return succeeded(guarded);
}

Task<Result<PlannedWrite>> planSection(Invocation call, patch::Section section)
{
    for (const QString &path : {section.path, section.movedTo}) {
        if (const auto allowed = path.isEmpty() ? success() : co_await checkMayChange(call, path); !allowed)
            co_return fail(allowed.error());
    }
    if (!section.movedTo.isEmpty() && co_await call.sandbox->stat(section.movedTo))
        co_return fail(section.movedTo + " exists already.");
    if ((section.kind == Kind::Delete || !section.movedTo.isEmpty()) && !call.sandbox->info().runsCommands)
        co_return fail("This sandbox cannot delete or move files.");
    if (section.kind == Kind::Add)
        co_return co_await planWrite(call, section.path, section.content);
    auto plan = co_await planChange(call, section.path);
    if (!plan)
        co_return plan;
    if (section.kind == Kind::Delete)
        plan->after.clear();
    const Result<> applied = co_await onWorker([&] { return applyHunks(*plan, section.hunks); });
    co_return applied ? plan : fail(section.path + ": " + applied.error().message);
}

Task<Result<QList<PlannedSection>>> planPatch(Invocation call)
{
    const auto sections = patch::parse(call.input.value("input").toString());
    if (!sections)
        co_return fail("No file was changed. " + sections.error().message);
    QList<PlannedSection> plans;
    QSet<QString> files;
    for (const patch::Section &section : *sections) {
        const auto found = co_await call.sandbox->stat(section.path);
        const QString file = found ? found->path : shownPath(call, section.path);
        if (files.contains(file))
            co_return fail(QString("No file was changed. The patch names %1 twice, by different paths. Give "
                                   "all its hunks in one section.")
                               .arg(file));
        files.insert(file);
        const auto plan = co_await planSection(call, section);
        if (!plan)
            co_return fail("No file was changed. " + plan.error().message);
        plans.append({section, *plan});
    }
    co_return plans;
}

QString versionOfAll(const QList<PlannedSection> &plans)
{
    QString versions;
    for (const PlannedSection &plan : plans)
        versions += versionOfBytes(plan.write.before) + ' ';
    return versionOfBytes(versions.toUtf8());
}

QJsonObject describePatch(const Invocation &call, const QList<PlannedSection> &plans, qsizetype maxLength)
{
    QByteArray whole;
    for (const auto &[section, write] : plans) {
        const QString path = shownPath(call, section.path);
        const QByteArray target =
            section.kind == Kind::Delete
                ? QByteArray("/dev/null")
                : "b/" + (section.movedTo.isEmpty() ? path : shownPath(call, section.movedTo)).toUtf8();
        const QByteArray diff = shownDiff(path, write);
        whole += "--- " + (write.before ? "a/" + path.toUtf8() : "/dev/null") + "\n+++ " + target + '\n' +
                 (diff.contains("\n@@") ? diff.mid(diff.indexOf("\n@@") + 1) : QByteArray());
    }
    return describeDiff(whole, maxLength);
}

// Through the gate, as a command would. By its full path, since the workspace may be on PATH.
Task<Result<>> runSystemProgram(Invocation call, QStringList words)
{
    const auto ran = co_await call.sandbox->run({.arguments = words});
    if (ran && ran->end.exitCode != 0)
        co_return fail(QString::fromUtf8(ran->err).trimmed());
    co_return succeeded(ran);
}

Task<Result<>> carryOut(Invocation call, PlannedSection plan)
{
    const auto &[section, write] = plan;
    if (section.kind == Kind::Delete)
        co_return co_await runSystemProgram(call, {"/bin/rm", "-f", "--", section.path});
    Result<> done;
    if (write.before != write.after)
        done = succeeded(co_await call.sandbox->write(section.path, write.after));
    if (done && !section.movedTo.isEmpty())
        done = co_await runSystemProgram(call, {"/bin/mkdir", "-p", "--", QFileInfo(section.movedTo).path()});
    if (done && !section.movedTo.isEmpty())
        done = co_await runSystemProgram(call, {"/bin/mv", "-n", "--", section.path, section.movedTo});
    co_return done;
}

Task<ToolOutput> applyAll(Invocation call)
{
    const auto plans = co_await planPatch(call);
    if (!plans || call.cancel.stop_requested())
        co_return ToolOutput::failure(plans ? cancelled().value() : plans.error());
    const bool wasShown = versionOfAll(*plans) == call.approvedVersion;
    if (!wasShown && !call.approvedVersion.isEmpty() &&
        std::ranges::any_of(*plans,
                            [](const PlannedSection &plan) { return plan.section.kind == Kind::Delete; }))
        co_return ToolOutput::failure(
            {"No file was changed: one has changed since the user approved this patch."});
    for (const auto &[section, write] : *plans) {
        const bool isKnown = wasShown || (call.hasSeen && call.hasSeen(versionOfBytes(write.before)));
        if (const Result<> safe = checkNothingUnseenIsLost(call, write, isKnown); !safe)
            co_return ToolOutput::failure(
                {QString("No file was changed. %1: %2").arg(section.path, safe.error().message)});
    }

    QStringList done;
    for (const PlannedSection &plan : *plans) {
        const patch::Section &section = plan.section;
        if (const Result<> changed = co_await carryOut(call, plan); !changed)
            co_return ToolOutput::failure(
                {(done << changed.error().message << "The rest was not applied.").join('\n')});
        done << std::array{"Added ", "Deleted ", "Updated "}.at(size_t(section.kind)) +
                    shownPath(call, section.path) +
                    (section.movedTo.isEmpty() ? QString()
                                               : ", and moved it to " + shownPath(call, section.movedTo));
    }
    co_return {.text = done.join('\n'),
               .value = QJsonObject{{"changes", toJsonValue(done)}},
               .details = co_await onWorker([&] { return describePatch(call, *plans, maxResultDiff); })};
}

} // namespace

Task<ToolOutput> applyPatch(Invocation call)
{
    return inTurn(std::move(call), applyAll);
}

Task<Result<QJsonObject>> previewPatch(Invocation call)
{
    const auto plans = co_await planPatch(call);
    if (!plans)
        co_return fail(plans.error());
    co_return co_await onWorker([&] {
        QJsonObject change = describePatch(call, *plans, maxPreviewDiff);
        if (!change.contains("diffTruncated"))
            change["version"] = versionOfAll(*plans);
        return change;
    });
}

} // namespace paddock::builtin
