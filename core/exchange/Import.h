#pragma once

#include "base/Async.h"
#include "core/journal/Journal.h"

namespace paddock {

class Engine;

// A conversation read from a file. Every call in it has a result and no interrupt is pending, so opening
// or resuming it runs nothing.
struct ImportedConversation {
    QString format; // such as "Claude Code"
    QString title;
    QStringList warnings; // what was left out, and why
    QList<Event> events;  // only from readConversation()
};

struct ImportReport {
    Thread thread;
    QString format;
    QStringList warnings;
};

struct ImportWatch {
    Cancel cancel;
    std::function<void(int percent)> progress; // about once a second, on a worker
};

constexpr qint64 maxImportBytes = qint64(4) << 30;

// Tells the format by the content. It takes any bytes.
Result<ImportedConversation> readConversation(QByteArray bytes);

// Makes a thread, which without settings has no workspace. No setting comes from the file.
Task<Result<ImportReport>> importFile(Engine &engine, QString path, ImportWatch watch = {},
                                      std::optional<Settings> settings = {});

} // namespace paddock
