#include "core/agents/native/OfferedTools.h"

#include "base/System.h"
#include "core/tools/PlainMeaning.h"

namespace paddock {

namespace {

constexpr qsizetype maxChatTools = 128;

bool isAdded(const OfferedTool &tool)
{
    return CallShape::ofTool(tool.name).kind == CallKind::Other;
}

} // namespace

QList<OfferedTool> OfferedTools::from(const QList<Tool> &tools, const Endpoint &endpoint,
                                      QStringList &leftOut) const
{
    QList<OfferedTool> offered;
    for (const Tool &tool : tools) {
        if (!m_refused.contains(tool.name))
            offered.append({tool.name, tool.description, tool.inputSchema, tool.strict});
    }
    const bool isLimited = endpoint.provider.protocol == Protocol::ChatCompletions;
    for (qsizetype index = offered.size() - 1; isLimited && offered.size() > maxChatTools; --index) {
        if (isAdded(offered[index]))
            leftOut.prepend(offered.takeAt(index).name);
    }
    return offered;
}

QStringList OfferedTools::dropBlamed(const Failure &failure, const QList<OfferedTool> &offered)
{
    static const QRegularExpression place(R"((?:declarations|tools(?!\[0\]\.function_decl))[.\[](\d+))");
    static const QRegularExpression notName(R"([^\w-]+)");
    const QRegularExpressionMatch placed = place.match(failure.cause);
    const QStringList words = failure.cause.split(notName);
    QStringList blamed;
    QStringList added;
    for (qsizetype index = 0; index < offered.size(); ++index) {
        const QString &name = offered[index].name;
        if (!isAdded(offered[index]))
            continue;
        added.append(name);
        if (placed.hasMatch() ? placed.captured(1).toLongLong() == index : words.contains(wireName(name)))
            blamed.append(name);
    }
    if (blamed.isEmpty() && !placed.hasMatch())
        blamed = added;
    m_refused += QSet(blamed.begin(), blamed.end());
    return blamed;
}

void adoptCall(ToolCall &call, const QList<OfferedTool> &tools)
{
    call.key = randomId();
    if (call.id.isEmpty())
        call.id = "call_" + call.key;
    auto tool = std::ranges::find(tools, call.name, &OfferedTool::name);
    if (tool == tools.end())
        tool = std::ranges::find(tools, call.name, [](const auto &one) { return wireName(one.name); });
    const auto isMeant = [name = QString(call.name).remove("functions.")](const OfferedTool &one) {
        return wireName(one.name).compare(name, Qt::CaseInsensitive) == 0;
    };
    if (tool == tools.end() && std::ranges::count_if(tools, isMeant) == 1)
        tool = std::ranges::find_if(tools, isMeant);
    if (tool == tools.end())
        return;
    call.name = tool->name;
    if (tool->strict)
        call.input = withoutNullOptionals(call.input, tool->schema.toQt()).toObject();
    call.input = plainMeaning(call.name, tool->schema, call.input, call.order.value_or(QString()));
}

} // namespace paddock
