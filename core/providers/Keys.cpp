#include "core/providers/Keys.h"

#include "core/providers/Http.h"
#include "sandbox/base/System.h"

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
        saveFile(markOf(server), {}); // without it, the key is still found when the server asks for one
}

Task<Result<QString>> askKeyring(QString action, QUrl server, QString input, Cancel cancel)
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
    helper.start(programPath("paddock-keyring"), {action, originOf(server)});
    helper.write(input.toUtf8());
    helper.closeWriteChannel();
    QTimer::singleShot(unlockTime, &helper, &QProcess::kill);
    const std::stop_callback onCancel(cancel, [&helper] { helper.kill(); });

    if (co_await succeeded) {
        const QString key = QString::fromUtf8(helper.readAll());
        markStoredKey(server, !key.isEmpty() || !input.isEmpty());
        co_return key;
    }
    if (cancel.stop_requested())
        co_return cancelled();
    const QString cause = QString::fromUtf8(helper.readAll());
    co_return fail(QString("The system keyring is not available (%1). Start one, such as GNOME Keyring or "
                           "KWallet, or keep the key in an environment variable.")
                       .arg(cause.isEmpty() ? helper.errorString() : cause));
}

} // namespace

Task<Result<QString>> readStoredKey(QUrl server, Cancel cancel)
{
    return askKeyring("read", server, {}, cancel);
}

Task<Result<>> storeKey(QUrl server, QString key, Cancel cancel)
{
    co_return (co_await askKeyring("write", server, key.trimmed(), cancel)).map([](const QString &) {});
}

Task<Result<>> forgetKey(QUrl server, Cancel cancel)
{
    co_return (co_await askKeyring("delete", server, {}, cancel)).map([](const QString &) {});
}

void holdKeyInMemory(const QUrl &server, const QString &key)
{
    keysInMemory.insert(originOf(server), key);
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
    return endpoint.provider.protocol != Protocol::Recorded &&
           (endpoint.needsKey || !isLoopback(server) || keysInMemory.contains(originOf(server)) ||
            QFile::exists(markOf(server)));
}

} // namespace paddock
