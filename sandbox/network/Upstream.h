#pragma once

#include <QUrl>

namespace paddock {

// The proxy that the environment names for this address, by curl's conventions. Empty when there is none, as
// for this machine and for what no_proxy lists.
QUrl upstreamProxyFor(const QUrl &url);

bool isLoopback(const QUrl &url);

} // namespace paddock
