#pragma once

#include "base/OrderedJson.h"
#include "core/config/Paths.h"

namespace paddock {

struct CheckedConfig {
    QJsonObject values; // the known keys, with their paths made absolute
    QStringList warnings;
};

Result<Json> parseConfig(const QString &file, const QByteArray &bytes);
// An error names the file, each wrong key and its fix. A project's files must lie in `projectFolder`.
Result<CheckedConfig> checkConfig(const QString &file, const QJsonObject &values,
                                  const QString &projectFolder = {});

// The JSON Schema of a whole file.
QJsonObject configSchema();
// The schema of one top-level key; empty when there is no such key.
QJsonObject sectionSchema(const QString &key);

// The user's config.json as written; empty when there is none.
Result<QJsonObject> readUserConfig(const Paths &paths);
// Checks and saves these top-level keys, and keeps all others, their order and all comments. A null removes
// its key. Open sessions see the change after ThreadState::reloadConfig().
Result<> changeUserConfig(const Paths &paths, const QJsonObject &changes);

} // namespace paddock
