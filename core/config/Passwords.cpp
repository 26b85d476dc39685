#include "core/config/Passwords.h"

#include "core/net/Http.h"

#include <QJsonObject>
#include <QRegularExpression>
#include <mutex>

namespace paddock {

namespace {

constexpr QLatin1String mask("***");

std::mutex heldMutex;
QHash<QString, std::pair<PasswordSource, QString>> heldByAccount;

struct Split {
    QString masked;
    QString password;
};

Split splitPassword(const QString &text)
{
    if (QUrl url(text); url.isValid() && !url.host().isEmpty()) {
        const QString password = url.password();
        if (password.isEmpty() || password == mask)
            return {text, {}};
        url.setPassword(mask);
        return {url.toString(), password};
    }
    // No scheme, or a password with a / or @ that was not encoded: an error message would show it.
    static const QRegularExpression loose("^(?:[^:/]*://)?+[^:]*:(.+)@");
    const QRegularExpressionMatch match = loose.match(text);
    if (!match.hasMatch() || match.captured(1) == mask)
        return {text, {}};
    return {QString(text).replace(match.capturedStart(1), match.capturedLength(1), mask), match.captured(1)};
}

} // namespace

QString withPasswordMasked(const QString &baseUrl)
{
    return splitPassword(baseUrl).masked;
}

QString holdPassword(const QString &baseUrl, PasswordSource source)
{
    if (!baseUrl.contains('@'))
        return baseUrl;
    const Split split = splitPassword(baseUrl);
    if (!split.password.isEmpty()) {
        const std::scoped_lock lock(heldMutex);
        if (auto &held = heldByAccount[accountOf(split.masked)]; source >= held.first)
            held = {source, split.password};
    }
    return split.masked;
}

QJsonValue holdPasswords(const QJsonValue &values, PasswordSource source)
{
    if (!values.isObject())
        return values;
    QJsonObject object = values.toObject();
    for (auto member = object.begin(); member != object.end(); ++member) {
        const bool isAddress = member.key() == "baseUrl" && member->isString();
        *member = isAddress ? holdPassword(member->toString(), source) : holdPasswords(*member, source);
    }
    return object;
}

bool isPasswordMasked(const QUrl &url)
{
    return url.password() == mask;
}

QString knownPassword(const QUrl &url)
{
    const std::scoped_lock lock(heldMutex);
    return isPasswordMasked(url) ? heldByAccount.value(accountOf(url)).second : url.password();
}

QString accountOf(const QUrl &url)
{
    return url.userName(QUrl::FullyEncoded) + '@' + originOf(url);
}

} // namespace paddock
