#include "core/script/ScriptTools.h"

namespace paddock {

Tool javaScriptTool(Session &, const QList<Tool> &)
{
    return {.name = "JavaScript", .inputSchema = {{"type", "object"}}, .effect = Effect::Script};
}

Tool runScriptTool(Session &, const QList<Tool> &)
{
    return {.name = "sandbox.runScript", .inputSchema = {{"type", "object"}}, .effect = Effect::Script};
}

} // namespace paddock
