#include "base/System.h"
#include "sandbox/layout/PathPatterns.h"
#include "tests/support/sandbox/GuardedTest.h"

#include <QLocalServer>
#include <QStandardPaths>

using namespace paddock;
using namespace paddock::test;

// The system calls that the gate refuses, and those that it makes for commands.
class GateTest : public GuardedTest {
    Q_OBJECT

    QString python(const QString &code) { return inside("python3 - <<'END'\n" + code + "\nEND"); }
    void deny(const QString &pattern)
    {
        m_spec.unreadable << QString::fromStdString(layout::literalPattern(m_spec.workspace.toStdString())) +
                                 '/' + pattern;
    }

private slots:
    void actsAsTheKernelWould_data()
    {
        QTest::addColumn<bool>("deniesReads");
        QTest::newRow("plain") << false;
        QTest::newRow("with a Read rule") << true;
    }

    void actsAsTheKernelWould()
    {
        QFETCH(bool, deniesReads);
        if (deniesReads)
            deny("**/.env");
        m_folder->write("work/calls.py", must(loadFile(qEnvironmentVariable("PADDOCK_SOURCE_DIR") +
                                                       "/tests/sandbox/guard/calls.py")));
        for (int seed = 0; seed < 4; ++seed) {
            const QString script =
                QString("rm -rf play; mkdir play; cd play; python3 ../calls.py %1 600")
                    .arg(seed + 10 * deniesReads + 100 * qEnvironmentVariableIntValue("PADDOCK_SEED"));
            const QStringList expected = onHost("cd work; " + script).split('\n');
            QCOMPARE(expected.size(), 601);
            QCOMPARE(inside(script).split('\n'), expected);
        }
        QCOMPARE(inside("mkfifo p; cat p & echo 1 > p; wait; echo 2 | tee /dev/stderr | cat /dev/stdin; bash "
                        "-c 'cat <(echo 3)'"),
                 "1\n2\n2\n3\n");
        const ProcessOutput terminal =
            must(sandbox()->run({.shellText = "echo typed > /dev/tty", .terminal = TerminalSize()}));
        QCOMPARE(terminal.out, "typed\r\n");
    }

    void refusesWhatNoBuildNeeds()
    {
        m_folder->write(
            "work/calls.c",
            "#include <errno.h>\n#include <stdio.h>\n#include <sys/ioctl.h>\n#include "
            "<sys/socket.h>\n#include <sys/syscall.h>\n#include <unistd.h>\n"
            "#define TRY(name, ...) if (syscall(SYS_##name, __VA_ARGS__) >= 0 || (errno != EPERM && errno != "
            "ENOSYS && errno != EAFNOSUPPORT)) puts(#name);\n"
            "int main() { TRY(keyctl, 0, -3, 1) TRY(add_key, 0, 0, 0, 0, 0) TRY(bpf, -1, 0, 0) "
            "TRY(userfaultfd, 1) TRY(io_uring_setup, 1, 0)\n"
            "TRY(perf_event_open, 0, 0, 0, 0, 0) TRY(mount, 0, 0, 0, 0, 0) TRY(openat2, 0, 0, 0, 0) "
            "TRY(socket, AF_ALG, SOCK_SEQPACKET, 0)\n"
            "TRY(ioctl, 0, TIOCSTI, \"x\") TRY(ioctl, 0, TIOCSTI | 1UL << 32, \"x\") TRY(getpid, 0) }\n");
        QCOMPARE(inside("cc calls.c && ./a.out"), "getpid\n");
    }

    void keepsCommandsOutOfTheGuest()
    {
        deny("**/.env");
        QCOMPARE(
            inside("exec 2>/dev/null; cat /proc/1/environ /proc/1/task/1/environ; cd /proc/1; head -c1 maps; "
                   "for f in mem fd/1 root/tmp/x; do true >> $f && echo $f; done"),
            "");
    }

    void aDebuggerWorks()
    {
        m_folder->write("work/a.c", "int twice(int n) { return 2 * n; }\nint main() { return twice(21); }\n");
        QVERIFY_CONTAINS(inside("cc -g a.c && gdb -batch -ex 'break twice' -ex run -ex finish a.out"),
                         "Value returned is $1 = 42");
    }

    void aHeadlessBrowserWorks()
    {
        if (QStandardPaths::findExecutable("chromium").isEmpty() || m_spec.driver == "container")
            QSKIP("Chromium is not installed there");
        m_folder->write("work/page.html", "<script>document.write(6 * 7)</script>");
        QVERIFY_CONTAINS(inside("chromium --headless $([ $(id -u) = 0 ] && echo --no-sandbox) --dump-dom "
                                "file://$PWD/page.html"),
                         "<body>42");
    }

