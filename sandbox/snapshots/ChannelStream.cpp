#include "sandbox/snapshots/ChannelStream.h"

#include "sandbox/client/Channel.h"
#include "sandbox/snapshots/scan/Posix.h"

#include <QAbstractEventDispatcher>
#include <future>

namespace paddock::snapshots {

namespace {

// A working guest reports progress many times a second.
constexpr auto silenceLimit = std::chrono::minutes(2);

using Reply = std::shared_ptr<std::promise<QByteArray>>;

// Reads when there is nothing to write. The reply is empty once the channel has ended.
Task<> transfer(std::shared_ptr<Channel> channel, QByteArray outgoing, Reply reply)
{
    if (!channel)
        reply->set_value({});
    else if (outgoing.isEmpty())
        reply->set_value(co_await channel->read());
    else
        reply->set_value(co_await channel->write(outgoing) ? outgoing : QByteArray());
}

class ChannelStream : public scan::ByteStream {
public:
    explicit ChannelStream(const std::shared_ptr<Channel> &channel) : m_channel(channel) {}

    std::string read() override { return waitFor({}).toStdString(); }

    void write(std::string_view bytes) override
    {
        if (waitFor(QByteArray(bytes.data(), static_cast<qsizetype>(bytes.size()))).isEmpty())
            throw scan::Failure("The connection to the sandbox was lost. Try again.");
    }

private:
    QByteArray waitFor(const QByteArray &outgoing)
    {
        const Reply reply = std::make_shared<std::promise<QByteArray>>();
        std::future<QByteArray> answer = reply->get_future();
        // This worker joins it, through the future.
        QMetaObject::invokeMethod(
            m_owner,
            [channel = m_channel, outgoing, reply] {
                std::ignore = transfer(channel.lock(), outgoing, reply);
            },
            Qt::QueuedConnection);
        if (answer.wait_for(silenceLimit) != std::future_status::ready)
            throw scan::Failure("The sandbox did not answer for two minutes. Check the connection to it.");
        return answer.get();
    }

    std::weak_ptr<Channel> m_channel;
    QObject *m_owner = QAbstractEventDispatcher::instance();
};

} // namespace

std::unique_ptr<scan::ByteStream> channelStream(const std::shared_ptr<Channel> &channel)
{
    return std::make_unique<ChannelStream>(channel);
}

} // namespace paddock::snapshots
