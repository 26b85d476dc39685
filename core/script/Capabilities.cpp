#include "core/script/Capabilities.h"

#include "sandbox/client/Sandbox.h"

namespace paddock {

namespace {

constexpr qint64 maxReadBytes = 8 << 20;
constexpr qsizetype maxStoredBytes = 1 << 20;
constexpr qsizetype maxStorageKeyLength = 1000;

Result<QJsonValue> useStorage(ThreadState &thread, const QString &file, const QString &method,
                              const QJsonObject &input)
{
    Database &database = thread.journal().database();
    if (method == "storage.keys") {
        QJsonArray keys;
        return database
            .run("SELECT key FROM tool_storage WHERE scope = ? ORDER BY key", {file},
                 [&](const Database::Row &row) { keys.append(row.text(0)); })
            .map([&] { return QJsonValue(keys); });
    }

    const QString key = thread.secrets().scrub(input["key"].toString());
    if (key.isEmpty() || key.size() > maxStorageKeyLength)
        return fail(QString("%1 needs a key of 1 to %2 characters.").arg(method).arg(maxStorageKeyLength));
    QJsonObject found;
    Result<> done;
    if (method == "storage.get") {
        done = database.run("SELECT value FROM tool_storage WHERE scope = ? AND key = ?", {file, key},
                            [&](const Database::Row &row) {
                                found["value"] = parseJson(row.text(0).toUtf8()).value_or(QJsonValue());
                            });
    } else if (method == "storage.set" && input.contains("value")) {
        const QByteArray text = jsonText(thread.secrets().scrub(input["value"]));
        if (text.size() > maxStoredBytes)
            return fail("storage.set takes at most 1 MiB of JSON for a key. Write larger values to files.");
        done = database.run("INSERT OR REPLACE INTO tool_storage(scope, key, value) VALUES(?, ?, ?)",
                            {file, key, QString::fromUtf8(text)});
    } else {
        done = database.run("DELETE FROM tool_storage WHERE scope = ? AND key = ?", {file, key});
    }
    return done.map([&] { return QJsonValue(found); });
}

Task<Result<QJsonValue>> runInSandbox(std::shared_ptr<Sandbox> sandbox, const QJsonObject input,
                                      Cancel cancel)
{
    ProcessSpec command{.shellText = input["command"].toString(),
                        .arguments = fromJson<QStringList>(input["command"]),
                        .folder = input["workingDirectory"].toString(),
                        .timeoutMs = fromJson<std::optional<qint64>>(input["timeout"]),
                        .input = input["input"].toString().toUtf8()};
    if (command.shellText.isEmpty() && command.arguments.isEmpty())
        co_return fail(
            "sandbox.run needs a command: shell text, or a program and its arguments as an array.");
    const QJsonObject environment = input["env"].toObject();
    for (const QString &name : environment.keys())
        command.environment[name] = environment[name].toVariant().toString();

    co_return (co_await sandbox->run(command, cancel)).map([](const ProcessOutput &output) {
        return QJsonValue(QJsonObject{{"stdout", QString::fromUtf8(output.out)},
                                      {"stderr", QString::fromUtf8(output.err) + output.end.explanation},
                                      {"exitCode", output.end.exitCode}});
    });
}

Task<Result<QJsonValue>> readFromSandbox(std::shared_ptr<Sandbox> sandbox, QString path)
{
    const auto file = co_await sandbox->read(path, 0, maxReadBytes);
    if (file && file->size > maxReadBytes)
        co_return fail(path + " is larger than the 8 MiB that sandbox.readFile takes. Use sandbox.run.");
    co_return file.map([](const FileBytes &content) { return QJsonValue(QString::fromUtf8(content.bytes)); });
}

} // namespace

QJsonObject describeSurroundings(const ThreadState &thread, const SandboxInfo &sandbox)
{
    const Settings &settings = thread.settings();
    const Totals &run = thread.timeline().runTotals();
    return {{"sandbox", toJson(sandbox)},
            {"session", QJsonObject{{"id", thread.id()},
                                    {"conversation", thread.thread().conversation},
                                    {"workspace", settings.workspace},
                                    {"agent", settings.agent},
                                    {"model", settings.model.name},
                                    {"mode", nameOf(settings.mode)},
                                    {"steps", run.steps},
                                    {"usage", toJson(run.usage)},
                                    {"cost", run.costKnown ? QJsonValue(run.cost) : QJsonValue()}}}};
}

Task<Result<QJsonValue>> useCapability(ThreadState &thread, SandboxHost &host, QString file, QString method,
                                       const QJsonObject input, Cancel cancel)
{
    if (method.startsWith("storage."))
        co_return useStorage(thread, file, method, input);

    const auto sandbox = co_await host.acquire(cancel);
    if (!sandbox)
        co_return fail(sandbox.error());
    if (method == "sandbox.run")
        co_return co_await runInSandbox(*sandbox, input, cancel);
    const QString path = input["path"].toString();
    if (method == "sandbox.readFile")
        co_return co_await readFromSandbox(*sandbox, path);
    if (!input["content"].isString())
        co_return fail("sandbox.writeFile needs a path, and its content as a string.");
    const auto written = co_await (*sandbox)->write(path, input["content"].toString().toUtf8());
    co_return written.map([](const WrittenFile &) { return QJsonValue(); });
}

} // namespace paddock
