#include "sandbox/lifecycle/Owners.h"
#include "tests/support/sandbox/Check.h"

using namespace paddock;
using namespace paddock::test;

class OwnersTest : public QObject {
    Q_OBJECT

private slots:
    void noOwnerReachesAnother()
    {
        const Folder root;
        const QStringList names{"a/b",
                                "a_b",
                                "a",
                                "A",
                                "..",
                                ".",
                                "../actor-a",
                                "",
                                " ",
                                "a\\b",
                                "é",
                                "e\u0301",
                                QString(5000, 'x')};
        QSet<QString> folders;
        for (const Scope scope : {Scope::Actor, Scope::Conversation, Scope::Thread}) {
            for (const QString &name : names) {
                const QString folder = must(workspaceOf({scope, name}, root.path()));
                QCOMPARE(QFileInfo(folder).path(), root.path());
                QCOMPARE(must(workspaceOf({scope, name}, root.path())), folder);
                folders.insert(folder.toLower());
            }
        }
        QCOMPARE(folders.size(), 3 * names.size());
    }
};

QTEST_GUILESS_MAIN(OwnersTest)
#include "OwnersTest.moc"
