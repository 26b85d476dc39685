#pragma once

#include "base/Json.h"

#include <QMap>

namespace paddock {

class Secrets;

// One entry of `mcpServers`, with its variables filled in.
struct McpSpec {
    QStringList command; // with its arguments; empty for an HTTP server
    QMap<QString, QString> environment;
    QString folder;
    bool inSandbox = false;
    QString url;
    QMap<QString, QString> headers;
    bool trustReadOnlyHints = false;
    double startupSeconds = 0;
    double callSeconds = 0;
    QString clientId; // these four are for a sign-in with a client that was registered by hand
    QString clientSecret;
    QString scopes;
    quint16 callbackPort = 0;

    // Values under names such as Authorization or API_KEY are added to the secrets.
    static Result<McpSpec> read(const QJsonObject &entry, Secrets &secrets);
};

} // namespace paddock
