#pragma once

#include <QString>
#include <functional>
#include <memory>

namespace paddock {

// Wakes other processes through a file beside the database, so that none of them has to poll.
class Doorbell {
public:
    enum class Reason { Commit, Mail };

    Doorbell(const QString &database, Reason reason);
    ~Doorbell();

    void ring();
    // Rings that come close together are heard as one. A process also hears its own.
    // Only the first listener counts.
    void listen(std::function<void()> heard);

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
