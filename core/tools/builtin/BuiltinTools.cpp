#include "core/tools/builtin/BuiltinTools.h"

#include "base/System.h"
#include "core/tools/builtin/Executors.h"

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
         .execute = writeOrEdit,
         .preview = previewWriteOrEdit},
        {.name = "Edit",
         .effect = Writes,
         .needs = Needs::Files,
         .execute = writeOrEdit,
         .preview = previewWriteOrEdit},
        {.name = "apply_patch",
         .effect = Writes,
         .needs = Needs::Files,
         .execute = applyPatch,
         .preview = previewPatch},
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
        {.name = "WebFetch", .effect = Reads},
        {.name = "Agent", .effect = Reads},
        {.name = "Ask", .effect = Reads},
    };
    const Json declarations = loadFile(":/builtin-tools.json").and_then(Json::parse).value();
    const Json label{{"type", "string"}, {"description", "A few words on the purpose, shown to the user."}};
    for (Tool &tool : tools) {
        const Json declaration = declarations[tool.name];
        tool.title = declaration["title"].toString();
        tool.description = declaration["description"].toString();
        tool.inputSchema = {{"type", "object"},
                            {"properties", declaration["input"].set("label", label)},
                            {"required", declaration["required"]},
                            {"additionalProperties", false}};
        tool.outputSchema = declaration["output"];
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
