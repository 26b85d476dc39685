#include "core/tools/builtin/StreamScrubber.h"

namespace paddock {

QByteArray StreamScrubber::add(const QByteArray &bytes)
{
    QByteArray text = m_held.isEmpty() ? bytes : m_held + bytes;
    const secrets::Scan scan = m_secrets.scan(text, true);
    m_held = text.sliced(scan.settled);
    if (scan.spans.isEmpty() && m_held.isEmpty())
        return text;
    return Secrets::blanked(QByteArrayView(text).first(scan.settled), scan.spans);
}

} // namespace paddock
