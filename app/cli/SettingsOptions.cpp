#include "app/cli/Command.h"
#include "core/policy/Policy.h"
#include "sandbox/lifecycle/Owners.h"
#include "sandbox/network/Addresses.h"

#include <QFileInfo>
#include <QRegularExpression>

namespace paddock::cli {

namespace {

template <NamedEnum E>
QStringList choicesOf()
{
    const auto names = enumNames(E{});
    return {names.begin(), names.end()};
}

Parameter repeatableOption(const QString &name, const QString &value, const QString &help)
{
    return {.name = name, .value = value, .help = help, .repeatable = true};
}

Result<QJsonValue> positiveNumber(const QString &option, const QString &text, bool whole)
{
    constexpr double largest = std::numeric_limits<int>::max();
    const double number = whole ? double(text.toLongLong()) : text.toDouble();
    if (number > 0 && number <= largest)
        return number;
    return fail(QString("%1 takes a %2 above 0 and up to %3, not \"%4\".")
                    .arg(option, whole ? "whole number" : "number", QString::number(largest, 'f', 0), text),
                Error::Kind::Usage);
}

Result<> addNumbers(const Arguments &arguments, QJsonObject &options, QJsonObject &model)
{
    using Row = std::tuple<const char *, const char *, QJsonObject *>;
    for (const auto &[option, key, target] :
         {Row{"--max-steps", "maxSteps", &options}, Row{"--max-tokens", "maxTokens", &options},
          Row{"--max-cost", "maxCost", &options}, Row{"--max-output-tokens", "maxOutputTokens", &model}}) {
        if (!arguments.has(option))
            continue;
        const auto number =
            positiveNumber(option, arguments.value(option), option != QLatin1String("--max-cost"));
        if (!number)
            return fail(number.error());
        target->insert(key, *number);
    }
    if (!arguments.has("--check-retries"))
        return {};
    bool isNumber = false;
    options["checkRetries"] = int(arguments.value("--check-retries").toUShort(&isNumber));
    if (!isNumber)
        return fail(QString("--check-retries takes a whole number from 0 to 65535, not \"%1\".")
                        .arg(arguments.value("--check-retries")),
                    Error::Kind::Usage);
    return {};
}

Result<> addPaths(const Arguments &arguments, QJsonObject &options)
{
    using Row = std::pair<const char *, const char *>;
    for (const auto &[option, key] : {Row{"--workspace", "workspace"}, Row{"--config", "configFile"}}) {
        if (!arguments.has(option))
            continue;
        if (arguments.value(option).isEmpty())
            return fail(QString("%1 is empty.").arg(option), Error::Kind::Usage);
        options[key] = QFileInfo(arguments.value(option)).absoluteFilePath();
    }
    if (arguments.has("--no-config") && !arguments.has("--config"))
        options["configFile"] = "";
    QList<Mount> mounts;
    for (const QString &text : arguments.values("--mount")) {
        const bool suffixed = text.endsWith(":rw") || text.endsWith(":ro");
        const QFileInfo folder(suffixed ? text.chopped(3) : text);
        mounts.append(
            {folder.exists() ? folder.canonicalFilePath() : folder.absoluteFilePath(), text.endsWith(":rw")});
    }
    if (!mounts.isEmpty())
        options["mounts"] = toJsonValue(mounts);
    return {};
}

Result<> checkGrants(const Arguments &arguments)
{
    for (const QString &rule : arguments.values("--allow") + arguments.values("--deny-rule")) {
        if (const auto valid = checkRule(rule); !valid)
            return fail(valid.error().message, Error::Kind::Usage);
    }
    // Whatever is given here is stored, and must not be repeated in case it is the key.
    if (const QString name = arguments.value("--key-variable");
        !name.isEmpty() && !name.contains(QRegularExpression(R"(\A[A-Za-z_]\w*\z)")))
        return fail("--key-variable takes the name of an environment variable, not its value.",
                    Error::Kind::Usage);
    for (const QString &host : arguments.values("--allow-host")) {
        if (const auto valid = parseDestination(host); !valid)
            return fail(valid.error().message, Error::Kind::Usage);
    }
    return {};
}

} // namespace

QList<Parameter> sandboxParameters()
{
    return {{"--workspace", "DIR", "Work in this folder; by default the current one"},
            {"--copy", {}, "Work in a private copy of the folder"},
            {"--scope", "SCOPE", "Work in a managed workspace with this owner", choicesOf<Scope>()},
            {"--actor", "NAME", "The owner for the scope \"actor\""},
            {"--driver", "NAME",
             "bwrap (the default), local, files, container, ssh, kubernetes, or a custom driver"},
            {"--network", "MODE", "What commands may reach; off by default", choicesOf<Network>()},
            repeatableOption("--allow-host", "HOST[:PORT]", "Let commands reach this host"),
            repeatableOption("--mount", "DIR[:rw]", "Show this folder in the sandbox, read-only unless :rw"),
            repeatableOption("--credential", "NAME", "Grant this configured credential"),
            {"--config", "FILE", "An extra configuration file"}};
}

QList<Parameter> modelParameters()
{
    return {{"--provider", "NAME",
             "The wire protocol (openai, anthropic, openai-responses), or a preset such as ollama"},
            {"--base-url", "URL", "The model server, including /v1"},
            {"--model", "NAME", "The model"},
            {"--key-variable", "NAME", "The environment variable that holds the server's key"},
            {"--effort", "LEVEL", "How much the model reasons, such as low or high"},
            {"--max-output-tokens", "N", "The longest reply"}};
}

QList<Parameter> agentParameters()
{
    return {{"--agent", "NAME", "Your own claude-code, codex or vibe, or a configured agent"},
            {"--no-config", {}, "Forget the file that the thread was given with --config"},
            {"--mode", "MODE", "What runs without asking; ask by default", choicesOf<Mode>()},
            repeatableOption("--allow", "RULE",
                             "Run matching calls without asking, such as 'Bash(git status *)'"),
            repeatableOption("--deny-rule", "RULE", "Never run matching calls"),
            {"--tools", "NAMES", "The active tools, such as Read,Grep"},
            {"--script-only", {}, "Offer only sandbox.runScript, wrapping the active tools"},
            {"--check", "COMMAND",
             "Run this in the sandbox when the agent finishes, and hand a failure back to it"},
            {"--check-retries", "N", "How often a failure is handed back; 3 by default"},
            {"--max-steps", "N", "Steps in one run; 200 by default"},
            {"--max-tokens", "N", "Tokens in one run"},
            {"--max-cost", "DOLLARS", "Cost of one run"},
            repeatableOption("--context", "KEY=VALUE", "Per-run context for tools; never stored")};
}

Result<QJsonObject> settingsOptions(const Arguments &arguments)
{
    QJsonObject options;
    QJsonObject model;
    const auto text = [&](const char *option, QJsonObject &target, const char *key) {
        if (arguments.has(option))
            target[key] = arguments.value(option);
    };
    const auto list = [&](const char *option, const char *key) {
        if (arguments.has(option))
            options[key] = toJsonValue(arguments.values(option));
    };
    for (const char *key : {"scope", "actor", "driver", "network", "agent", "mode", "check"})
        text(QByteArray("--").append(key), options, key);
    text("--provider", model, "provider");
    text("--base-url", model, "baseUrl");
    text("--model", model, "name");
    text("--key-variable", model, "keyVariable");
    text("--effort", model, "effort");
    list("--allow-host", "allowHosts");
    list("--credential", "credentials");
    list("--allow", "allow");
    list("--deny-rule", "deny");
    if (arguments.has("--tools"))
        options["tools"] =
            toJsonValue(arguments.values("--tools").join(',').remove(' ').split(',', Qt::SkipEmptyParts));
    if (arguments.has("--script-only"))
        options["scriptOnly"] = true;
    if (arguments.has("--copy"))
        options["copy"] = true;

    return checkGrants(arguments)
        .and_then([&] { return addPaths(arguments, options); })
        .and_then([&] { return addNumbers(arguments, options, model); })
        .map([&] {
            if (!model.isEmpty())
                options["model"] = model;
            return options;
        });
}

} // namespace paddock::cli
