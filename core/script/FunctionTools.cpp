#include "core/script/FunctionTools.h"

#include "core/agent/Session.h"
#include "core/script/Hooks.h"
#include "core/script/UserModules.h"
#include "core/tools/CutShort.h"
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
                                         QJsonObject given)
{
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

decltype(Tool::execute) FunctionTools::executor(const QString &toolName, const QString &file) const
{
    return [&session = m_session, toolName, file](Invocation invocation) {
        return executeFunction(&session.hooks().modules(), toolName, file, std::move(invocation));
    };
}

decltype(Tool::describe) FunctionTools::describer(const QString &file, const QString &fallback) const
{
    return [&session = m_session, file, fallback](const SandboxInfo &sandbox, const QJsonObject &context) {
        return describeByFunction(&session.hooks().modules(), file, fallback,
                                  {{"sandbox", toJson(sandbox)}, {"context", context}});
    };
}

} // namespace paddock
