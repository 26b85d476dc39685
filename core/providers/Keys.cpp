#include "core/providers/Keys.h"

#include "base/System.h"
#include "core/config/Passwords.h"
#include "core/net/Http.h"

#include <QFile>
#include <QProcess>
#include <QTimer>

namespace paddock {

namespace {

constexpr std::chrono::minutes unlockTime(2);

thread_local QHash<QString, QString> keysInMemory;

// An empty file that says, without asking the keyring, that it has a key for this server.
QString markOf(const QUrl &server)
{
    return Paths::fromEnvironment().data + "/keyring/" + QUrl::toPercentEncoding(originOf(server));
}

void markStoredKey(const QUrl &server, bool isStored)
{
    if (!isStored)
        QFile::remove(markOf(server));
    else if (isLoopback(server) && !QFile::exists(markOf(server)))
        std::ignore = saveFile(markOf(server), {}); // without it, the key is found when the server asks
}

Task<Result<QString>> askKeyring(QString action, QString entry, QString input, Cancel cancel)
{
    const Deferred<bool> succeeded;
    QProcess helper;
    QObject::connect(&helper, &QProcess::finished, [succeeded](int code, QProcess::ExitStatus status) {
        succeeded.resolve(code == 0 && status == QProcess::NormalExit);
    });
    QObject::connect(&helper, &QProcess::errorOccurred, [succeeded](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart)
            succeeded.resolve(false);
    });
    helper.start(programPath("paddock-keyring"), {action, entry});
    helper.write(input.toUtf8());
    helper.closeWriteChannel();
    QTimer::singleShot(unlockTime, &helper, &QProcess::kill);
    const std::stop_callback onCancel(cancel, [&helper] { helper.kill(); });

    if (co_await succeeded)
        co_return QString::fromUtf8(helper.readAll());
    if (cancel.stop_requested())
        co_return cancelled();
    const QString cause = QString::fromUtf8(helper.readAll());
    co_return fail(QString("The system keyring is not available (%1). Start one, such as GNOME Keyring or "
                           "KWallet, or keep the key in an environment variable.")
                       .arg(cause.isEmpty() ? helper.errorString() : cause));
}

Task<Result<QString>> askAboutKey(QString action, QUrl server, QString input, Cancel cancel)
{
    const Result<QString> key = co_await askKeyring(action, originOf(server), input, cancel);
    if (key)
        markStoredKey(server, !key->isEmpty() || !input.isEmpty());
    co_return key;
}

} // namespace

Task<Result<QString>> readStoredKey(QUrl server, Cancel cancel)
{
    return askAboutKey("read", server, {}, cancel);
}

Task<Result<>> storeKey(QUrl server, QString key, Cancel cancel)
{
    co_return succeeded(co_await askAboutKey("write", server, key.trimmed(), cancel));
}

Task<Result<>> forgetKey(QUrl server, Cancel cancel)
{
    co_return succeeded(co_await askAboutKey("delete", server, {}, cancel));
}

void holdKeyInMemory(const QUrl &server, const QString &key)
{
    keysInMemory.insert(originOf(server), key);
}

Task<Result<QString>> readSecret(QString name, Cancel cancel)
{
    return askKeyring("read", std::move(name), {}, std::move(cancel));
}

Task<Result<>> storeSecret(QString name, QString secret, Cancel cancel)
{
    co_return succeeded(co_await askKeyring(secret.isEmpty() ? "delete" : "write", name, secret, cancel));
}

Task<Result<>> storePassword(QUrl server, QString password, Cancel cancel)
{
    co_return succeeded(co_await askKeyring("write", accountOf(server), password, cancel));
}

Task<Result<QUrl>> withPassword(QUrl url, Cancel cancel)
{
    if (!isPasswordMasked(url))
        co_return url;
    QString password = knownPassword(url);
    if (password.isEmpty())
        password = (co_await askKeyring("read", accountOf(url), {}, cancel)).value_or(QString());
    if (cancel.stop_requested())
        co_return cancelled();
    if (password.isEmpty())
        co_return fail(
            QString("The password of %1 for %2 is not stored with the thread. Pass --base-url again "
                    "with the password in it, or enter that URL in Settings > Models.")
                .arg(url.userName(), originOf(url)));
    url.setPassword(password);
    holdPassword(url.toString(), PasswordSource::Stored);
    co_return url;
}

QString keyFromEnvironment(const Endpoint &endpoint)
{
    return qEnvironmentVariable(qPrintable(endpoint.provider.keyVariable)).trimmed();
}

Task<QString> findKey(Endpoint endpoint, Cancel cancel)
{
    for (const QString &key : {keyFromEnvironment(endpoint), keysInMemory.value(originOf(endpoint.url()))}) {
        if (!key.isEmpty())
            co_return key;
    }
    co_return (co_await readStoredKey(endpoint.url(), cancel)).value_or(QString());
}

bool expectsKey(const Endpoint &endpoint)
{
    const QUrl server = endpoint.url();
    return endpoint.needsKey || (!server.host().isEmpty() && !isLoopback(server)) ||
           keysInMemory.contains(originOf(server)) || QFile::exists(markOf(server));
}

} // namespace paddock
