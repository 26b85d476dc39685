#include "core/thread/Notifier.h"
#include <QRegularExpression>

namespace paddock {

std::optional<Activity> Activity::ofCall(const QString &tool, const QString &input, qsizetype before)
{
    constexpr qsizetype stride = 200;
    constexpr qsizetype searched = 1000;
    static const QRegularExpression path(R"re((?:path"\s*:\s*"|\*\*\* \w+ File: )([^"\\]+)["\\])re");
    if (input.size() / stride == before / stride)
        return std::nullopt;
    return Activity{Kind::Call, tool, 0, input.size(), path.match(input.left(searched)).captured(1)};
}

Notifier::Notifier(Journal &journal, const QString &database)
    : m_journal(journal), m_mailbox(journal.database()), m_commits(database, Doorbell::Reason::Commit)
{
}

std::shared_ptr<void> Notifier::subscribe(const QString &thread, qint64 after)
{
    m_commits.listen([this] {
        // This number changes only when another connection commits.
        const qint64 version = m_journal.database().integer("PRAGMA data_version").value_or(0);
        if (std::exchange(m_dataVersion, version) == version)
            return;
        for (const QString &subscribed : m_subscribed.keys())
            catchUp(subscribed);
        emit threadsChanged();
    });
    m_subscribed.removeIf([](auto entry) { return entry.value().expired(); });
    const auto last =
        m_subscribed.contains(thread) ? m_subscribed[thread].lock() : std::make_shared<qint64>();
    *last = after;
    m_subscribed[thread] = last;
    catchUp(thread);
    return last;
}

void Notifier::catchUp(const QString &thread)
{
    const auto last = m_subscribed.value(thread).lock();
    const auto stored = last ? m_journal.thread(thread) : cancelled();
    if (!stored || stored->head == *last)
        return;
    QList<Event> added;
    const auto sameBranch = m_journal.walk(stored->head, *last, Journal::Detail::Whole,
                                           [&](Event event) { added.append(std::move(event)); });
    if (sameBranch && !*sameBranch)
        publishHead(thread, stored->head);
    for (const Event &event : std::as_const(added))
        publish(thread, event);
}

void Notifier::publish(const QString &thread, const Event &event)
{
    if (const auto last = m_subscribed.value(thread).lock())
        *last = event.id;
    emit eventAdded(thread, event);
}

void Notifier::publishHead(const QString &thread, qint64 head)
{
    if (const auto last = m_subscribed.value(thread).lock())
        *last = head;
    emit headMoved(thread);
    emit threadsChanged();
}

Mailbox &Notifier::mailbox()
{
    m_mailbox.listen([this] { emit mailArrived(); });
    return m_mailbox;
}

} // namespace paddock
