#include "ui/conversation/Rows.h"

namespace paddock {

namespace {

constexpr int callRowHeight = 28;
constexpr int noteRowHeight = 34;

int estimateTextHeight(const Event &outline, const QString &text)
{
    constexpr int lineHeight = 21;
    constexpr int usualColumns = 90;
    constexpr int unseenLines = 20;
    return noteRowHeight + lineHeight * (text.size() / usualColumns + text.count('\n') +
                                         (outline.abridged ? unseenLines : 0));
}

} // namespace

void ConversationRows::add(const Event &outline)
{
    const auto text = [&](const char *key) { return outline.data.value(QLatin1String(key)).toString(); };
    if (outline.is<event::Prompt>()) {
        m_rows.append({outline.id, {}, noteRowHeight + estimateTextHeight(outline, text("text"))});
    } else if (outline.is<event::Assistant>()) {
        const QJsonArray calls = outline.data.value(QLatin1String("tool_calls")).toArray();
        const QString answer = text("text").trimmed();
        if (!answer.isEmpty())
            m_rows.append({outline.id, {}, estimateTextHeight(outline, answer)});
        else if (!text("reasoning").isEmpty() || (calls.isEmpty() && text("finish") != nameOf(Finish::Error)))
            m_rows.append({outline.id, {}, callRowHeight});
        for (const QJsonValue call : calls) {
            const QString key = call[QLatin1String("key")].toString();
            m_calls.insert(key, m_rows.size());
            m_rows.append({outline.id, key, callRowHeight});
        }
    } else if (outline.is<event::End>()) {
        const auto end = outline.as<event::End>();
        if (end.reason != EndReason::Finished && end.reason != EndReason::Paused)
            m_rows.append({outline.id, {}, noteRowHeight});
    } else if (outline.is<event::Notice>() || outline.is<event::Compaction>() ||
               outline.is<event::Checked>() || outline.is<event::Attempts>() ||
               (outline.is<event::Trim>() && !text("text").isEmpty()) ||
               (outline.is<event::NetworkRequest>() && !outline.as<event::NetworkRequest>().allowed)) {
        m_rows.append({outline.id, {}, noteRowHeight});
    }
}

int ConversationRows::indexOfEvent(qint64 event) const
{
    const auto found = std::ranges::lower_bound(m_rows, event, {}, &ConversationRow::event);
    return found == m_rows.end() ? -1 : found - m_rows.begin();
}

} // namespace paddock