    void reachesOnlyItsOwnAndGrantedSockets()
    {
        m_folder->write("tools/readme", "");
        m_spec.mounts = {{m_folder->path("tools")}, {m_folder->path("granted.sock")}};
        std::array<QLocalServer, 3> servers;
        QVERIFY(servers[0].listen(m_folder->path("granted.sock")));
        inside("ln -s app.sock alias");
        QVERIFY(servers[1].listen(m_folder->path("work/app.sock")) &&
                servers[2].listen(m_folder->path("tools/app.sock")));
        QCOMPARE(
            python("import os, socket\n"
                   "own = [socket.socket(socket.AF_UNIX) for _ in 'ab']\n"
                   "for server, path in zip(own, ['own.sock', '/tmp/own.sock']):\n"
                   "    server.bind(path); server.listen(); assert server.getsockname() == path\n"
                   "os.link('app.sock', 'second')\n"
                   "for path in 'app.sock alias second ../tools/app.sock ../granted.sock own.sock "
                   "/tmp/own.sock'.split():\n"
                   "    if socket.socket(socket.AF_UNIX).connect_ex(path) == 0: print(path)\n"
                   "letters = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); letters.bind('letters')\n"
                   "letters.sendto(b'sent', 'letters'); print(letters.recv(9))"),
            "../granted.sock\nown.sock\n/tmp/own.sock\nb'sent'\n");
        waitUntil([&] { return servers[0].hasPendingConnections(); });
        QVERIFY(!servers[1].hasPendingConnections() && !servers[2].hasPendingConnections());
    }

    void aHardLinkChangesNothingOutside()
    {
        const QStringList changes{"echo new >> $f",
                                  "echo new > $f",
                                  "chmod 700 $f",
                                  "touch -d 2001-01-01 $f",
                                  "truncate -s 1 $f",
                                  "ln $f other; echo new >> other",
                                  "exec 3<$f; rm $f; echo new >> /proc/self/fd/3"};
        onHost(QString("mkdir store work/node_modules; for n in $(seq %1); do echo old > store/$n; ln "
                       "store/$n work/node_modules; done")
                   .arg(changes.size()));
        const QString look = "cat store/*; stat -c '%a %Y' store/*";
        const QString before = onHost(look);
        for (int index = 0; index < changes.size(); ++index)
            inside(QString("f=node_modules/%1; ").arg(index + 1) + changes[index]);
        QCOMPARE(onHost(look), before);
        QCOMPARE(inside("cat node_modules/1 node_modules/2; stat -c %a node_modules/3"),
                 "old\nnew\nnew\n700\n");
    }

    void hardLinksWithinTheWorkspaceStayLinked()
    {
        onHost("cd work; ln file second; echo old > .envrc; ln .envrc plain");
        QCOMPARE(inside("echo new >> file; ln file third; echo more >> third; cat second; echo new >> plain; "
                        "cat .envrc"),
                 "old\nnew\nmore\nold\n");
    }

    void aDeniedFileCannotBeReadByAnyProgram()
    {
        deny("**/.env");
        deny("config/keys");
        m_folder->write("work/.env", "KEY=hunter2");
        m_folder->write("work/config/keys/a", "KEY=hunter2");
        QVERIFY_CONTAINS(inside("cat .e*"), "Permission denied");
        m_folder->write("work/later/.env", "KEY=hunter2");
        const QString output = inside("grep -r KEY .; cat <> .env; python3 -c "
                                      "'print(open(\".env\").read())'; ln -s .env a; ln .env b; mv .env c; "
                                      "cp .env d; mv config moved; mv later e; tar cf - . | cat; cat a b c d "
                                      "moved/keys/a e/.env /proc/self/cwd/.env file") +
                               python("import os\nheld = os.open('e/.env', os.O_PATH); os.unlink('e/.env'); "
                                      "print(open(f'/proc/self/fd/{held}').read())");
        QVERIFY2(!output.contains("hunter2") && output.contains("old"), qPrintable(output));
        QVERIFY_CONTAINS(errorOf(await(sandbox()->read("a"))), "Read rule");
        QCOMPARE(inside("echo more >> .env"), "");
        QCOMPARE(m_folder->read("work/.env"), "KEY=hunter2more\n");
    }
};

QTEST_GUILESS_MAIN(GateTest)
#include "GateTest.moc"
