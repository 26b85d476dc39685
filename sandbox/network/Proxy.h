#pragma once

#include "sandbox/client/Channel.h"
#include "sandbox/network/Addresses.h"

namespace paddock {

Task<QList<QHostAddress>> resolveHost(QString host, Cancel cancel);

// An HTTP and CONNECT proxy for the connections that a sandbox's commands make.
//
// A name is looked up only once it is admitted, so no data leaves in a DNS query. When it leads only to
// addresses that are not public, one of them must be admitted too. The connection goes to the very
// address that was checked, or else through the proxy that Paddock's own environment names.
class Proxy {
public:
    static constexpr int maxConnections = 256;
    static constexpr qsizetype maxHeadBytes = 64 << 10;

    struct Rules {
        // `name` is set when the destination is an address that this name led to. An error says why not.
        std::function<Task<Result<>>(Destination destination, QString name)> admit;
        // Whether admit() would agree without asking anyone.
        std::function<bool(const Destination &)> isGranted;
        std::function<Task<QList<QHostAddress>>(QString host, Cancel)> resolve = resolveHost;
        Cancel closing; // ends all connections
    };

    explicit Proxy(Rules rules) : m_rules(std::move(rules)) {}

    static Task<> serve(std::shared_ptr<Proxy> proxy, std::shared_ptr<Channel> client);

    // Where a connection may go. None when only the environment's proxy can look the name up.
    Task<Result<QList<QHostAddress>>> admittedAddresses(Destination destination, bool hasUpstream);

private:
    Task<> forward(std::shared_ptr<Channel> client);

    Rules m_rules;
    int m_connections = 0;
};

} // namespace paddock
