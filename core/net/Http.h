#pragma once

#include "base/Async.h"
#include "base/Result.h"
#include "sandbox/network/Upstream.h"

#include <QUrl>

namespace paddock {

using HttpHeaders = QList<std::pair<QByteArray, QByteArray>>;

struct HttpResponse {
    int status = 0;
    HttpHeaders headers;
    QByteArray body; // empty when the request's onData took it

    bool isSuccess() const { return status / 100 == 2; }
    bool isRedirect() const { return status / 100 == 3 && !header("Location").isEmpty(); }
    QByteArray header(const QByteArray &name) const; // in any letter case
};

struct HttpRequest {
    QByteArray method = "POST";
    QUrl url;
    HttpHeaders headers;
    QByteArray body;
    std::chrono::milliseconds stallTimeout = std::chrono::minutes(2); // the longest silence; zero for none
    qint64 maxBytes = qint64(64) << 20;                               // of the response; zero for no limit
    QString address; // to connect to, in place of looking the host up
    bool followsRedirects = true;
    // When set, only a change of this count ends a silence, and not any byte.
    std::function<qint64()> progress;
    // It may be sent once more when a kept-alive connection turns out to be closed.
    bool isRepeatable = false;
    // When set, takes the body as it arrives, whatever the status. Returning false ends the exchange
    // early, as a success.
    std::function<bool(const HttpResponse &head, const QByteArray &bytes)> onData;
};

// Sends one request over this thread's shared connections, through the environment's proxy unless the host is
// this machine. It follows a 307 or 308 within the URL's origin and no other redirect, so neither headers
// nor body reach another host.
//
// Every status is a response. An error has the kind Cancelled, NotFound (no connection could be made),
// Busy (the connection dropped or stalled) or Failed (trying again will not help).
Task<Result<HttpResponse>> sendHttp(HttpRequest request, Cancel cancel = {});

// "scheme://host:port", with the default port spelled out.
QString originOf(const QUrl &url);

} // namespace paddock
