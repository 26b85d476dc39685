#include "ui/settings/EntryKinds.h"

#include "ui/settings/Fields.h"

namespace paddock {

namespace {

QString descriptionOf(const QJsonObject &entry)
{
    return entry["description"].toString();
}

void addAgentFields(SettingsForm &form, const QJsonObject &config)
{
    const QString inherited = "As in Settings";
    form.add("description", "Description", textEditor("What it is for"));
    form.add("prompt", "Prompt", proseEditor("Added to the system prompt"));
    form.add("model.name", "Model", textEditor(inherited));
    form.add("model.provider", "Provider", textEditor(inherited));
    form.add("mode", "Mode", choiceEditor(modeChoices(inherited)));
    form.add("driver", "Sandbox", choiceEditor(driverChoices(inherited, config)));
    form.add("network", "Network", choiceEditor(networkChoices(inherited)));
    form.addHeading("Another maker's program",
                    "One that speaks the Agent Client Protocol runs in the sandbox, with its own tools.");
    form.add("acp.command", "Command", linesEditor("The program and its arguments, one on each line"));
    form.add("acp.env", "Environment", pairsEditor("OPENAI_BASE_URL=${PADDOCK_MODEL_URL}", '='),
             "${PADDOCK_MODEL_URL}, ${PADDOCK_MODEL_KEY} and ${PADDOCK_MODEL} lead it to the conversation's "
             "model.");
    form.addHeading("Tools", "A conversation can only narrow these.");
    addToolFields(form, config);
    form.addHeading("Rules");
    addRuleFields(form);
    form.addHeading("Limits of a run");
    addRunLimitFields(form);
}

void addMcpServerFields(SettingsForm &form, const QJsonObject &)
{
    ValueEditor *kind = form.add(
        "kind", "Kind", choiceEditor({{"command", "A program"}, {"url", "A URL (Streamable HTTP)"}}));
    form.add("command", "Program", textEditor("npx"));
    form.add("args", "Arguments", linesEditor("One on each line"));
    form.add("env", "Environment", pairsEditor("TOKEN=${MY_TOKEN}", '='),
             "${NAME} is taken from Paddock's own environment.");
    form.add("sandbox", "", flagEditor("Run it in the sandbox", true),
             "Outside the sandbox it has all of your access.");
    form.add("url", "URL", textEditor("https://example.com/mcp"));
    form.add("headers", "Headers", pairsEditor("Authorization: Bearer ${MY_TOKEN}", ':'),
             "${NAME} is taken from Paddock's own environment.");
    form.add("trustReadOnlyHints", "", flagEditor("Run the tools that it calls read-only without asking"));
    form.add("disabled", "", flagEditor("Turn it off for now"));
    showByKind(form, kind, {{"command", {"command", "args", "env", "sandbox"}}, {"url", {"url", "headers"}}});
}

void addCustomToolFields(SettingsForm &form, const QJsonObject &)
{
    form.add("description", "Description", proseEditor("Tells the model what it does and when to use it"));
    form.add("input", "Input", jsonEditor(R"({"properties": {"text": {"type": "string"}}})"),
             "A JSON Schema.");
    ValueEditor *kind = form.add("kind", "Kind",
                                 choiceEditor({{"command", "A command in the sandbox"},
                                               {"http", "An HTTP request"},
                                               {"function", "A TypeScript function"},
                                               {"person", "A person supplies the result"}}));
    form.add(
        "command", "Command", jsonEditor(R"(echo "$INPUT_TEXT")", true),
        R"(Shell text, which gets the input as variables, or a list such as ["wc", "--", "{{input.file}}"].)");
    form.add("http.method", "Method",
             choiceEditor(
                 {{"", "GET"}, {"POST", "POST"}, {"PUT", "PUT"}, {"PATCH", "PATCH"}, {"DELETE", "DELETE"}}));
    form.add("http.url", "URL", textEditor("https://example.com/items/{{input.id}}"));
    form.add("http.headers", "Headers", pairsEditor("Authorization: Bearer {{context.token}}", ':'));
    form.add("function", "File", textEditor("~/tools/lookup.ts"),
             "It exports execute(input, {session, sandbox, storage, context}).");
    form.add("effect", "Effect",
             choiceEditor({{"", "By its kind"},
                           {"reads", "Only reads, so it never asks"},
                           {"writes", "Changes the workspace"},
                           {"outside", "Reaches outside the sandbox"}}));
    form.add("context", "Context", listEditor("A context value that it gets"));
    showByKind(form, kind, {{"command", {"command"}}, {"http", {"http"}}, {"function", {"function"}}});
}

// The first of these keys that the entry has becomes its "kind".
std::function<QJsonObject(QJsonObject)> kindFrom(const QStringList &keys, const QString &otherwise)
{
    return [keys, otherwise](QJsonObject entry) {
        const auto found =
            std::ranges::find_if(keys, [&](const QString &key) { return entry.contains(key); });
        const QString kind = entry.isEmpty() ? keys.first() : found == keys.end() ? otherwise : *found;
        entry["kind"] = kind;
        return entry;
    };
}

} // namespace

EntryKind agentEntries()
{
    return {"agents", "agent", descriptionOf, addAgentFields, [](QJsonObject entry) {
                if (const QJsonValue model = entry.value("model"); model.isString())
                    entry["model"] = QJsonObject{{"name", model}};
                return entry;
            }};
}

EntryKind mcpServerEntries()
{
    const auto summary = [](const QJsonObject &entry) {
        const QString program =
            entry["command"].toString() + ' ' + fromJson<QStringList>(entry["args"]).join(' ');
        return (entry["disabled"].toBool()  ? "off · "
                : entry["sandbox"] == false ? "outside the sandbox · "
                                            : "") +
               entry["url"].toString(program);
    };
    return {"mcpServers", "server", summary, addMcpServerFields, kindFrom({"command", "url"}, "command")};
}

EntryKind customToolEntries()
{
    return {"customTools", "tool", descriptionOf, addCustomToolFields,
            kindFrom({"command", "http", "function"}, "person")};
}

EntryKind contextEntries()
{
    const auto summary = [](const QJsonObject &entry) {
        return (entry["secret"].toBool() ? "secret · " : "") + descriptionOf(entry);
    };
    return {"context", "context value", summary, [](SettingsForm &form, const QJsonObject &) {
                form.add("description", "Description", textEditor("Shown when the value is asked for"));
                form.add("secret", "",
                         flagEditor("Secret: blank it out of all that the model and the disk get"));
                form.add("default", "Default", textEditor("None: a tool that needs it asks"));
            }};
}

EntryKind credentialEntries()
{
    const auto summary = [](const QJsonObject &entry) { return '$' + entry["variable"].toString(); };
    return {"credentials", "credential", summary, [](SettingsForm &form, const QJsonObject &) {
                form.add("variable", "Variable", textEditor("GITHUB_TOKEN"), "Its name inside the sandbox.");
                form.add("fromVariable", "From variable", textEditor("The same name"),
                         "In Paddock's own environment.");
                form.add("fromFile", "Or from file", textEditor("~/.secrets/github"));
            }};
}

} // namespace paddock
