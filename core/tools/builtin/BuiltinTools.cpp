#include "core/tools/builtin/BuiltinTools.h"

#include "core/tools/builtin/Executors.h"
#include "sandbox/base/System.h"

namespace paddock {

namespace {

QList<Tool> declareBuiltinTools()
{
    using namespace builtin;
    using enum Effect;
    QList<Tool> tools{
        {.name = "Read", .effect = Reads, .needs = Needs::Files, .execute = builtin::read},
        {.name = "Write",
         .effect = Writes,
         .needs = Needs::Files,
         .execute = builtin::write,
         .preview = previewWrite},
        {.name = "Edit", .effect = Writes, .needs = Needs::Files, .execute = edit, .preview = previewEdit},
        {.name = "Grep",
         .effect = Reads,
         .needs = Needs::Files,
         .execute = [](Invocation call) { return grep(std::move(call), {}); }},
        {.name = "List", .effect = Reads, .needs = Needs::Files, .execute = list},
        {.name = "Bash",
         .describe = describeBash,
         .effect = Writes,
         .needs = Needs::Commands,
         .execute = bash,
         .preview = previewBash},
        {.name = "Process",
         .effect = Writes,
         .needs = Needs::Commands,
         .execute = process,
         .effectOf = processEffect},
        {.name = "Ask", .effect = Reads},
    };
    const QJsonObject declarations = loadFile(":/builtin-tools.json").and_then(parseJson).value().toObject();
    const QJsonObject label{{"type", "string"},
                            {"description", "A few words on the purpose, shown to the user."}};
    for (Tool &tool : tools) {
        const QJsonValue declaration = declarations[tool.name];
        QJsonObject inputs = declaration["input"].toObject();
        inputs["label"] = label;
        tool.title = declaration["title"].toString();
        tool.description = declaration["description"].toString();
        tool.inputSchema = {{"type", "object"},
                            {"properties", inputs},
                            {"required", declaration["required"]},
                            {"additionalProperties", false}};
        tool.outputSchema = declaration["output"].toObject();
    }
    return tools;
}

} // namespace

QList<Tool> builtinTools()
{
    static const QList<Tool> tools = declareBuiltinTools();
    return tools;
}

} // namespace paddock
