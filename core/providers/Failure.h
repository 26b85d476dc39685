#pragma once

#include "core/net/Http.h"

#include "base/OrderedJson.h"

namespace paddock {

struct Endpoint;

// Why a model request failed, sorted by what can be done about it.
struct Failure {
    enum class Kind {
        Other,
        Cancelled,
        Transient,
        Unreachable,
        Key,
        Password, // of the base URL, which this process was not given
        Quota,
        NotFound,
        Overflow,
        Images, // the model takes none, or not one of these
        Echo,   // signed or encrypted reasoning was not accepted back
        Tool,   // the declaration of one was refused
        WantsResponses,
        Empty, // neither text nor a call
    };

    Kind kind = Kind::Other;
    QString cause;
    std::optional<std::chrono::milliseconds> retryAfter;
    bool blamesRequest = false;
    bool isRateLimit = false;

    // `error` is a server's error in any of its forms; the status is 0 for one that arrived in a stream.
    static Failure fromServer(const Json &error, int status = 0);
    static Failure fromResponse(const HttpResponse &response);
    static Failure fromTransport(const Error &error);
    static Failure beyondLoadedContext(const Endpoint &endpoint, qint64 tokens);
    static Failure missingKey(const Endpoint &endpoint);
    static Failure missingPassword(const Error &error);

    // The cause, and what to do next.
    Error explain(const Endpoint &endpoint, bool keyWasSent) const;
};

// The gist of a body that is neither a stream nor JSON.
QString gistOfPage(const QByteArray &body);

} // namespace paddock
