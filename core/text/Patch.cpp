#include "core/text/Patch.h"

#include "core/text/TextFile.h"

#include <QDir>
#include <QSet>

namespace paddock::patch {

namespace {

using Kind = Section::Kind;

std::optional<QString> after(const QString &line, const QString &marker)
{
    return line.startsWith(marker) ? std::optional(line.mid(marker.size()).trimmed()) : std::nullopt;
}

std::optional<Section> sectionStartedBy(const QString &line)
{
    for (const auto &[kind, marker] : {std::pair{Kind::Add, "*** Add File:"},
                                       {Kind::Delete, "*** Delete File:"},
                                       {Kind::Update, "*** Update File:"}}) {
        if (const auto path = after(line, marker))
            return Section{kind, *path};
    }
    return std::nullopt;
}

bool addToUpdate(Section &section, const QString &line)
{
    QList<Hunk> &hunks = section.hunks;
    if (const auto target = after(line, "*** Move to:"); target && hunks.isEmpty()) {
        section.movedTo = *target;
    } else if (line.trimmed() == "*** End of File" && !hunks.isEmpty()) {
        hunks.last().endsFile = true;
    } else if (auto anchor = after(line, "@@")) {
        static const QRegularExpression numbers(R"(\A-\d+(,\d+)? \+(\d+)(,\d+)? @@)");
        if (hunks.isEmpty() || !hunks.last().lines.isEmpty())
            hunks.emplace_back();
        if (const auto header = numbers.match(*anchor); header.hasMatch())
            hunks.last().number = std::max(0, header.captured(2).toInt() - 1);
        else if (!anchor->isEmpty())
            hunks.last().anchors.append(*anchor);
        hunks.last().repeatsAnchor |= hunks.value(hunks.size() - 2).anchors.contains(*anchor);
    } else if (line.isEmpty() || QString(" +-").contains(line[0])) {
        if (!line.isEmpty() || !hunks.isEmpty())
            (hunks.isEmpty() ? hunks.emplace_back() : hunks.last()).lines.append(line);
    } else {
        return false;
    }
    return true;
}

bool addLine(Section &section, const QString &line)
{
    if (section.kind == Kind::Update)
        return addToUpdate(section, line);
    if (section.kind == Kind::Delete || !line.startsWith('+'))
        return line.isEmpty() && (section.kind == Kind::Delete || (section.content += '\n', true));
    section.content += line.mid(1) + '\n';
    return true;
}

Result<> checkSections(const QList<Section> &sections)
{
    QSet<QString> named;
    for (const Section &section : sections) {
        if (section.path.isEmpty())
            return fail("A section of the patch names no file.");
        if (section.kind == Kind::Update && section.hunks.isEmpty() && section.movedTo.isEmpty())
            return fail(QString("The update of %1 has no hunk.").arg(section.path));
        for (const QString &path : {QDir::cleanPath(section.path), QDir::cleanPath(section.movedTo)}) {
            if (!path.isEmpty() && named.contains(path))
                return fail(
                    QString("The patch names %1 twice. Give all its hunks in one section.").arg(path));
            named.insert(path);
        }
    }
    return sections.isEmpty() ? fail("The patch changes no file.") : success();
}

// An exact match anywhere comes before one that differs in the spaces at the ends of lines.
qsizetype find(const QStringList &lines, const QStringList &wanted, qsizetype from)
{
    for (const bool exactly : {true, false}) {
        const auto found =
            std::search(lines.begin() + std::min(from, lines.size()), lines.end(), wanted.begin(),
                        wanted.end(), [exactly](QStringView one, QStringView other) {
                            return exactly ? one == other : one.trimmed() == other.trimmed();
                        });
        if (found != lines.end())
            return found - lines.begin();
    }
    return -1;
}

// Models miscount, so the number only chooses among the matches.
qsizetype findNear(const QStringList &lines, const QStringList &wanted, qsizetype number)
{
    qsizetype best = find(lines, wanted, 0);
    for (qsizetype next = best; next >= 0 && next < number;) {
        next = find(lines, wanted, next + 1);
        if (next >= 0 && std::abs(next - number) < std::abs(best - number))
            best = next;
    }
    return best;
}

} // namespace

Result<QList<Section>> parse(const QString &text)
{
    const QStringList lines = QString(text).replace("\r\n", "\n").split('\n');
    const auto isLine = [](const char *marker) {
        return [marker](const QString &line) { return line.trimmed() == marker; };
    };
    const auto begin = std::ranges::find_if(lines, isLine("*** Begin Patch"));
    const auto end = std::find_if(lines.rbegin(), lines.rend(), isLine("*** End Patch")).base();
    if (begin >= end)
        return fail(R"(A patch starts with the line "*** Begin Patch", and ends with "*** End Patch".)");

    QList<Section> sections;
    for (auto line = begin + 1; line != end - 1; ++line) {
        // Blank lines between two sections belong to neither.
        const auto next = std::find_if(line, end, [](const QString &one) { return !one.isEmpty(); });
        if (next != line && (next->startsWith("*** ") || next->startsWith("@@")))
            line = next - 1;
        else if (const auto started = sectionStartedBy(*line))
            sections.append(*started);
        else if (sections.isEmpty() || !addLine(sections.last(), *line))
            return fail(QString("Line %1 of the patch does not belong there: %2")
                            .arg(QString::number(line - lines.begin() + 1), line->left(100)));
    }
    return checkSections(sections).map([&] { return sections; });
}

Result<QString> applied(const QString &text, const Hunk &hunk, qsizetype &line)
{
    const bool endsInLineFeed = text.isEmpty() || text.endsWith('\n');
    QStringList lines = text.split('\n');
    if (endsInLineFeed)
        lines.removeLast();
    QStringList old;
    for (const QString &one : hunk.lines) {
        if (!one.startsWith('+'))
            old.append(one.mid(1));
    }
    for (const QString &anchor : hunk.anchors) {
        qsizetype at = find(lines, {anchor}, line);
        if (at < 0 && hunk.repeatsAnchor && !old.isEmpty())
            continue;
        if (at = at < 0 ? find(lines, {anchor}, 0) : at; at < 0)
            return fail(QString("It has no line \"%1\", which an @@ names.").arg(anchor));
        line = at + (old.value(0).trimmed() == anchor ? 0 : 1);
    }

    qsizetype at = hunk.anchors.isEmpty() || hunk.endsFile ? lines.size() : line;
    if (hunk.number >= 0)
        at = old.isEmpty() ? std::min(hunk.number, lines.size()) : findNear(lines, old, hunk.number);
    else if (!old.isEmpty())
        at = find(lines, old, hunk.endsFile ? std::max(line, lines.size() - old.size()) : line);
    if (at < 0)
        return fail(
            QString("These lines were not found%1:\n%2\n%3")
                .arg(line > 0 ? QString(" after line %1").arg(line) : QString(), old.mid(0, 8).join('\n'),
                     lookAlikeIn(text, old.join('\n')).value_or("Read the file, and copy them exactly.")));

    QStringList changed = lines.first(at);
    for (const QString &one : hunk.lines) {
        if (one.startsWith('+'))
            changed.append(one.mid(1));
        else if (++at; !one.startsWith('-'))
            changed.append(lines[at - 1]);
    }
    line = changed.size();
    changed += lines.sliced(at);
    return changed.join('\n') + (endsInLineFeed && !changed.isEmpty() ? "\n" : "");
}

} // namespace paddock::patch
