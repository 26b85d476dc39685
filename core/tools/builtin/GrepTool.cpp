#include "core/tools/builtin/Executors.h"
#include "sandbox/client/RipgrepComplaint.h"
#include "sandbox/client/Sandbox.h"

namespace paddock::builtin {

namespace {

constexpr int maxMatches = 1000;
constexpr int maxColumns = 500;
// Bounds what is kept of a search, since the sandbox may send anything.
constexpr qsizetype maxSearchBytes = 2 << 20;
constexpr qsizetype maxComplaintBytes = 2000;

struct FoundLine {
    QString path;
    qint64 number = 0;
    QString text;
    bool matches = false; // or it is context
};

// Reads ripgrep's lines: a path, a NUL, a number, ':' or '-', and the text.
struct Findings {
    PathTest isLeftOut;
    QHash<QString, bool> leftOut;
    QList<FoundLine> lines;
    QByteArray unfinished;
    QByteArray complaints;
    qsizetype received = 0;
    int matches = 0;
    bool truncated = false;

    void add(const QByteArray &bytes)
    {
        QByteArrayList parts = QByteArray(unfinished + bytes).split('\n');
        unfinished = parts.takeLast();
        for (const QByteArray &part : parts) {
            if (!truncated)
                addLine(part);
        }
        received += bytes.size();
        truncated |= received > maxSearchBytes;
    }

    void addLine(const QByteArray &line)
    {
        const qsizetype pathEnd = line.indexOf('\0');
        qsizetype mark = pathEnd + 1;
        while (mark < line.size() && line[mark] >= '0' && line[mark] <= '9')
            ++mark;
        if (pathEnd < 0 || mark == line.size()) { // such as "binary file matches"
            complain(line + '\n');
            return;
        }
        FoundLine found{QString::fromUtf8(line.left(pathEnd)),
                        line.mid(pathEnd + 1, mark - pathEnd - 1).toLongLong(),
                        QString::fromUtf8(line.mid(mark + 1)), line[mark] == ':'};
        if (found.path.startsWith("./"))
            found.path.remove(0, 2);
        if (isLeftOut && !leftOut.contains(found.path))
            leftOut[found.path] = isLeftOut(found.path);
        if (leftOut.value(found.path))
            return;
        if (found.text.endsWith('\r'))
            found.text.chop(1);
        truncated = found.matches && matches == maxMatches;
        if (!truncated) {
            matches += found.matches;
            lines.append(found);
        }
    }

    void complain(const QByteArray &text)
    {
        complaints = QByteArray(complaints + text).left(maxComplaintBytes);
    }
};

QStringList ripgrepOptions(const QJsonObject &input)
{
    QStringList options{"--no-config",
                        "--null",
                        "--line-number",
                        "--with-filename",
                        "--no-heading",
                        "--color=never",
                        "--no-context-separator",
                        "--crlf",
                        "--hidden",
                        "--max-columns-preview",
                        QString("--max-columns=%1").arg(maxColumns),
                        QString("--context=%1").arg(input["contextLines"].toInt()),
                        "--regexp",
                        input["pattern"].toString()};
    if (!input["caseSensitive"].toBool(true))
        options << "--ignore-case";
    if (QString type = input["fileType"].toString(); !type.isEmpty()) {
        type = type.section('.', -1);
        // An extension then serves as a type too.
        options << QString("--type-add=%1:*.%1").arg(type) << "--type=" + type;
    }
    if (const QString glob = input["glob"].toString(); !glob.isEmpty())
        options << "--glob=" + glob;
    return options << "--glob=!.git";
}

// Ripgrep's cut can go through a secret, whose beginning then matches nothing.
QString withoutCutSecret(const QString &line, const Secrets &secrets)
{
    constexpr qsizetype shortestTelling = 4;
    const qsizetype cut = line.lastIndexOf(" [... ");
    if (cut < 0 || line.toUtf8().size() < maxColumns)
        return line;
    const QByteArray kept = line.first(cut).toUtf8();
    const qsizetype settled = secrets.scan(kept, true).settled;
    if (kept.size() - settled < shortestTelling)
        return line;
    return QString::fromUtf8(kept.first(settled)) + line.sliced(cut);
}

ToolOutput grepOutput(Findings found, qsizetype maxLength)
{
    std::ranges::sort(found.lines, {},
                      [](const FoundLine &line) { return std::tie(line.path, line.number); });
    constexpr qsizetype noteRoom = 200;
    QString text;
    QJsonArray matches;
    QJsonArray context;
    int shown = 0;
    bool full = false;
    for (const FoundLine &line : found.lines) {
        (line.matches ? matches : context)
            .append(QJsonObject{{"path", line.path}, {"line", line.number}, {"text", line.text}});
        const QChar mark = line.matches ? ':' : '-';
        const QString row = line.path + mark + QString::number(line.number) + mark + line.text + '\n';
        full |= text.size() + row.size() + found.complaints.size() > maxLength - noteRoom;
        if (!full) {
            text += row;
            shown += line.matches;
        }
    }
    if (found.lines.isEmpty())
        addNote(text, "No matches.");
    if (full || found.truncated)
        addNote(text, QString("Truncated after %1. Narrow the pattern, path or glob to see the rest.")
                          .arg(counted(shown, "match", "matches")));
    if (!found.complaints.isEmpty())
        addNote(text, QString::fromUtf8(found.complaints.trimmed()));
    return {.text = text,
            .value = QJsonObject{{"matches", matches}, {"context", context}, {"truncated", found.truncated}},
            .details = {{"matches", found.matches}, {"truncated", found.truncated}}};
}

} // namespace

Task<ToolOutput> grep(Invocation call, PathTest isLeftOut)
{
    const auto found = std::make_shared<Findings>(Findings{isLeftOut});
    std::stop_source enough;
    const std::stop_callback onCancel(call.cancel, [&] { enough.request_stop(); });
    const auto sink = [found, enough](OutputStream stream, const QByteArray &bytes) {
        if (stream == OutputStream::Err)
            found->complain(bytes);
        else if (!found->truncated)
            found->add(bytes);
        if (found->truncated)
            std::stop_source(enough).request_stop();
    };
    const auto search = co_await call.sandbox->ripgrep(
        ripgrepOptions(call.input), call.input.value("path").toString("."), sink, enough.get_token());
    if (!search)
        co_return ToolOutput::failure(search.error());
    const ProcessEnd end = co_await (*search)->finished();
    if (call.cancel.stop_requested())
        co_return ToolOutput::failure(cancelled().value());
    if (!found->truncated && end.reason != ProcessEnd::Reason::Exited)
        co_return ToolOutput::failure({"The search did not finish. " + end.explanation});
    if (end.exitCode > 1 && found->lines.isEmpty() && !hadNothingToSearch(found->complaints))
        co_return ToolOutput::failure(
            {"The search failed: " + QString::fromUtf8(found->complaints.trimmed())});
    QStringList paths;
    for (const FoundLine &line : std::as_const(found->lines))
        paths.append(line.path);
    paths.removeDuplicates();
    const auto screen = co_await screenFor(call, paths);
    if (!screen)
        co_return ToolOutput::failure(screen.error());
    const Secrets secrets = screen->secrets();
    for (FoundLine &line : found->lines)
        line.text = withoutCutSecret(line.text, secrets);
    co_return grepOutput(*found, maxCharacters(call));
}

} // namespace paddock::builtin
