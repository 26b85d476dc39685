#pragma once

#include "base/Async.h"

class QTcpSocket;

namespace paddock {

// A stream of bytes to and from the inside of a sandbox. Either side waits when the other falls behind.
// Dropping the last handle closes it; what was written is still delivered.
class Channel {
public:
    virtual ~Channel() = default;

    // The next bytes; empty at the end. One read at a time.
    virtual Task<QByteArray> read() = 0;
    // Resolves once the bytes are on their way; false when the other side has gone.
    virtual Task<bool> write(QByteArray bytes) = 0;
    virtual void closeWrite() = 0;
    virtual void close() = 0;
};

// Copies both ways until the connection ends. Takes over the connected socket, and deletes it.
Task<> relay(std::shared_ptr<Channel> channel, QTcpSocket *socket);

} // namespace paddock
