#include "core/providers/Keys.h"

#include "core/providers/Http.h"

#include <qt6keychain/keychain.h>

namespace paddock {

namespace {

Task<Result<>> runKeyringJob(QKeychain::Job *job, QUrl server)
{
    const Deferred<bool> finished;
    job->setAutoDelete(false);
    job->setKey(originOf(server));
    QObject::connect(job, &QKeychain::Job::finished, job, [finished] { finished.resolve(true); });
    job->start();
    co_await finished;
    if (job->error() == QKeychain::NoError || job->error() == QKeychain::EntryNotFound)
        co_return success();
    co_return fail(QString("The system keyring is not available: %1.").arg(job->errorString()));
}

} // namespace

Task<Result<QString>> readStoredKey(QUrl server)
{
    QKeychain::ReadPasswordJob job("Paddock");
    const Result<> read = co_await runKeyringJob(&job, server);
    co_return read.map([&] { return job.textData(); });
}

Task<Result<>> storeKey(QUrl server, QString key)
{
    QKeychain::WritePasswordJob job("Paddock");
    job.setTextData(key);
    co_return co_await runKeyringJob(&job, server);
}

Task<Result<>> forgetKey(QUrl server)
{
    QKeychain::DeletePasswordJob job("Paddock");
    co_return co_await runKeyringJob(&job, server);
}

QString keyFromEnvironment(const Endpoint &endpoint)
{
    return qEnvironmentVariable(qPrintable(endpoint.provider.keyVariable)).trimmed();
}

Task<QString> findKey(Endpoint endpoint)
{
    if (const QString key = keyFromEnvironment(endpoint); !key.isEmpty())
        co_return key;
    co_return (co_await readStoredKey(endpoint.url())).value_or(QString());
}

} // namespace paddock
