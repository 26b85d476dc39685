#include "core/script/Hooks.h"

#include "core/agent/Session.h"
#include "core/script/UserModules.h"
#include "core/tools/Validation.h"
#include "sandbox/base/System.h"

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

struct Hooks::Private {
    Session &session;
    UserModules modules{session};

    QStringList files() const { return fromJson<QStringList>(session.config().section("hooks")); }

    // Null when the file has no hook of this kind.
    Task<Result<QJsonValue>> run(QString file, QString kind, QJsonObject given, Cancel cancel)
    {
        const auto blame = [&](const Error &error) {
            return error.kind == Error::Kind::Cancelled
                       ? fail(error)
                       : fail(QString("The hook %1 failed. %2")
                                  .arg(QFileInfo(file).fileName(), error.message));
        };
        const auto exports = co_await modules.exportsOf(file, cancel);
        if (!exports)
            co_return blame(exports.error());
        // A guard with a misspelt name must not pass for one that agrees.
        if (std::ranges::none_of(*exports,
                                 [](const auto &name) { return hookResultSchemas().contains(name); })) {
            co_await modules.close(); // so that the next try reads the file again
            co_return blame(
                {"It exports none of the functions " + hookResultSchemas().keys().join(", ") + '.'});
        }
        if (!exports->contains(kind))
            co_return QJsonValue();

        given["context"] = session.context();
        const auto result =
            co_await modules.call({.file = file, .name = kind, .given = given, .cancel = cancel});
        if (!result)
            co_return blame(result.error());
        if (const Result<> valid = validate(hookResultSchemas()[kind].toObject(), *result); !valid)
            co_return blame({QString("What %1 returned is wrong: %2").arg(kind, valid.error().message)});
        co_return result;
    }

    QJsonObject lastStep() const
    {
        QJsonArray calls;
        for (const QString &key : session.timeline().stepCalls()) {
            if (const Call *call = session.timeline().call(key); call && call->result)
                calls.append(QJsonObject{{"name", call->request.name},
                                         {"input", call->input()},
                                         {"ok", call->result->ok},
                                         {"output", call->result->output}});
        }
        return {{"calls", session.timeline().runTotals().steps > 0 ? calls : QJsonArray()}};
    }
};

Hooks::Hooks(Session &session) : d(std::make_unique<Private>(Private{session})) {}
Hooks::~Hooks() = default;

UserModules &Hooks::modules()
{
    return d->modules;
}

Task<> Hooks::close()
{
    return d->modules.close();
}

Task<Result<Hooks::StepChanges>> Hooks::prepareStep(Cancel cancel)
{
    StepChanges changes;
    for (const QString &file : d->files()) {
        const auto result = co_await d->run(file, "prepareStep", d->lastStep(), cancel);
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
    for (const QString &file : d->files()) {
        const auto result = co_await d->run(file, "beforeTool", {{"name", name}, {"input", input}}, cancel);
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
    for (const QString &file : d->files()) {
        const QJsonObject given{{"name", name}, {"input", input}, {"result", resultForHook(output)}};
        const auto result = co_await d->run(file, "afterTool", given, cancel);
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
    for (const QString &file : d->files()) {
        const auto result = co_await d->run(file, "stopWhen", d->lastStep(), cancel);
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
