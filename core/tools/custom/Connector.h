#pragma once

#include "core/tools/Tool.h"

namespace paddock {

// One configured HTTP request. Paddock makes it itself, so its secrets never enter the sandbox.
struct Connector {
    QString method = "GET";
    QString url;
    QJsonObject headers;
    QJsonObject query;
    std::optional<QJsonValue> body;
    qint64 timeoutMs = 60'000;
    qint64 maxCharacters = 0; // of the response, for the model

    PADDOCK_FIELDS(method, url, headers, query, body)

    // The input must not be able to choose the host.
    Result<> checkUrl() const;
};

Task<ToolOutput> callConnector(Connector connector, Invocation call);
// The request's method and address, for the approval dialog.
Task<Result<QJsonObject>> previewConnector(Connector connector, Invocation call);

} // namespace paddock
