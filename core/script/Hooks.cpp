#include "core/script/Hooks.h"

#include "base/System.h"
#include "core/text/Validation.h"
#include "core/thread/ThreadState.h"

#include <QFileInfo>

namespace paddock {

namespace {

// What each kind of hook may return.
const QJsonObject &hookResultSchemas()
{
    static const QJsonObject schemas = parseJson(loadFile(":/script/hook-results.json").value())->toObject();
    return schemas;
}

void overwrite(QJsonObject &target, const QJsonObject &changes)
{
    for (const QString &key : changes.keys())
        target[key] = changes[key];
}

QJsonObject resultForHook(const ToolOutput &output)
{
    return {{"ok", output.outcome == Outcome::Done}, {"output", output.text}, {"value", output.value}};
}

} // namespace

QStringList Hooks::files() const
{
    return fromJson<QStringList>(m_thread.config().section("hooks"));
}

Task<Result<QJsonValue>> Hooks::run(QString file, QString kind, QJsonObject given, Cancel cancel)
{
    const auto blame = [&](const Error &error) {
        return error.kind == Error::Kind::Cancelled
                   ? fail(error)
                   : fail(QString("The hook %1 failed. %2").arg(QFileInfo(file).fileName(), error.message));
    };
    const auto exports = co_await m_modules.exportsOf(file, cancel);
    if (!exports)
        co_return blame(exports.error());
    // A guard with a misspelt name must not pass for one that agrees.
    if (std::ranges::none_of(*exports, [](const auto &name) { return hookResultSchemas().contains(name); })) {
        co_await m_modules.close(); // so that the next try reads the file again
        co_return blame({"It exports none of the functions " + hookResultSchemas().keys().join(", ") + '.'});
    }
    if (!exports->contains(kind))
        co_return QJsonValue();

    given["context"] = m_thread.context();
    const auto result =
        co_await m_modules.call({.file = file, .name = kind, .given = given, .cancel = cancel});
    if (!result)
        co_return blame(result.error());
    if (const Result<> valid = validate(hookResultSchemas()[kind].toObject(), *result); !valid)
        co_return blame({QString("What %1 returned is wrong: %2").arg(kind, valid.error().message)});
    co_return result;
}

QJsonObject Hooks::lastStep() const
{
    QJsonArray calls;
    for (const QString &key : m_thread.timeline().stepCalls()) {
        if (const Call *call = m_thread.timeline().call(key); call && call->result)
            calls.append(QJsonObject{{"name", call->request.name},
                                     {"input", call->input()},
                                     {"ok", call->result->ok},
                                     {"output", call->result->output}});
    }
    return {{"calls", m_thread.timeline().runTotals().steps > 0 ? calls : QJsonArray()}};
}

Task<Result<Hooks::StepChanges>> Hooks::prepareStep(Cancel cancel)
{
    StepChanges changes;
    for (const QString &file : files()) {
        const auto result = co_await run(file, "prepareStep", lastStep(), cancel);
        if (!result)
            co_return fail(result.error());
        const QJsonObject asked = result->toObject();
        if (asked.contains("tools"))
            changes.settings["tools"] = asked["tools"];
        if (const QJsonValue model = asked["model"]; !model.isUndefined())
            changes.settings["model"] = model.isString() ? QJsonObject{{"name", model}} : model.toObject();
        overwrite(changes.settings, asked["sandbox"].toObject());
        overwrite(changes.context, asked["context"].toObject());
    }
    co_return changes;
}

Task<Result<QJsonObject>> Hooks::beforeTool(QString name, QJsonObject input, Cancel cancel)
{
    for (const QString &file : files()) {
        const auto result = co_await run(file, "beforeTool", {{"name", name}, {"input", input}}, cancel);
        if (!result)
            co_return fail(result.error());
        if (const QJsonValue reason = (*result)["block"]; reason.isString())
            co_return fail(QString("The hook %1 blocked this call: %2")
                               .arg(QFileInfo(file).fileName(), reason.toString()));
        input = (*result)["input"].toObject(input);
    }
    co_return input;
}

Task<ToolOutput> Hooks::afterTool(QString name, QJsonObject input, ToolOutput output, Cancel cancel)
{
    if (output.paused)
        co_return output;
    for (const QString &file : files()) {
        const QJsonObject given{{"name", name}, {"input", input}, {"result", resultForHook(output)}};
        const auto result = co_await run(file, "afterTool", given, cancel);
        if (!result)
            co_return ToolOutput::failure(
                {"The call ran, but its result is withheld. " + result.error().message, result.error().kind});
        const QJsonObject changed = result->toObject();
        if (const bool ok = output.outcome == Outcome::Done; changed["ok"].toBool(ok) != ok)
            output.outcome = ok ? Outcome::Failed : Outcome::Done;
        readJson(changed["output"], output.text);
        readJson(changed["value"], output.value);
    }
    co_return output;
}

Task<Result<QString>> Hooks::stopReason(Cancel cancel)
{
    for (const QString &file : files()) {
        const auto result = co_await run(file, "stopWhen", lastStep(), cancel);
        if (!result)
            co_return fail(result.error());
        if (result->toBool())
            co_return QString("The stop condition in %1 was met.").arg(QFileInfo(file).fileName());
        if (!result->toString().isEmpty())
            co_return result->toString();
    }
    co_return QString();
}

} // namespace paddock
