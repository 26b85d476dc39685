#include "core/text/secrets/KeptValues.h"

#include "core/text/TextFile.h"
#include "sandbox/snapshots/TextDiff.h"

#include <QRegularExpression>

namespace paddock::secrets {

namespace {

constexpr QByteArrayView blank(Secrets::blank, std::char_traits<char>::length(Secrets::blank));
constexpr qsizetype maxBlanks = 5000;

// A blank in a text, and what is around it.
struct Slot {
    qsizetype position = 0;
    int lineNumber = 0;
    QByteArrayView line;
    qsizetype column = 0;
    QByteArray name; // what precedes it on its line, without `export`, quotes and the like
};

// A text as the model sees it, with what each blank stands for: a value, or that very word.
struct View {
    QByteArray text;
    QByteArrayList values;
};

QByteArray plainBytes(QString text)
{
    return text.replace("\r\n", "\n").toUtf8();
}

View viewOf(const QByteArray &real, const QList<Span> &spans)
{
    View view{Secrets::blanked(real, spans)};
    qsizetype done = 0;
    for (const Span &span : spans + QList<Span>{{real.size(), real.size()}}) {
        view.values.insert(view.values.size(),
                           QByteArrayView(real).sliced(done, span.begin - done).count(blank),
                           blank.toByteArray());
        view.values.append(real.sliced(span.begin, span.end - span.begin));
        done = span.end;
    }
    view.values.removeLast();
    return view;
}

QList<Slot> slotsIn(const QByteArray &text)
{
    static const QRegularExpression decoration(R"(^[\s#\x{feff}]*(?:export\s)?|[\s"'`])");
    constexpr qsizetype longestName = 200;
    QList<Slot> found;
    int number = 1;
    for (qsizetype begin = 0, end = 0; begin < text.size(); begin = end + 1, ++number) {
        end = text.indexOf('\n', begin);
        end = end < 0 ? text.size() : end;
        const QByteArrayView line = QByteArrayView(text).sliced(begin, end - begin);
        for (qsizetype at = 0; (at = line.indexOf(blank, at)) >= 0; at += blank.size()) {
            const QString lead = QString::fromUtf8(line.first(at).last(std::min(at, longestName)));
            found.append({begin + at, number, line, at, QString(lead).remove(decoration).toUtf8()});
        }
    }
    return found;
}

// For each new line that was there before, its old number. Empty if lines moved, which a diff cannot follow.
QHash<int, int> unchangedLines(const QByteArray &before, const QByteArray &after)
{
    QHash<int, int> oldNumbers;
    QSet<QByteArray> added;
    QSet<QByteArray> removed;
    const int allLines = int(before.count('\n') + after.count('\n')) + 2;
    for (const DiffHunk &hunk : diffText(before + '\n', after + "\n\n", allLines).hunks) {
        for (const DiffLine &line : hunk.lines) {
            if (line.kind == DiffLine::Kind::Context)
                oldNumbers[line.newNumber] = line.oldNumber;
            else if (line.text.trimmed().size() > 1)
                (line.kind == DiffLine::Kind::Added ? added : removed).insert(line.text);
        }
    }
    return added.intersects(removed) ? QHash<int, int>() : oldNumbers;
}

// Tells which blank of the old text each one of the new text is.
class Pairing {
public:
    Pairing(const View &old, const QByteArray &fresh)
        : m_old(old), m_fresh(fresh), m_oldSlots(slotsIn(old.text)), m_newSlots(slotsIn(fresh))
    {
    }

    // A lone blank that replaces a lone blank is the same one, if `mayRename`.
    Result<QByteArray> filled(bool isStrict, bool mayRename)
    {
        if (m_oldSlots.size() > maxBlanks || m_newSlots.size() > maxBlanks ||
            m_oldSlots.size() != m_old.values.size())
            return fail("It has too many secrets to tell apart. Use a command such as sed.");
        QByteArray result;
        qsizetype copied = 0;
        for (const Slot &slot : std::as_const(m_newSlots)) {
            const bool isLone = mayRename && m_oldSlots.size() == 1 && m_newSlots.size() == 1 &&
                                readsAlike(m_oldSlots.first(), slot);
            const std::optional<QByteArray> value = isLone ? m_old.values.first() : valueOf(slot);
            if (!value && isStrict)
                return fail(
                    QString("%1 stands for a value that you cannot see, and in \"%2\" it is not clear "
                            "for which of this file's, if any. Keep each line that has it as it was, or "
                            "use Edit on the text around it. To copy a value, use a command.")
                        .arg(Secrets::blank, QString::fromUtf8(slot.line).left(200)));
            result += m_fresh.sliced(copied, slot.position - copied) + value.value_or(blank.toByteArray());
            copied = slot.position + blank.size();
        }
        return result + m_fresh.sliced(copied);
    }

private:
    // Between other quotes, or none, a space or a dollar sign means something else.
    bool readsAlike(const Slot &old, const Slot &fresh) const
    {
        const auto quotes = [](const Slot &slot) {
            return slot.line.first(slot.column)
                .toByteArray()
                .removeIf([](char byte) { return !QByteArrayView("\"'`").contains(byte); })
                .right(1);
        };
        return quotes(old) == quotes(fresh) ||
               std::ranges::all_of(m_old.values[&old - m_oldSlots.constData()], [](char byte) {
                   return std::isalnum(uchar(byte)) || QByteArrayView("_-+=./").contains(byte);
               });
    }

    std::optional<QByteArray> valueOf(const Slot &slot)
    {
        const auto isTwin = [&](const Slot &other) {
            return other.column == slot.column && other.line == slot.line;
        };
        const qsizetype twins = std::ranges::count_if(m_oldSlots, isTwin);
        if (twins == 0)
            return soleValue([&](const Slot &old) {
                return !slot.name.isEmpty() && old.name == slot.name && readsAlike(old, slot);
            });
        if (auto value = soleValue(isTwin))
            return value;
        // Lines that look alike, as those of a key do, must all have stayed in place.
        if (twins != std::ranges::count_if(m_newSlots, isTwin))
            return std::nullopt;
        if (!m_unchanged)
            m_unchanged = unchangedLines(m_old.text, m_fresh);
        return soleValue([&](const Slot &old) {
            return isTwin(old) && old.lineNumber == m_unchanged->value(slot.lineNumber);
        });
    }

    std::optional<QByteArray> soleValue(const auto &fits) const
    {
        QSet<QByteArray> values;
        for (qsizetype index = 0; index < m_oldSlots.size(); ++index) {
            if (fits(m_oldSlots[index]))
                values.insert(m_old.values[index]);
        }
        return values.size() == 1 ? std::optional(*values.begin()) : std::nullopt;
    }

    const View &m_old;
    const QByteArray &m_fresh;
    QList<Slot> m_oldSlots;
    QList<Slot> m_newSlots;
    std::optional<QHash<int, int>> m_unchanged;
};

// A value that could be any word is known only by its name, so it must not lose that.
Result<> checkStillHidden(const Secrets &secrets, const QByteArray &real, const QByteArray &written)
{
    if (secrets.scrub(real) == secrets.scrub(written))
        return {};
    return fail("That would put a secret where it is no longer recognised. Use a command such as sed.");
}

// The model may have seen a blank where none is shown now, as after a change of rules.
bool blanksOutAValue(const QByteArray &real, const QByteArray &written)
{
    const QByteArray lines = '\n' + real;
    return std::ranges::any_of(slotsIn(written).mid(0, maxBlanks), [&](const Slot &slot) {
        const QByteArray lead = '\n' + slot.line.first(slot.column).toByteArray();
        const QByteArray end = lead.trimmed().right(2);
        return (end.contains('=') || end.contains(':')) && lines.contains(lead) &&
               !lines.contains(QByteArray(lead).append(blank));
    });
}

// What the model cannot see, it cannot mean to change.
Result<> checkWholeValues(const QByteArray &real, const QList<Span> &spans, const QByteArray &needle)
{
    for (const Span &span : spans) {
        const qsizetype from = std::max<qsizetype>(0, span.begin - needle.size() + 1);
        const QByteArrayView near =
            QByteArrayView(real).first(std::min(real.size(), span.end + needle.size() - 1));
        const qsizetype at = near.indexOf(needle, from);
        if (at >= 0 && (at > span.begin || at + needle.size() < span.end))
            return fail(
                QString("oldString also matches inside a value that Read shows as %1. Include more of "
                        "the text around it.")
                    .arg(Secrets::blank));
    }
    return {};
}

// Each place where the model's text is found, with the values there.
Result<View> matchIn(const View &file, const QByteArray &needle)
{
    const QList<Slot> all = slotsIn(file.text);
    const qsizetype count = needle.count(blank);
    std::optional<View> match;
    for (qsizetype at = 0; (at = file.text.indexOf(needle, at)) >= 0; at += needle.size()) {
        const qsizetype first = std::ranges::lower_bound(all, at, {}, &Slot::position) - all.begin();
        const View here{needle, file.values.mid(first, count)};
        if (match && match->values != here.values)
            return fail("oldString matches places with different secrets. Edit them one at a time.");
        match = here;
    }
    return match.value_or(View{needle});
}

QByteArray realText(const View &view)
{
    QByteArray text = view.text;
    qsizetype at = 0;
    for (const QByteArray &value : view.values) {
        at = text.indexOf(blank, at);
        text.replace(at, blank.size(), value);
        at += value.size();
    }
    return text;
}

} // namespace

Result<QString> contentKeepingValues(const SeenFile &file, const QString &content)
{
    if (!content.contains(Secrets::blank))
        return content;
    const QByteArray real = plainBytes(file.text);
    const QList<Span> spans = file.secrets.scan(real).spans;
    const QByteArray written = content.toUtf8();
    const View seen = viewOf(real, spans);
    // Lines are compared as the new text ends them.
    const bool usesCrlf = written.contains("\r\n") && written.count("\r\n") == written.count('\n');
    const View old{usesCrlf ? QByteArray(seen.text).replace('\n', "\r\n") : seen.text, seen.values};
    return Pairing(old, written)
        .filled(file.isForSecrets || !spans.isEmpty() || blanksOutAValue(real, written), false)
        .and_then([&](const auto &kept) {
            return checkStillHidden(file.secrets, kept, written).map([&] { return QString::fromUtf8(kept); });
        });
}

Result<Replacement> editKeepingValues(const SeenFile &file, const Replacement &edit, bool all)
{
    const QByteArray real = plainBytes(file.text);
    const QList<Span> spans = file.secrets.scan(real).spans;
    if (edit.oldText.isEmpty() || (spans.isEmpty() && !file.isForSecrets))
        return edit;
    const QByteArray needle = plainBytes(edit.oldText);
    const QByteArray written = plainBytes(edit.newText);
    const View seen = viewOf(real, spans);
    if (!needle.contains(blank)) {
        return checkWholeValues(real, spans, needle)
            .and_then([&] { return Pairing({needle}, written).filled(true, false); })
            .and_then([&](const QByteArray &) {
                if (seen.text.count(needle) != real.count(needle))
                    return success(); // it names a value, or a part of a blank
                return checkStillHidden(file.secrets, QByteArray(real).replace(needle, written),
                                        QByteArray(seen.text).replace(needle, written));
            })
            .map([&] { return edit; });
    }

    const auto meant = edited(seen.text, edit.oldText, edit.newText, all);
    const auto match = meant.and_then([&](const EditedFile &) { return matchIn(seen, needle); });
    const auto kept =
        match.and_then([&](const View &old) { return Pairing(old, written).filled(true, true); });
    if (!kept)
        return fail(kept.error());
    const QByteArray realNeedle = realText(*match);
    return checkStillHidden(file.secrets, QByteArray(real).replace(realNeedle, *kept), meant->bytes).map([&] {
        return Replacement{QString::fromUtf8(realNeedle), QString::fromUtf8(*kept)};
    });
}

} // namespace paddock::secrets
