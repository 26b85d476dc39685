#include "core/tools/custom/CommandTool.h"

#include "core/policy/Shell.h"
#include "core/tools/builtin/RunCommand.h"
#include "core/tools/custom/Template.h"

#include <QRegularExpression>

namespace paddock {

namespace {

// Linux refuses an argument or a variable above 128 KiB.
constexpr qsizetype maxArgumentBytes = 100'000;

bool fitsInArgument(const QString &text)
{
    return !text.contains(QChar()) && text.toUtf8().size() <= maxArgumentBytes;
}

QStringList argumentsOf(const QJsonValue &command, const TemplateValues &values)
{
    QStringList arguments;
    for (const QJsonValue pattern : command.toArray()) {
        if (!values.hasAllFor(pattern.toString()))
            continue;
        const QJsonValue filled = values.fillJson(pattern);
        for (const QJsonValue item : filled.isArray() ? filled.toArray() : QJsonArray{filled})
            arguments << plainText(item);
    }
    return arguments;
}

void addVariables(ProcessSpec &spec, const QString &prefix, const QJsonObject &values)
{
    static const QRegularExpression unfit("[^A-Z0-9]");
    for (auto entry = values.begin(); entry != values.end(); ++entry) {
        if (const QString text = plainText(*entry); fitsInArgument(text))
            spec.environment[prefix + entry.key().toUpper().replace(unfit, "_")] = text;
    }
}

// The result is the JSON that the command prints, all of it: the model's copy may lack its middle.
Task<ToolOutput> runForJson(Invocation call, ProcessSpec spec)
{
    constexpr qsizetype maxPrintedBytes = 4 << 20;
    QByteArray printed;
    call.showOutput = [&printed, show = call.showOutput](OutputStream stream, const QByteArray &bytes) {
        if (stream == OutputStream::Out && printed.size() <= maxPrintedBytes)
            printed += bytes;
        if (show)
            show(stream, bytes);
    };
    ToolOutput output = co_await runCommand(call, spec);
    if (output.outcome != Outcome::Done)
        co_return output;
    const auto value =
        printed.size() > maxPrintedBytes ? fail("it printed more than 4 MiB.") : parseJson(printed);
    if (std::as_const(output.value)["exitCode"] != 0) {
        output.outcome = Outcome::Failed;
    } else if (!value) {
        output.outcome = Outcome::Failed;
        output.text += "\nThe command should have printed JSON: " + value.error().message;
    } else {
        output.value = *value;
    }
    co_return output;
}

} // namespace

Result<> checkCommand(const QJsonValue &command)
{
    static const QRegularExpression shell("(.*/)?(a|ba|da|k|z)?sh");
    static const QRegularExpression scriptOption("-[a-z]*c");
    const auto words = fromJson<QStringList>(command);
    if (!placeholdersIn(words.value(0)).isEmpty())
        return fail("must name its program; only the arguments can be filled in.");

    const qsizetype shellAt = words.indexOf(shell);
    const qsizetype optionAt = shellAt < 0 ? -1 : words.indexOf(scriptOption, shellAt);
    const QString script = optionAt < 0 ? command.toString() : words.value(optionAt + 1);
    if (const auto places = placeholdersIn(script); !places.isEmpty())
        return fail(
            QString("would splice a value into shell text. Write \"$%1_%2\" there, or give the command "
                    "as a list of arguments.")
                .arg(places.first().source.toUpper(), places.first().key.toUpper()));
    return {};
}

Task<ToolOutput> runCustomCommand(QJsonObject definition, Invocation call)
{
    const QJsonValue command = definition.value("command");
    ProcessSpec spec{.shellText = command.toString(),
                     .arguments = argumentsOf(command, {{{"input", call.input}, {"context", call.context}}}),
                     .input = jsonText(call.input)};
    readJson(definition.value("timeout"), spec.timeoutMs);
    addVariables(spec, "INPUT_", call.input);
    addVariables(spec, "CONTEXT_", call.context);
    if (!std::ranges::all_of(spec.arguments, fitsInArgument))
        co_return ToolOutput::failure({"An argument is longer than 100,000 bytes, or holds a NUL."});

    co_return co_await (definition.contains("output") ? runForJson(call, spec) : runCommand(call, spec));
}

Task<Result<QJsonObject>> previewCustomCommand(QJsonObject definition, Invocation call)
{
    const QJsonValue command = definition.value("command");
    QStringList words;
    for (const QString &argument :
         argumentsOf(command, {{{"input", call.input}, {"context", contextByName(call.context)}}}))
        words << quoteShellWord(argument);
    co_return QJsonObject{{"command", command.toString(words.join(' '))}};
}

} // namespace paddock
