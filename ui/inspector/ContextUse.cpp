#include "ui/inspector/ContextUse.h"

namespace paddock {
namespace {

constexpr qint64 charactersOfAnImage = 6000;

qint64 charactersIn(const QJsonValue &value)
{
    if (QStringList{"image", "image_url", "input_image"}.contains(value["type"].toString()))
        return charactersOfAnImage;
    qint64 count = value.toString().size();
    for (const QJsonValue item : value.toArray())
        count += charactersIn(item);
    const QJsonObject object = value.toObject();
    for (auto member = object.begin(); member != object.end(); ++member)
        count += member.key().size() + charactersIn(member.value());
    return count;
}

void addMessage(ContextUse &use, const QJsonValue &message)
{
    const QString role = message["role"].toString();
    const qint64 size = charactersIn(message);
    if (role == "system" || role == "developer") {
        use.prompt += size;
    } else if (role == "tool" || message["type"] == "function_call_output") {
        use.results += size;
    } else {
        // Anthropic's results are blocks of a user's message.
        qint64 results = 0;
        for (const QJsonValue block : message["content"].toArray())
            results += block["type"] == "tool_result" ? charactersIn(block) : 0;
        use.results += results;
        use.history += size - results;
    }
}

} // namespace

ContextUse measureContext(const QJsonObject &request)
{
    ContextUse use{.prompt = charactersIn(request["system"]) + charactersIn(request["instructions"]),
                   .tools = charactersIn(request["tools"]),
                   .history = request["input"].toString().size()};
    for (const char *list : {"messages", "input"}) {
        for (const QJsonValue message : request[list].toArray())
            addMessage(use, message);
    }
    return use;
}

} // namespace paddock
