#include "core/tools/Tool.h"

namespace paddock {

CallFacts Tool::factsOf(const QJsonObject &input) const
{
    using enum CallKind;
    const CallShape shape = does.value_or(CallShape::ofTool(name));
    CallFacts facts{name, shape, effectOf ? effectOf(input) : effect, needs, asksPerson(), input};
    if (QList{Read, Write, Edit, List}.contains(shape.kind))
        facts.path = input[shape.subject].toString();
    else if (inputSchema["properties"]["path"].isObject())
        facts.path = input["path"].toString();
    const QJsonValue subject =
        input[shape.kind == Other ? inputSchema["required"][0].toString() : shape.subject];
    facts.subject = subject.toString(jsonText(subject));
    return facts;
}

} // namespace paddock
