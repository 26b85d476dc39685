#include "core/script/Program.h"

#include "base/Json.h"
#include "core/script/ChildProcess.h"
#include "core/script/SourceMap.h"
#include "core/text/Text.h"
#include "sandbox/drivers/HostPrograms.h"

#include <QRegularExpression>
#include <QTimer>

namespace paddock {

namespace {

constexpr qsizetype maxSourceLength = 512 * 1024;
constexpr std::chrono::seconds maxCompileTime{20};
constexpr int maxQuotedLength = 160;
constexpr int maxTracedFrames = 5;

Task<Result<QByteArray>> runEsbuild(QByteArray source, QStringList options, Cancel cancel)
{
    const QString program = findHostProgram("esbuild");
    if (program.isEmpty())
        co_return fail("esbuild is not on the PATH, outside the workspace. Install the package esbuild.");
    ChildProcess esbuild(program,
                         options + QStringList{"--loader=ts", "--target=es2022", "--sourcemap=inline",
                                               "--sources-content=false", "--sourcefile=source",
                                               "--log-level=error", "--log-limit=1", "--color=false"});
    esbuild.write(source);
    esbuild.closeWriteChannel();
    const std::stop_callback onCancel(cancel, [&] { esbuild.kill(); });
    QTimer deadline;
    deadline.setSingleShot(true);
    deadline.callOnTimeout(&esbuild, &QProcess::kill);
    deadline.start(maxCompileTime);

    const Result<int> exitCode = co_await esbuild.exitCode();
    if (cancel.stop_requested())
        co_return cancelled();
    if (!deadline.isActive())
        co_return fail("Compiling the code took too long. Nest it less deeply.");
    if (!exitCode)
        co_return fail(exitCode.error());
    if (*exitCode != 0)
        co_return fail(QString::fromUtf8(esbuild.readAllStandardError()), Error::Kind::Usage);
    co_return esbuild.readAllStandardOutput();
}

} // namespace

Task<Result<Program>> Program::fromScript(QString source, Cancel cancel)
{
    return compile(std::move(source), {}, std::move(cancel));
}

Task<Result<Program>> Program::fromModule(QString source, QString file, Cancel cancel)
{
    return compile(std::move(source), std::move(file), std::move(cancel));
}

Task<Result<Program>> Program::compile(QString source, QString file, Cancel cancel)
{
    static const QRegularExpression lineEnd(R"(\r\n|[\n\r\x{2028}\x{2029}])");
    Program program;
    program.m_file = file;
    if (source.size() > maxSourceLength)
        co_return fail(QString("%1 is longer than %2 characters. Split it up.")
                           .arg(program.isScript() ? "The script" : file)
                           .arg(maxSourceLength));
    program.m_lines = source.split(lineEnd);

    // Only a function's body may hold both `await` and `return`.
    const QString text = program.isScript() ? "(async function () {\n" + source + "\n})()" : source;
    const QStringList options = program.isScript() ? QStringList() : QStringList("--format=cjs");
    const auto output = co_await runEsbuild(text.toUtf8(), options, cancel);
    if (!output && output.error().kind == Error::Kind::Usage)
        co_return fail(program.explainSyntaxError(output.error().message));
    if (!output)
        co_return fail(output.error());

    const QByteArray marker = "//# sourceMappingURL=data:application/json;base64,";
    const qsizetype mapStart = output->lastIndexOf(marker);
    const auto map = parseJson(QByteArray::fromBase64(output->mid(mapStart + marker.size())));
    program.m_mappings = map.value_or(QJsonValue())["mappings"].toString().toLatin1();
    program.m_code = QString::fromUtf8(output->left(mapStart));
    co_return program;
}

QString Program::place(int compiledLine) const
{
    const int line = std::clamp(compiledLine - (isScript() ? 1 : 0), 1, static_cast<int>(m_lines.size()));
    const QString quoted = headOf(m_lines[line - 1].trimmed(), maxQuotedLength);
    return QString("\n  at %1%2: %3").arg(isScript() ? "line " : m_file + ':', QString::number(line), quoted);
}

QString Program::explainSyntaxError(const QString &report) const
{
    static const QRegularExpression firstError(R"(\[ERROR\] (.{1,500}).*\s+source:(\d+):)");
    static const QRegularExpression moduleSyntax(R"(^\n  at line \d+: (import|export)\b)");
    const auto match = firstError.match(report);
    if (!match.hasMatch())
        return "esbuild could not compile the code: " + report.left(500).trimmed();
    const int line = match.captured(2).toInt();
    if (isScript() && line > m_lines.size() + 1)
        return "SyntaxError: the script ends too early, or its brackets do not match." + place(line);
    if (moduleSyntax.match(place(line)).hasMatch())
        return "SyntaxError: a script cannot import or export. Its tools are already globals." + place(line);
    return "SyntaxError: " + match.captured(1) + place(line);
}

QString Program::trace(const QString &stack, qsizetype number) const
{
    const QRegularExpression frame(QString(R"(<%1>:(\d+)(?::(\d+))?)").arg(number));
    QStringList places;
    for (const auto &match : frame.globalMatch(stack)) {
        const auto line = originalLine(m_mappings, match.captured(1).toInt(), match.captured(2).toInt());
        const bool inWrapper = isScript() && line && (*line == 1 || *line > m_lines.size() + 1);
        if (line && !inWrapper)
            places.append(place(*line));
    }
    places.removeDuplicates();
    return places.mid(0, maxTracedFrames).join(QString());
}

} // namespace paddock
