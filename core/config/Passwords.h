#pragma once

#include <QJsonValue>
#include <QUrl>

// The password in a base URL stays in this process's memory. What is stored or shown has *** in its place.
namespace paddock {

// Of two passwords for one user and server, the later kind wins.
enum class PasswordSource : uint8_t { Stored, Configured, Given };

QString withPasswordMasked(const QString &baseUrl);
// Masks the password, and remembers it.
QString holdPassword(const QString &baseUrl, PasswordSource source);
// The same for every `baseUrl` in these objects.
QJsonValue holdPasswords(const QJsonValue &values, PasswordSource source);

bool isPasswordMasked(const QUrl &url);
// The URL's own, or the one behind its mask; empty when this process does not know it.
QString knownPassword(const QUrl &url);
// The server and the user that a password is for.
QString accountOf(const QUrl &url);

} // namespace paddock
