#pragma once

#include "sandbox/network/Addresses.h"

namespace paddock {

struct ProxyRequest {
    Destination destination;
    bool isTunnel = false; // CONNECT
    QByteArray head;       // of a plain request, as its server should get it
};

// Reads the head of a request to a proxy, without the empty line that ends it.
Result<ProxyRequest> parseProxyRequest(const QByteArray &head);

} // namespace paddock
