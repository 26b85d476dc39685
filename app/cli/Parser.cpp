#include "app/cli/Parser.h"

#include "core/text/Validation.h"

// clang-format off
#include <CLI/App.hpp>
#include <CLI/Formatter.hpp>
#include <CLI/Config.hpp>
// clang-format on

namespace paddock::cli {

namespace {

int valueCount(const Parameter &parameter)
{
    return parameter.value.split(' ', Qt::SkipEmptyParts).size();
}

Result<> checkChoice(const Parameter &parameter, const QString &value)
{
    if (parameter.choices.isEmpty() || parameter.choices.contains(value))
        return {};
    return fail(QString("%1 cannot be \"%2\". Choose one of: %3.")
                    .arg(parameter.name, value, parameter.choices.join(", ")),
                Error::Kind::Usage);
}

// Positional arguments are left over rather than declared, since CLI11 would split "[a, b]" into a list.
Result<QStringList> readOptions(const QList<Parameter> &parameters, const QStringList &words,
                                Arguments &arguments)
{
    CLI::App app;
    app.allow_extras()->set_help_flag();
    for (const Parameter &parameter : parameters) {
        if (!isOption(parameter))
            continue;
        const auto keep = [&arguments, parameter](const CLI::results_t &results) {
            QStringList values;
            for (const std::string &result : results)
                values.append(QString::fromStdString(result));
            arguments.given.append(
                {parameter.name, values.last(std::min<qsizetype>(values.size(), valueCount(parameter)))});
            return true;
        };
        const std::string name = parameter.name == "--help" ? "-h,--help" : parameter.name.toStdString();
        CLI::Option *option = app.add_option(name, CLI::callback_t(keep));
        option->trigger_on_parse()->take_all()->allow_extra_args(false);
        if (valueCount(parameter) == 0)
            option->expected(0);
        else
            option->type_size(valueCount(parameter))->type_name(parameter.value.toStdString());
    }

    std::vector<std::string> reversed;
    for (auto word = words.rbegin(); word != words.rend(); ++word)
        reversed.push_back(word->toStdString());
    try {
        app.parse(reversed);
    } catch (const CLI::ParseError &error) {
        return fail(QString::fromUtf8(error.what()) + '.', Error::Kind::Usage);
    }
    QStringList rest;
    for (const std::string &word : app.remaining())
        rest.append(QString::fromStdString(word));
    return rest;
}

Result<> refuseUnknownOptions(const QList<Parameter> &parameters, const QStringList &rest)
{
    static const QRegularExpression optionLike(R"(^--?[A-Za-z][\w-]*(=|$))");
    const QStringList unknown = rest.filter(optionLike);
    if (unknown.isEmpty())
        return {};
    QStringList names;
    for (const Parameter &parameter : parameters)
        names.append(parameter.name);
    const QString name = unknown.first().section('=', 0, 0);
    return fail(QString("There is no option %1.%2").arg(name, didYouMean(name, names)), Error::Kind::Usage);
}

Result<> assignPositionals(const QList<Parameter> &parameters, QStringList rest, Arguments &arguments)
{
    for (const Parameter &parameter : parameters) {
        while (!isOption(parameter) && !rest.isEmpty() &&
               (parameter.repeatable || !arguments.has(parameter.name)))
            arguments.given.append({parameter.name, {rest.takeFirst()}});
        if (parameter.required && !arguments.has(parameter.name))
            return fail(QString("%1 is missing.")
                            .arg(isOption(parameter) ? parameter.name : parameter.name.toUpper()),
                        Error::Kind::Usage);
        for (const QString &value : arguments.values(parameter.name)) {
            if (auto valid = checkChoice(parameter, value); !valid)
                return valid;
        }
    }
    if (!rest.isEmpty())
        return fail(
            QString("\"%1\" is one argument too many. Put quotes around text with spaces.").arg(rest.first()),
            Error::Kind::Usage);
    return {};
}

} // namespace

QList<Parameter> allParameters(const Command &command)
{
    return command.parameters + QList<Parameter>{{"--json", {}, "Print one JSON object per line"},
                                                 {"--help", {}, "Show this help"}};
}

Result<Arguments> parseArguments(const Command &command, QStringList words)
{
    const QList<Parameter> parameters = allParameters(command);
    const qsizetype dashes = words.contains("--") ? words.indexOf("--") : words.size();
    Arguments arguments;
    return readOptions(parameters, words.first(dashes), arguments)
        .and_then([&](const QStringList &rest) {
            if (arguments.has("--help"))
                return success();
            return refuseUnknownOptions(parameters, rest).and_then([&] {
                return assignPositionals(parameters, rest + words.mid(dashes + 1), arguments);
            });
        })
        .map([&] { return arguments; });
}

} // namespace paddock::cli
