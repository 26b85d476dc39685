#include "core/text/Secrets.h"

#include "base/Json.h"
#include "core/text/secrets/Needles.h"
#include "core/text/secrets/Shapes.h"

namespace paddock {

using namespace secrets;

namespace {

// A stream is not held back without end by a secret that keeps overlapping itself.
constexpr qsizetype maxHeldBytes = 64 << 10;

QList<Span> merged(QList<Span> spans)
{
    std::ranges::sort(spans, {}, &Span::begin);
    QList<Span> apart;
    for (const Span &span : std::as_const(spans)) {
        if (!apart.isEmpty() && span.begin < apart.last().end)
            apart.last().end = std::max(apart.last().end, span.end);
        else
            apart.append(span);
    }
    return apart;
}

} // namespace

void Secrets::add(const QString &value, int minimumLength)
{
    if (value.size() < std::max<qsizetype>(Needles::shortest, minimumLength) || m_values.contains(value))
        return;
    m_values.append(value);
    std::vector<Needle> forms;
    for (const QString &given : std::as_const(m_values)) {
        forms.push_back({given.toUtf8()});
        forms.push_back({jsonText(given).sliced(1).chopped(1)});
    }
    m_given = std::make_shared<Needles>(std::move(forms));
}

void Secrets::add(std::shared_ptr<const Needles> found)
{
    m_found.append(std::move(found));
}

Scan Secrets::scan(QByteArrayView bytes, bool continues) const
{
    Sightings seen{.continues = continues, .undecided = bytes.size()};
    if (m_given)
        m_given->find(bytes, seen);
    for (const auto &needles : m_found)
        needles->find(bytes, seen);
    if (m_revealedShapes)
        findShapes(bytes, *m_revealedShapes, seen);

    // What reaches into the undecided end is found again, with all that gave it away.
    qsizetype settled = seen.undecided;
    std::ranges::sort(seen.list, std::greater(), [](const Sighting &one) { return one.span.end; });
    for (const Sighting &one : std::as_const(seen.list)) {
        if (one.span.end > settled && one.from < settled)
            settled = bytes.size() - one.from > maxHeldBytes ? one.span.end : one.from;
    }
    QList<Span> spans;
    for (const Sighting &one : std::as_const(seen.list)) {
        if (one.span.end <= settled)
            spans.append(one.span);
    }
    return {merged(std::move(spans)), settled};
}

QByteArray Secrets::blanked(QByteArrayView bytes, const QList<Span> &spans)
{
    QByteArray result;
    qsizetype copied = 0;
    for (const Span &span : spans) {
        result.append(bytes.sliced(copied, span.begin - copied)).append(blank);
        copied = span.end;
    }
    return result.append(bytes.sliced(copied));
}

QString Secrets::scrub(const QString &text) const
{
    if (isEmpty())
        return text;
    const QByteArray bytes = text.toUtf8();
    const QList<Span> spans = scan(bytes).spans;
    return spans.isEmpty() ? text : QString::fromUtf8(blanked(bytes, spans));
}

QByteArray Secrets::scrub(const QByteArray &bytes) const
{
    const QList<Span> spans = scan(bytes).spans;
    return spans.isEmpty() ? bytes : blanked(bytes, spans);
}

QJsonValue Secrets::scrub(const QJsonValue &value) const
{
    if (isEmpty())
        return value;
    // What holds none is handed on as it is, and so is not copied.
    if (value.isString()) {
        const QByteArray bytes = value.toString().toUtf8();
        const QList<Span> spans = scan(bytes).spans;
        return spans.isEmpty() ? value : QString::fromUtf8(blanked(bytes, spans));
    }
    if (value.isArray()) {
        QJsonArray array;
        for (const QJsonValue item : value.toArray())
            array.append(scrub(item));
        return array;
    }
    if (value.isObject()) {
        const QJsonObject source = value.toObject();
        QJsonObject object;
        for (auto item = source.begin(); item != source.end(); ++item)
            object.insert(scrub(item.key()), scrub(QJsonValue(item.value())));
        return object;
    }
    return value;
}

} // namespace paddock
