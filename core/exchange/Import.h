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
    QList<Event> events;
    QHash<qsizetype, QJsonObject> exchanges; // by the event's place, as exported
    QStringList warnings;                    // what was left out, and why
};

struct ImportReport {
    Thread thread;
    QString format;
    QStringList warnings;
};

constexpr qint64 maxImportBytes = qint64(512) << 20;

// Tells the format by the content. It takes any bytes.
Result<ImportedConversation> readConversation(const QByteArray &bytes);

// Makes a thread, which without settings has no workspace. No setting comes from the file.
Task<Result<ImportReport>> importFile(Engine &engine, QString path, std::optional<Settings> settings = {});

} // namespace paddock
