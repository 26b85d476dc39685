#include "core/tools/builtin/StreamScrubber.h"

namespace paddock {

StreamScrubber::StreamScrubber(const Secrets &secrets) : m_secrets(secrets)
{
    for (const QString &value : secrets.values())
        m_values.append(value.toUtf8());
}

QByteArray StreamScrubber::add(const QByteArray &bytes)
{
    if (m_values.isEmpty())
        return bytes;
    QByteArray clean = m_secrets.scrub(QByteArray(m_held + bytes));
    qsizetype held = 0;
    for (const QByteArray &value : m_values) {
        for (qsizetype length = std::min(value.size() - 1, clean.size()); length > held; --length) {
            if (clean.endsWith(QByteArrayView(value).first(length)))
                held = length;
        }
    }
    m_held = clean.right(held);
    clean.chop(held);
    return clean;
}

} // namespace paddock
