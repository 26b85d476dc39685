#pragma once

#include "core/providers/ReplyReader.h"
#include "core/providers/RequestWriter.h"

namespace paddock {

// All that differs between protocols.
struct Wire {
    const char *path; // below the base URL
    HttpHeaders (*headers)(const QByteArray &key);
    std::unique_ptr<RequestWriter> (*writer)(const Endpoint &);
    std::unique_ptr<ReplyReader> (*reader)();

    template <typename Writer, typename Reader>
    static Wire of(const char *path, HttpHeaders (*headers)(const QByteArray &key))
    {
        return {path, headers,
                [](const Endpoint &endpoint) -> std::unique_ptr<RequestWriter> {
                    return std::make_unique<Writer>(endpoint);
                },
                []() -> std::unique_ptr<ReplyReader> { return std::make_unique<Reader>(); }};
    }
};

Wire chatCompletionsWire();
Wire anthropicMessagesWire();
Wire openAiResponsesWire();

inline Wire wireOf(Protocol protocol)
{
    if (protocol == Protocol::AnthropicMessages)
        return anthropicMessagesWire();
    return protocol == Protocol::OpenAiResponses ? openAiResponsesWire() : chatCompletionsWire();
}

inline HttpHeaders bearerHeaders(const QByteArray &key)
{
    return key.isEmpty() ? HttpHeaders() : HttpHeaders{{"Authorization", "Bearer " + key}};
}

} // namespace paddock
