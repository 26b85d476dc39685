// paddock-keyring read|write|delete NAME: one entry of the system keyring, by standard input and output.
// It is a program of its own because the keyring's libraries would slow every start of Paddock by 3 ms.

#include <QCoreApplication>
#include <iostream>
#include <qt6keychain/keychain.h>

namespace {

int run(QKeychain::Job &job, const QString &name)
{
    job.setAutoDelete(false);
    job.setKey(name);
    QObject::connect(&job, &QKeychain::Job::finished, qApp, &QCoreApplication::quit, Qt::QueuedConnection);
    job.start();
    QCoreApplication::exec();
    if (job.error() == QKeychain::NoError || job.error() == QKeychain::EntryNotFound)
        return 0;
    std::cout << job.errorString().toStdString();
    return 1;
}

} // namespace

int main(int argc, char **argv)
{
    const QCoreApplication application(argc, argv);
    const QString action = QCoreApplication::arguments().value(1);
    const QString name = QCoreApplication::arguments().value(2);
    const QString service = "Paddock";

    if (action == "read") {
        QKeychain::ReadPasswordJob job(service);
        const int status = run(job, name);
        std::cout << job.textData().toStdString();
        return status;
    }
    if (action == "write") {
        std::string key;
        std::getline(std::cin, key);
        QKeychain::WritePasswordJob job(service);
        job.setTextData(QString::fromStdString(key));
        return run(job, name);
    }
    if (action == "delete") {
        QKeychain::DeletePasswordJob job(service);
        return run(job, name);
    }
    std::cerr << "Usage: paddock-keyring read|write|delete NAME\n";
    return 2;
}
