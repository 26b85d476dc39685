#include "core/tools/custom/CustomTools.h"

#include "core/text/Validation.h"
#include "core/tools/ToolNames.h"
#include "core/tools/custom/CommandTool.h"
#include "core/tools/custom/Connector.h"
#include "core/tools/custom/RunContext.h"
#include "core/tools/custom/Template.h"
#include "sandbox/SandboxSpec.h"

namespace paddock {

namespace {

// One entry of `customTools`. Its errors start with the key at fault.
struct CustomDefinition {
    QString name;
    QJsonObject values;
    RunContext context;

    QStringList contextKeys() const { return fromJson<QStringList>(values["context"]); }

    tl::unexpected<Error> wrong(const QString &key, const QString &text) const
    {
        return fail(QString("`customTools.%1%2` %3").arg(name, key, text));
    }

    Result<> check() const
    {
        if ((builtinToolNames().contains(name, Qt::CaseInsensitive) && !mayBeReplaced(name)) ||
            name.startsWith("mcp__") || name == "sandbox_runScript")
            return wrong("",
                         "has a name that Paddock uses. Rename it; to change a built-in tool, use a hook.");
        if (int(values.contains("command")) + int(values.contains("http")) +
                int(values.contains("function")) >
            1)
            return wrong("", "can have only one of `command`, `http` and `function`.");
        if (values["input"]["type"].toString("object") != "object")
            return wrong(".input", "must describe an object. Put the value under `properties`.");
        for (const QString &key : contextKeys()) {
            if (!context.declared.contains(key))
                return wrong(".context", QString("names \"%1\". Declare it under the top-level `context`.%2")
                                             .arg(key, didYouMean(key, context.declared.keys())));
        }
        if (const auto checked = checkCommand(values["command"]); !checked)
            return wrong(".command", checked.error().message);
        if (values.contains("http")) {
            if (const auto checked = fromJson<Connector>(values["http"]).checkUrl(); !checked)
                return wrong(".http.url", checked.error().message);
        }
        return checkPlaceholders();
    }

    Result<> checkPlaceholders() const
    {
        QStringList publicKeys = contextKeys();
        publicKeys.removeIf([this](const QString &key) { return context.isSecret(key); });
        const QHash<QString, QStringList> whenCalled{
            {"input", values["input"]["properties"].toObject().keys()}, {"context", contextKeys()}};
        const QHash<QString, QStringList> whenDescribed{{"sandbox", toJson(SandboxInfo()).keys()},
                                                        {"context", publicKeys}};
        for (const QString key : {"description", "command", "http"}) {
            const auto &known = key == "description" ? whenDescribed : whenCalled;
            for (const Placeholder &place : placeholdersIn(plainText(values[key]))) {
                const QStringList keys = known.value(place.source);
                if (keys.contains(place.key))
                    continue;
                const QString hint =
                    place.source == "context" && context.isSecret(place.key) && key == "description"
                        ? "A secret must not reach the model."
                        : QString("Here `%1` has: %2.")
                              .arg(place.source, keys.isEmpty() ? "nothing" : keys.join(", "));
                return wrong('.' + key,
                             QString("cannot use {{%1.%2}}. %3").arg(place.source, place.key, hint));
            }
        }
        return {};
    }
};

Task<Result<QString>> describeFromTemplate(QString text, SandboxInfo sandbox, QJsonObject context)
{
    co_return TemplateValues{{{"sandbox", toJson(sandbox)}, {"context", context}}}.fill(text);
}

Task<ToolOutput> withCheckedOutput(decltype(Tool::execute) execute, Json schema, Invocation call)
{
    ToolOutput output = co_await execute(call);
    if (output.outcome != Outcome::Done)
        co_return output;
    if (const auto checked = validate(schema.toQt().toObject(), output.value); !checked) {
        output.outcome = Outcome::Failed;
        output.text +=
            "\nThe tool ran, but its result does not fit its output schema: " + checked.error().message;
    }
    co_return output;
}

void addExecutor(Tool &tool, const QJsonObject &values, const FunctionTools &functions, const Limits &limits)
{
    if (values.contains("command")) {
        tool.effect = Effect::Writes;
        tool.needs = Needs::Commands;
        tool.execute = std::bind_front(runCustomCommand, values);
        tool.preview = std::bind_front(previewCustomCommand, values);
    } else if (values.contains("http")) {
        auto connector = fromJson<Connector>(values["http"]);
        readJson(values["timeout"], connector.timeoutMs);
        connector.maxCharacters = limits.outputCharacters;
        tool.execute = std::bind_front(callConnector, connector);
        tool.preview = std::bind_front(previewConnector, connector);
    } else if (values.contains("function")) {
        tool.needs = Needs::Files;
        tool.execute = std::bind_front(functions.execute, tool.name, values["function"].toString());
    } else {
        tool.effect = Effect::Reads; // the person is asked in any case
    }
    readJson(values["effect"], tool.effect);
    if (tool.execute && values.contains("output"))
        tool.execute = std::bind_front(withCheckedOutput, tool.execute, tool.outputSchema);
}

Tool toolFrom(const CustomDefinition &definition, const Json &written, const FunctionTools &functions,
              const Limits &limits)
{
    const QJsonObject &values = definition.values;
    Tool tool{.name = definition.name,
              .title = values["title"].toString(definition.name),
              .description = values["description"].toString(),
              .inputSchema =
                  written.contains("input") ? written["input"] : Json{{"properties", Json::object()}},
              .outputSchema = written["output"],
              .strict = values["strict"].toBool()};
    tool.inputSchema.set("type", "object");
    if (values.contains("context"))
        tool.contextSchema = definition.context.schemaFor(definition.contextKeys());

    if (values.contains("describe"))
        tool.describe = std::bind_front(functions.describe, values["describe"].toString(), tool.description);
    else if (!placeholdersIn(tool.description).isEmpty())
        tool.describe = std::bind_front(describeFromTemplate, tool.description);
    else if (values.contains("function"))
        tool.describe = std::bind_front(functions.describe, values["function"].toString(), tool.description);
    addExecutor(tool, values, functions, limits);
    return tool;
}

QList<CustomDefinition> definitionsIn(const Config &config)
{
    QList<CustomDefinition> definitions;
    const QJsonObject entries = config.section("customTools").toObject();
    for (auto entry = entries.begin(); entry != entries.end(); ++entry)
        definitions << CustomDefinition{
            entry.key(), entry->toObject(), {config.section("context").toObject()}};
    return definitions;
}

} // namespace

Result<> checkCustomTools(const Config &config)
{
    const QJsonObject declared = config.section("context").toObject();
    for (const QString &key : declared.keys()) {
        if (declared[key]["secret"].toBool() && !declared[key]["default"].isUndefined())
            return fail(
                QString("%1: `context.%2` is a secret, so it cannot have a default. Give it with --context.")
                    .arg(config.sourceOf("context", key), key),
                Error::Kind::Usage);
    }
    for (const CustomDefinition &definition : definitionsIn(config)) {
        if (const auto checked = definition.check(); !checked)
            return fail(config.sourceOf("customTools", definition.name) + ": " + checked.error().message,
                        Error::Kind::Usage);
    }
    return {};
}

QList<Tool> customTools(const Config &config, const FunctionTools &functions)
{
    QList<Tool> tools;
    for (const CustomDefinition &definition : definitionsIn(config))
        tools << toolFrom(definition, config.written("customTools", definition.name), functions,
                          fromJson<Limits>(config.section("limits")));
    return tools;
}

} // namespace paddock
