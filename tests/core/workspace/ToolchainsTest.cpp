#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/TemporaryVariable.h"

using namespace paddock;
using namespace paddock::test;

namespace {

// A user with a home folder of the test's making.
struct User : Rig {
    Folder account;
    const TemporaryVariable homeVariable{"HOME", account.path()};
    const TemporaryVariable pyenv{"PYENV_ROOT", ""};
    std::optional<TemporaryVariable> path;

    void program(const QString &name, const QByteArray &script) const
    {
        account.write(name, "#!/bin/sh\n" + script + '\n');
        QFile::setPermissions(account.path(name), QFile::ReadOwner | QFile::ExeOwner);
    }
    static void link(const QString &target, const QString &name)
    {
        QDir().mkpath(QFileInfo(name).path());
        QVERIFY(QFile::link(target, name));
    }
    void begin(QStringList folders, QJsonObject options = {})
    {
        for (QString &folder : folders)
            folder = account.path(folder);
        path.emplace("PATH", (folders << "/usr/bin" << "/bin").join(':'));
        options["mode"] = "auto";
        start(options);
    }
    QString runs(const QString &command) { return callOnce(*this, "Bash", {{"command", command}}); }
};

} // namespace

class ToolchainsTest : public QObject {
    Q_OBJECT

private slots:
    void theyRunWithNothingGranted_data()
    {
        QTest::addColumn<bool>("copy");
        QTest::newRow("in place") << false;
        QTest::newRow("in a copy") << true;
    }
    void theyRunWithNothingGranted()
    {
        QFETCH(bool, copy);
        User user;
        user.program(".pyenv/versions/3.12/bin/python", "echo pyenv-python");
        user.program(".local/share/uv/python/cpython-3.13/bin/python", "echo uv-python");
        user.program(".nvm/versions/node/v22/bin/node", "echo nvm-node");
        user.program(".cargo/bin/cargo", "cat $RUSTUP_HOME/version");
        user.account.write(".rustup/version", "rust-1.0\n");
        user.program(".local/share/pipx/venvs/black/bin/black", "echo pipx-black");
        user.program(".local/bin/uv", "echo uv-itself");
        user.program(".local/share/fnm/node-versions/v20/installation/bin/npx", "echo fnm-npx");
        user.program("miniforge3/envs/lab/bin/R", "echo conda-R");
        User::link(user.account.path(".local/share/pipx/venvs/black/bin/black"),
                   user.account.path(".local/bin/black"));
        User::link(user.account.path(".local/share/fnm/node-versions/v20/installation"),
                   user.account.path(".local/state/fnm/1"));
        User::link(user.account.path(".pyenv/versions/3.12/bin/python"),
                   user.workspace.path(".venv/bin/python"));
        User::link(user.account.path(".local/share/uv/python/cpython-3.13/bin/python"),
                   user.workspace.path("uv/python"));
        user.begin({".nvm/versions/node/v22/bin", ".cargo/bin", ".local/bin/", ".local/state/fnm/1/bin",
                    "miniforge3/envs/lab/bin"},
                   {{"copy", copy}});
        QCOMPARE(
            user.runs("for one in .venv/bin/python uv/python node cargo black uv npx R; do $one; done")
                .simplified(),
            "pyenv-python uv-python nvm-node rust-1.0 pipx-black uv-itself fnm-npx conda-R [Exit code 0.]");
        QVERIFY_CONTAINS(user.runs("touch " + user.account.path(".pyenv/x")), "Read-only");
        QVERIFY_CONTAINS(user.model.lastRequest().systemPrompt(),
                         "toolchains: conda, fnm, nvm, pipx, pyenv, rustup, uv.");
    }

    void theyAreFoundWhenStartedFromALauncher()
    {
        User user;
        user.program(".cargo/bin/cargo", "echo cargo");
        for (const char *version : {"v9.1.0", "v22.1.0"})
            user.program(QString(".nvm/versions/node/%1/bin/nvm-node").arg(version),
                         QByteArray("echo ") + version);
        user.program("envs/app/bin/tool", "cat $(dirname $0)/../pyvenv.cfg");
        user.account.write("envs/app/pyvenv.cfg", "active");
        const TemporaryVariable active("VIRTUAL_ENV", user.account.path("envs/app"));
        user.begin({});
        QCOMPARE(user.runs("nvm-node; tool").simplified(), "v22.1.0 active [Exit code 0.]");
        QVERIFY_CONTAINS(user.runs("echo $PATH"), user.account.path(".cargo/bin"));
    }

