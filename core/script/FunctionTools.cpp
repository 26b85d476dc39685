#include "core/script/FunctionTools.h"

#include "core/script/UserModules.h"
#include "core/text/CutShort.h"
#include "core/tools/builtin/Executors.h"

namespace paddock {

namespace {

Task<ToolOutput> executeFunction(UserModules *modules, QString toolName, QString file, Invocation invocation)
{
    const auto value = co_await modules->call({.file = file,
                                               .name = "execute",
                                               .leading = {invocation.input},
                                               .given = {{"tool", toolName}, {"context", invocation.context}},
                                               .cancel = invocation.cancel,
                                               .showOutput = invocation.showOutput});
    if (!value)
        co_return ToolOutput::failure(value.error());
    const QString text = value->isNull() ? "Done." : value->toString(QString::fromUtf8(jsonText(*value)));
    co_return ToolOutput{.text = cutShort(text, builtin::maxCharacters(invocation)), .value = *value};
}

Task<Result<QString>> describeByFunction(UserModules *modules, QString file, QString fallback,
                                         SandboxInfo sandbox, QJsonObject context)
{
    const QJsonObject given{{"sandbox", toJson(sandbox)}, {"context", context}};
    const auto exports = co_await modules->exportsOf(file, {});
    if (!exports)
        co_return fail(exports.error());
    if (!exports->contains("describe"))
        co_return fallback;
    const auto text = co_await modules->call({.file = file, .name = "describe", .given = given});
    if (text && !text->isString())
        co_return fail(QString("`describe` in %1 must return a string.").arg(file));
    co_return text.map([](const QJsonValue &value) { return value.toString(); });
}

} // namespace

FunctionTools functionToolsOf(UserModules &modules)
{
    return {std::bind_front(executeFunction, &modules), std::bind_front(describeByFunction, &modules)};
}

} // namespace paddock
