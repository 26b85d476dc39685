#pragma once

#include "base/Result.h"

#include <QHostAddress>
#include <QStringList>

namespace paddock {

// Where a connection leads. The host is in lower-case ASCII, or an address in its shortest form.
struct Destination {
    QString host;
    int port = 0; // in a grant, 0 is any port

    bool operator==(const Destination &) const = default;
    QString text() const; // HOST[:PORT]
    bool isAddress() const { return !QHostAddress(host).isNull(); }
};

// Reads HOST[:PORT], with an IPv6 address in brackets. In a grant, HOST may start with "*.".
Result<Destination> parseDestination(const QString &text);

// The first grant that covers the destination; empty when none does. A wildcard covers no address.
QString grantFor(const QStringList &grants, const Destination &destination);

// False for loopback, private, link-local, multicast and reserved addresses, also when IPv6 wraps one.
bool isPublicAddress(const QHostAddress &address);

} // namespace paddock
