#include "core/journal/Events.h"

#include "core/text/Text.h"

namespace paddock {

namespace {

constexpr qsizetype outlineTextLength = 400;
constexpr qsizetype smallEventLength = 2000;

qsizetype textLength(const QJsonValue &value)
{
    qsizetype length = 1 + value.toString().size();
    for (const QJsonValue item : value.toArray())
        length += textLength(item);
    for (const QJsonValue item : value.toObject())
        length += textLength(item);
    return length;
}

QJsonValue shortened(const QJsonValue &value)
{
    if (value.isString())
        return headOf(value.toString(), outlineTextLength);
    if (value.isArray()) {
        QJsonArray array;
        for (const QJsonValue item : value.toArray())
            array.append(shortened(item));
        return array;
    }
    if (value.isObject()) {
        QJsonObject object = value.toObject();
        for (auto item : object)
            item = shortened(item);
        return object;
    }
    return value;
}

} // namespace

QStringList event::Interrupt::hosts() const
{
    const QString host = input["host"].toString();
    const bool bareIpv6 = host.contains(':') && !host.startsWith('[');
    const QString own = (bareIpv6 ? '[' + host + ']' : host) + ':' + QString::number(input["port"].toInt());
    return input.contains("hosts") ? fromJson<QStringList>(input["hosts"]) : QStringList{own};
}

QString event::Checked::testsNote() const
{
    if (testsUnwatched)
        return "Without snapshots, it is not known whether the agent changed the tests.";
    constexpr qsizetype maxNamed = 5;
    QStringList names;
    for (const FileChange &file : changedTests.mid(0, maxNamed))
        names.append(file.change == "changed" ? file.path : file.path + " (" + file.change + ')');
    return names.isEmpty() ? QString()
                           : "The agent changed the tests: " + names.join(", ") +
                                 (changedTests.size() > maxNamed ? ", and more." : ".");
}

bool event::Checked::mayBeWeakened() const
{
    return std::ranges::any_of(changedTests, [this](const FileChange &file) {
        const QString top = file.path.section('/', 0, 0).section('.', 0, 0);
        return file.change != "added" || file.path.endsWith("conftest.py") || command.contains("-m " + top);
    });
}

Event Event::outline() const
{
    if (abridged || is<event::Interrupt>() || is<event::Snapshot>() || textLength(data) <= smallEventLength)
        return *this;
    QJsonObject kept = data;
    kept.remove("value");
    kept.remove("native");
    kept = shortened(kept).toObject();
    if (is<event::Checked>()) // a verdict holds only for this very command
        kept["command"] = data["command"];
    // Qt keeps the bytes of replaced strings, so only a fresh parse lets go of them.
    return {id, parent, time, type, parseJson(jsonText(kept))->toObject(), true};
}

} // namespace paddock
