#include "core/script/ScriptTools.h"

#include "base/System.h"
#include "core/script/Declarations.h"
#include "core/script/ScriptRun.h"
#include "core/thread/ThreadState.h"

namespace paddock {

namespace {

QString defaultScriptDescription(const ScriptLimits &limits)
{
    static const QString text = QString::fromUtf8(loadFile(":/script/description.md").value()).trimmed();
    return QString(text)
        .replace("{cpuSeconds}", QString::number(limits.cpuSeconds))
        .replace("{memoryMiB}", QString::number(limits.memoryMiB))
        .replace("{maxCalls}", QString::number(limits.maxCalls));
}

Tool makeScriptTool(ThreadState &thread, const QList<Tool> &callable, const QJsonObject &naming,
                    Comments comments)
{
    static const Json inputSchema = *Json::parse(R"({
        "type": "object", "required": ["code"], "additionalProperties": false,
        "properties": {
            "code": {"type": "string", "description": "TypeScript, with top-level await."},
            "label": {"type": "string", "description": "A few words for the user on what this does."}}})");
    static const Json outputSchema = *Json::parse(R"({
        "type": "object", "required": ["console", "dataKeys"],
        "properties": {"console": {"type": "string"}, "dataKeys": {"type": "array", "items": {"type": "string"}}}})");

    const QStringList identifiers = scriptIdentifiers(callable);
    QJsonObject globals;
    for (qsizetype index = 0; index < callable.size(); ++index)
        globals[identifiers[index]] = callable[index].name;
    const auto limits = fromJson<ScriptLimits>(thread.config().section("scripts"));
    QString description = naming["description"].toString(defaultScriptDescription(limits));

    return {.name = naming["id"].toString("sandbox.runScript"),
            .title = naming["name"].toString("Run script"),
            .description = description.replace("{declarations}", declareTools(callable, comments)),
            .inputSchema = inputSchema,
            .outputSchema = outputSchema,
            .effect = Effect::Script,
            .execute = [&thread, globals](Invocation invocation) {
                return ScriptRun::execute(thread, globals, std::move(invocation));
            }};
}

} // namespace

// The model reads each tool's description beside this one, so the declarations leave it out.
Tool javaScriptTool(ThreadState &thread, const QList<Tool> &callable)
{
    return makeScriptTool(thread, callable, {{"id", "JavaScript"}, {"name", "JavaScript"}},
                          Comments::Without);
}

Tool runScriptTool(ThreadState &thread, const QList<Tool> &callable)
{
    return makeScriptTool(thread, callable, thread.config().section("scripts").toObject(), Comments::With);
}

} // namespace paddock
