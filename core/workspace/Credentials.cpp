#include "core/workspace/Credentials.h"

#include "base/System.h"

#include <QFileInfo>

namespace paddock {

namespace {

constexpr qint64 maxCredentialBytes = 64 << 10;

} // namespace

QString Credential::source() const
{
    return fromFile.isEmpty() ? "the variable " + fromVariable : "the file " + fromFile;
}

Result<QString> Credential::value() const
{
    const auto unusable = [&](const QString &why) {
        return fail(QString("The credential \"%1\" is left out: %2 %3.").arg(name, source(), why));
    };
    QString text = qEnvironmentVariable(qPrintable(fromVariable));
    if (!fromFile.isEmpty()) {
        const QFileInfo file(fromFile);
        if (!file.isFile() || !file.isReadable())
            return unusable("is missing or cannot be read");
        if (file.size() > maxCredentialBytes)
            return unusable("is over 64 KiB");
        text = QString::fromUtf8(loadFile(fromFile).value_or(QByteArray())).trimmed();
    }
    if (text.isEmpty())
        return unusable(fromFile.isEmpty() ? "is not set. Set it and start Paddock again" : "is empty");
    return text;
}

QList<Credential> configuredCredentials(const Config &config)
{
    const QJsonObject entries = config.section("credentials").toObject();
    QList<Credential> credentials;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
        auto credential = fromJson<Credential>(entry.value());
        credential.name = entry.key();
        if (credential.fromVariable.isEmpty())
            credential.fromVariable = credential.variable;
        credentials.append(credential);
    }
    return credentials;
}

Result<Credential> findCredential(const Config &config, const QString &name)
{
    const QList<Credential> credentials = configuredCredentials(config);
    if (const auto found = std::ranges::find(credentials, name, &Credential::name);
        found != credentials.end())
        return *found;
    return fail(
        QString("There is no credential \"%1\". Add it under `credentials` in the configuration.").arg(name),
        Error::Kind::Usage);
}

} // namespace paddock
