#include "core/tools/mcp/McpSpec.h"

#include "core/text/Secrets.h"

#include <QRegularExpression>

namespace paddock {

namespace {

struct VariableFiller {
    Secrets &secrets;
    QStringList missing;

    void guard(const QString &name, const QString &value) const
    {
        static const QRegularExpression sensitive("key|token|secret|passw|credential|authorization|cookie",
                                                  QRegularExpression::CaseInsensitiveOption);
        static const QRegularExpression scheme("^(Bearer|Basic) +");
        if (sensitive.match(name).hasMatch())
            secrets.add(QString(value).remove(scheme));
    }

    QString fill(const QJsonValue &value)
    {
        static const QRegularExpression variable(R"(\$\{(?:env:)?(\w+)(?::-([^}]*))?\})");
        const QString text = value.toVariant().toString();
        QString filled;
        qsizetype from = 0;
        for (const auto &match : variable.globalMatch(text)) {
            const QByteArray name = match.captured(1).toLatin1();
            const QString set = qEnvironmentVariable(name);
            if (!qEnvironmentVariableIsSet(name) && match.lastCapturedIndex() < 2)
                missing.append(name);
            guard(name, set);
            filled +=
                text.mid(from, match.capturedStart() - from) + (set.isEmpty() ? match.captured(2) : set);
            from = match.capturedEnd();
        }
        return filled + text.mid(from);
    }

    QMap<QString, QString> fillEach(const QJsonObject &values)
    {
        QMap<QString, QString> filled;
        for (const QString &name : values.keys()) {
            filled[name] = fill(values[name]);
            guard(name, filled[name]);
        }
        return filled;
    }
};

} // namespace

Result<McpSpec> McpSpec::read(const QJsonObject &entry, Secrets &secrets)
{
    const bool isStdio = entry.contains("command");
    if (isStdio == entry.contains("url"))
        return fail("Its entry needs either `command` or `url`.");
    if (entry["type"] == "sse")
        return fail(
            "The old HTTP+SSE transport is not supported. Use its Streamable HTTP address, which often "
            "ends in /mcp, with \"type\": \"http\".");

    VariableFiller filler{secrets};
    McpSpec spec{.environment = filler.fillEach(entry["env"].toObject()),
                 .folder = filler.fill(entry["cwd"]),
                 .inSandbox = isStdio && entry["sandbox"].toBool(true),
                 .url = filler.fill(entry["url"]),
                 .headers = filler.fillEach(entry["headers"].toObject()),
                 .trustReadOnlyHints = entry["trustReadOnlyHints"].toBool(),
                 .startupSeconds = entry["startupSeconds"].toDouble(30),
                 .callSeconds = entry["callSeconds"].toDouble(300),
                 .clientId = filler.fill(entry["oauth"]["clientId"]),
                 .clientSecret = filler.fill(entry["oauth"]["clientSecret"]),
                 .scopes = filler.fill(entry["oauth"]["scopes"]),
                 .callbackPort = quint16(entry["oauth"]["callbackPort"].toInt())};
    if (isStdio) {
        spec.command.append(filler.fill(entry["command"]));
        for (const QJsonValue argument : entry["args"].toArray())
            spec.command.append(filler.fill(argument));
    }
    if (!filler.missing.isEmpty())
        return fail(QString("Its entry uses ${%1}. Set that variable before starting Paddock.")
                        .arg(filler.missing.first()));
    return spec;
}

} // namespace paddock