    void theirCredentialsAndAllElseStayHidden()
    {
        User user;
        user.program(".cargo/bin/cargo", "true");
        user.program(".local/bin/deploy", "echo SECRET-script");
        user.program(".local/bin/uv", "true");
        for (const char *file :
             {".cargo/credentials.toml", ".nvm/versions/node/v22/etc/npmrc", "miniconda3/.condarc",
              "miniconda3/envs/lab/conda-meta/state", ".local/share/uv/credentials/credentials.toml",
              ".local/share/uv/python/.keep/../../../notes", ".pyenv/versions/3.12/pip.conf",
              ".local/share/pnpm/global/5/.npmrc", ".pyenv/versions/miniconda3/envs/a/conda-meta/state",
              "miniconda3/etc/conda/activate.d/mine.sh", ".asdf/installs/python/3.12/pip.conf", ".rbenv/vars",
              ".local/share/uv/tools/ruff/uv-receipt.toml", ".sdkman/candidates/gradle/8/gradle.properties",
              "private/bin/python"})
            user.account.write(QDir::cleanPath(file), "API_KEY=SECRET-" + QByteArray(file));
        User::link(user.account.path("private/bin/python"), user.workspace.path(".venv/bin/python"));
        user.workspace.write(".venv/pyvenv.cfg", "home = " + user.account.path("private/bin").toUtf8());
        User::link(user.account.path(), user.account.path(".volta"));
        const TemporaryVariable wide("NVM_DIR", user.account.path(".local"));
        user.begin({".cargo/bin", ".local/bin"});
        const QString output =
            user.runs("grep -R SECRET- .venv " + user.account.path() + "; deploy; cargo && echo ran");
        QVERIFY2(!output.contains("SECRET-"), qPrintable(output));
        QVERIFY_CONTAINS(output, "ran");
        QVERIFY(!callOnce(user, "Read", {{"path", user.account.path("miniconda3/.condarc")}})
                     .contains("SECRET-"));
    }

    void theyCanBeTurnedOffAndGrantedByHand()
    {
        User user;
        user.program(".cargo/bin/cargo", "cat $RUSTUP_HOME/version");
        user.account.write(".rustup/version", "rust-1.0");
        user.account.write(".cargo/credentials.toml", "registry-token");
        user.configure({{"toolchains", false}});
        user.begin({".cargo/bin"});
        QVERIFY_CONTAINS(user.runs("cargo"), "--mount " + user.account.path(".rustup"));
        const QList<Mount> mounts{{user.account.path(".cargo")}, {user.account.path(".rustup")}};
        must(user.session().state.changeSettings({{"mounts", toJsonValue(mounts)}}));
        const QString output = user.runs("cargo; cat " + user.account.path(".cargo/credentials.toml"));
        QVERIFY_CONTAINS(output, "rust-1.0");
        QVERIFY(!output.contains("registry-token"));
    }

    void aCommandThatTripsOverSomethingHiddenIsTold()
    {
        User user;
        user.program("bin/missing-tool", "true");
        user.program("built/bin/python", "true");
        User::link(user.account.path("built/bin/python"), user.workspace.path(".venv/bin/python"));
        user.workspace.write(".venv/bin/pytest",
                             "#!" + user.workspace.path(".venv/bin/python").toUtf8() + '\n');
        user.begin({"bin"});

        const QString output = user.runs("missing-tool 2>&1 | tail");
        QVERIFY_CONTAINS(output, "--mount " + user.account.path("bin"));
        QVERIFY_CONTAINS(output, "Exit code 0");
        QVERIFY_CONTAINS(user.runs("/usr/bin/env missing-tool"), "which the sandbox hides");
        QVERIFY_CONTAINS(user.runs("chmod +x .venv/bin/pytest; .venv/bin/pytest"),
                         "leads to " + user.account.path("built/bin/python"));
        // The same words whether or not it is there.
        for (const char *name : {"built/bin/python", "nothing"})
            QVERIFY_CONTAINS(user.runs("cat " + user.account.path(name)), "lies in the home folder");
        QVERIFY(!user.runs("cat nothing /etc/nothing; nowhere-at-all").contains("hides"));
    }

    void theAccountsHomeIsTheSandboxs()
    {
        User user;
        user.begin({});
        QCOMPARE(user.runs("getent passwd $(id -u) | cut -d: -f6; echo $HOME").simplified(),
                 "/home/paddock /home/paddock [Exit code 0.]");
    }

    void bothSpellingsOfALinkedWorkspaceWork()
    {
        for (const bool copy : {false, true}) {
            User user;
            const QString alias = user.account.path("code/project");
            user.workspace.write("a", "alpha");
            User::link(user.workspace.path(), alias);
            user.begin({}, {{"workspace", alias}, {"copy", copy}});
            QVERIFY_CONTAINS(user.runs(QString("cd %1 && cat %1/a %2/a").arg(alias, user.workspace.path())),
                             "alphaalpha");
            QVERIFY_CONTAINS(callOnce(user, "Write", {{"path", alias + "/b"}, {"content", "beta"}}),
                             "Created");
            QCOMPARE(user.workspace.has("b"), !copy);
        }
    }
};

QTEST_GUILESS_MAIN(ToolchainsTest)
#include "ToolchainsTest.moc"
