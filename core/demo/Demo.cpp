#include "core/demo/Demo.h"

#include "base/System.h"
#include "core/engine/Engine.h"

#include <QDirIterator>

namespace paddock {

namespace {

Result<> copySample(const QString &folder)
{
    const QDir sample(":/demo/project");
    Result<> copied;
    for (QDirIterator files(sample.path(), QDir::Files, QDirIterator::Subdirectories);
         copied && files.hasNext();) {
        const QString file = files.next();
        copied = loadFile(file).and_then([&](const QByteArray &bytes) {
            return saveFile(folder + '/' + sample.relativeFilePath(file), bytes);
        });
    }
    return copied;
}

} // namespace

Task<Result<Thread>> openDemo(Engine &engine)
{
    const auto threads = engine.journal().threads();
    if (!threads)
        co_return fail(threads.error());
    for (const Thread &thread : *threads) {
        if (isDemo(thread.settings) && thread.status == ThreadStatus::Paused &&
            QFileInfo::exists(thread.settings.workspace))
            co_return thread;
    }

    const QString folder = engine.paths().data + "/demo/" + randomId() + "/tally";
    if (const auto copied = copySample(folder); !copied)
        co_return fail(copied.error());
    // Spelled out, since the recorded replies fit these settings whatever the user's defaults are.
    QJsonObject options =
        toJson(Settings{.workspace = folder, .model = {.name = "demo", .provider = "recorded"}});
    co_return co_await engine.createThread(options);
}

event::Prompt demoPrompt()
{
    return {"One of the tests fails. Find the bug, fix it, and check that everything passes."};
}

bool isDemo(const Settings &settings)
{
    return settings.model.provider == "recorded";
}

} // namespace paddock
