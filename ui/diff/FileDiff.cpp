#include "ui/diff/FileDiff.h"

#include <QRegularExpression>

namespace paddock {
namespace {

// Git writes an unusual name as a C string.
QByteArray unquotedName(const QByteArray &quoted)
{
    static const QByteArray letters = "abtnvfr";
    QByteArray name;
    for (qsizetype index = 1; index < quoted.size() && quoted[index] != '"'; ++index) {
        if (quoted[index] != '\\' || index + 1 == quoted.size()) {
            name += quoted[index];
        } else if (const char next = quoted[++index]; next >= '0' && next <= '3') {
            name += char(quoted.mid(index, 3).toInt(nullptr, 8));
            index += 2;
        } else {
            name += letters.contains(next) ? char('\a' + letters.indexOf(next)) : next;
        }
    }
    return name;
}

QString pathInHeader(const QByteArray &field)
{
    const QByteArray name = field.startsWith('"') ? unquotedName(field) : field.split('\t').first();
    return QString::fromUtf8(name.startsWith("a/") || name.startsWith("b/") ? name.mid(2) : name);
}

class UnifiedDiffReader {
public:
    QList<FileDiff> read(QByteArray diff)
    {
        // When even the hunk headers end in CRLF, the line ends belong to the diff and not to its files.
        if (diff.count("\r\n") == diff.count('\n'))
            diff.replace("\r\n", "\n");
        if (diff.startsWith("\xEF\xBB\xBF"))
            diff.remove(0, 3);
        if (diff.endsWith('\n'))
            diff.chop(1);
        for (const QByteArray &line : diff.split('\n')) {
            if (!readHunkLine(line) && !readHunkHeader(line))
                readOtherLine(line);
        }
        return m_files;
    }

private:
    FileDiff &file() { return m_files.isEmpty() ? startFile() : m_files.last(); }

    FileDiff &startFile()
    {
        m_oldLeft = m_newLeft = 0;
        return m_files.emplace_back(FileDiff{.change = "changed"});
    }

    bool readHunkLine(const QByteArray &line)
    {
        if (m_files.isEmpty() || file().text.hunks.isEmpty())
            return false;
        TextDiff &text = file().text;
        DiffHunk &hunk = text.hunks.last();
        const char sign = line.isEmpty() ? ' ' : line[0];
        if (sign == '\\' && !hunk.lines.isEmpty() && hunk.lines.last().text.endsWith('\n')) {
            hunk.lines.last().text.chop(1);
            return true;
        }
        const bool old = sign == ' ' || sign == '-';
        const bool fresh = sign == ' ' || sign == '+';
        if ((!old && !fresh) || (old && m_oldLeft == 0) || (fresh && m_newLeft == 0))
            return false;
        using enum DiffLine::Kind;
        hunk.lines.append({.kind = old && fresh ? Context
                                   : old        ? Removed
                                                : Added,
                           .oldNumber = old ? hunk.oldStart + hunk.oldCount - m_oldLeft-- : -1,
                           .newNumber = fresh ? hunk.newStart + hunk.newCount - m_newLeft-- : -1,
                           .text = line.mid(1) + '\n'});
        text.added += old ? 0 : 1;
        text.removed += fresh ? 0 : 1;
        return true;
    }

    bool readHunkHeader(const QByteArray &line)
    {
        static const QRegularExpression header(
            R"(^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@)");
        const QRegularExpressionMatch match = header.match(QString::fromUtf8(line));
        if (!match.hasMatch())
            return false;
        const auto number = [&](int group) {
            return match.hasCaptured(group) ? match.captured(group).toInt() : 1;
        };
        file().text.hunks.append({number(1), number(2), number(3), number(4), line});
        m_oldLeft = number(2);
        m_newLeft = number(4);
        m_inGitHeader = false;
        return true;
    }

    void readOtherLine(const QByteArray &line)
    {
        if (line.startsWith("diff --git ")) {
            const qsizetype second = std::max(line.lastIndexOf(" b/"), line.lastIndexOf(" \"b/"));
            startFile().path = pathInHeader(line.mid(second + 1));
            m_inGitHeader = true;
        } else if (line.startsWith("--- ")) {
            if (!std::exchange(m_inGitHeader, false))
                startFile();
            readSide(line.mid(4), "added");
        } else if (line.startsWith("+++ ") && file().text.hunks.isEmpty()) {
            readSide(line.mid(4), "deleted");
        } else if (line.startsWith("new file mode") || line.startsWith("deleted file mode")) {
            file().change = line.startsWith("new") ? "added" : "deleted";
        } else if (line.startsWith("Binary files ") || line == "GIT binary patch") {
            file().text.binary = true;
        } else if (!line.trimmed().isEmpty() && !line.startsWith("index ") && !file().text.binary) {
            file().notes.append(QString::fromUtf8(line));
        }
    }

    void readSide(const QByteArray &field, const QString &changeWhenAbsent)
    {
        if (const QString path = pathInHeader(field); path == "/dev/null")
            file().change = changeWhenAbsent;
        else
            file().path = path;
    }

    QList<FileDiff> m_files;
    int m_oldLeft = 0;
    int m_newLeft = 0;
    bool m_inGitHeader = false;
};

} // namespace

QList<FileDiff> parseUnifiedDiff(const QByteArray &diff)
{
    return UnifiedDiffReader().read(diff);
}

} // namespace paddock
