#include "core/agents/inside/RequestCheck.h"

#include <QRegularExpression>

namespace paddock {

namespace {

// Providers keep adding tools, so these are the ones that are known to run at the client.
QString providersToolIn(const Json &tools)
{
    static const QRegularExpression atClient(
        R"(\A(function|custom|namespace|local_shell|apply_patch|tool_search\w*|(bash|text_editor|computer|memory)_\d+)\z)");
    for (const Json &tool : tools.items()) {
        const QString type = tool["type"].toString(tool.contains("name") ? "custom" : tool.text().left(60));
        if (QString found = type.contains(atClient) ? providersToolIn(tool["tools"]) : "the tool " + type;
            !found.isEmpty())
            return found;
    }
    return {};
}

QString webUseIn(const Json &parts)
{
    for (const Json &part : parts.isObject() ? QList{parts} : parts.items()) {
        const auto members = part.members();
        for (const auto &[key, value] : members) {
            QString found;
            if (key == "url" || key.endsWith("_url") || key == "file_data") {
                const QString address = value.toString(value["url"].toString());
                found = address.left(100).contains("://") && !address.startsWith("data:")
                            ? "a file at a web address"
                            : "";
            } else if (key == "tools") {
                found = providersToolIn(value);
            } else if (key == "content" || key == "source" || key == "output" || key == "file") {
                found = webUseIn(value);
            }
            if (!found.isEmpty())
                return found;
        }
    }
    return {};
}

} // namespace

QString webUseOf(const Json &request)
{
    for (const char *key :
         {"web_search_options", "search_parameters", "enable_search", "mcp_servers", "plugins", "prompt"}) {
        if (const Json value = request[key]; value.isObject() || value.toBool() || !value.items().isEmpty())
            return key;
    }
    for (const QString &found :
         {providersToolIn(request["tools"]), webUseIn(request["messages"]), webUseIn(request["input"])}) {
        if (!found.isEmpty())
            return found;
    }
    return {};
}

// Text by text, since a secret has other bytes once it is escaped.
std::optional<Json> withoutSecrets(const Json &value, const Secrets &secrets)
{
    if (value.isString()) {
        const QString text = value.toString();
        const QString clean = secrets.scrub(text);
        return clean == text ? std::nullopt : std::optional<Json>(clean);
    }
    std::optional<Json> changed;
    for (const auto &[key, member] : value.members()) {
        if (const auto clean = withoutSecrets(member, secrets))
            changed = changed.value_or(value).set(key, *clean);
    }
    QList<Json> items = value.items();
    for (Json &item : items) {
        if (const auto clean = withoutSecrets(item, secrets))
            changed = item = *clean;
    }
    return changed && value.isArray() ? std::optional<Json>(items) : changed;
}

} // namespace paddock
