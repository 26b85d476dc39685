#include "core/tools/mcp/McpFormats.h"

#include "core/text/CutShort.h"

#include <QCryptographicHash>
#include <QRegularExpression>

namespace paddock {

namespace {

constexpr qsizetype maxNameLength = 64;
constexpr qsizetype maxDescriptionLength = 8000;
constexpr qsizetype maxImages = 8;
constexpr qsizetype maxImageBytes = 3'750'000; // 5 MB in base 64, which providers take

// A name that had to be changed ends in a hash of the original, so that two never become one.
QString portableName(const QString &name)
{
    static const QRegularExpression unfit("[^A-Za-z0-9_-]");
    const QString fitted = QString(name).replace(unfit, "_");
    if (fitted == name && name.size() <= maxNameLength)
        return name;
    const QString suffix =
        '_' + QCryptographicHash::hash(name.toUtf8(), QCryptographicHash::Sha256).toHex().left(6);
    return fitted.left(maxNameLength - suffix.size()) + suffix;
}

// The text that stands for one item of content. An image is also added to the list.
QString readContent(const Json &item, QList<Image> &images)
{
    static const QStringList imageTypes{"image/png", "image/jpeg", "image/gif", "image/webp"};
    const QString type = item["type"].toString();
    if (type == "text")
        return item["text"].toString();
    if (type == "resource_link")
        return QString("[Resource %1: %2]").arg(item["name"].toString(), item["uri"].toString());
    const Json payload = type == "resource" ? item["resource"] : item;
    if (payload.contains("text"))
        return QString("[Resource %1]\n%2").arg(payload["uri"].toString(), payload["text"].toString());

    const Image image{
        payload["mimeType"].toString(),
        QByteArray::fromBase64(payload[type == "resource" ? "blob" : "data"].toString().toLatin1())};
    if (imageTypes.contains(image.mediaType) && !image.bytes.isEmpty() &&
        image.bytes.size() <= maxImageBytes && images.size() < maxImages) {
        images.append(image);
        return QString("[Image %1]").arg(images.size());
    }
    return QString("[Left out: %1 of %2 bytes]")
        .arg(image.mediaType.isEmpty() ? type : image.mediaType, QString::number(image.bytes.size()));
}

// Servers are asked to give structured content as text too, and some wrap a plain value for it.
bool repeats(const QStringList &texts, const Json &structured)
{
    const QJsonValue bare =
        (structured.members().size() == 1 ? structured.members()[0].second : structured).toQt();
    QJsonArray read;
    for (const QString &text : texts)
        read.append(Json::parse(text.toUtf8()).value_or(text).toQt());
    return !texts.isEmpty() && (read.contains(structured.toQt()) || read.contains(bare) || bare == read ||
                                texts.contains(bare.toString()));
}

QByteArray headerValue(const Json &value)
{
    static const QRegularExpression plain(R"(\A(?!=\?base64\?.*\?=\z)([!-~]([ -~]*[!-~])?)?\z)");
    const QString text = value.toString(QString::fromUtf8(value.text()));
    return plain.match(text).hasMatch() ? text.toLatin1() : "=?base64?" + text.toUtf8().toBase64() + "?=";
}

void mirrorArguments(const Json &schema, const Json &arguments, HttpHeaders &headers)
{
    static const QRegularExpression token(R"(\A[\w!#$%&'*+.^`|~-]+\z)");
    for (const auto &[key, value] : arguments.members()) {
        const Json property = schema["properties"][key];
        if (value.isObject())
            mirrorArguments(property, value, headers);
        else if (const QString name = property["x-mcp-header"].toString();
                 token.match(name).hasMatch() && !value.isNull())
            headers.append({"Mcp-Param-" + name.toLatin1(), headerValue(value)});
    }
}

} // namespace

Tool toolFromMcp(const QString &server, const Json &listed)
{
    const QString name = listed["name"].toString();
    Json inputSchema = listed["inputSchema"];
    inputSchema.set("type", "object");
    return {.name = portableName("mcp__" + server + "__" + name),
            .title = server + ": " + headOf(listed["title"].toString(name), maxNameLength),
            .description = cutShort(listed["description"].toString(), maxDescriptionLength),
            .inputSchema = inputSchema,
            .outputSchema = listed["outputSchema"]};
}

ToolOutput outputFromMcp(const Json &result)
{
    if (result["resultType"].toString("complete") != "complete")
        return {Outcome::Failed, "The MCP server asked for further input, which Paddock cannot give it."};
    ToolOutput output{result["isError"].toBool() ? Outcome::Failed : Outcome::Done};
    QStringList parts;
    for (const Json &item : result["content"].items())
        parts.append(readContent(item, output.images));
    const Json structured = result["structuredContent"];
    const bool isStructured = !structured.isAbsent() && !structured.isNull();
    if (isStructured && !repeats(parts, structured))
        parts.append(QString::fromUtf8(structured.text()));
    const QString text = parts.isEmpty() ? "(no output)" : parts.join('\n');
    output.text = text;
    output.value = isStructured ? structured.toQt() : text;
    return output;
}

HttpHeaders mirroredHeaders(const Json &listed, const Json &arguments)
{
    HttpHeaders headers{{"Mcp-Name", headerValue(listed["name"])}};
    mirrorArguments(listed["inputSchema"], arguments, headers);
    return headers;
}

} // namespace paddock
