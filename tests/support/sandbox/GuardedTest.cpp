#include "tests/support/sandbox/GuardedTest.h"

namespace paddock::test {

void GuardedTest::initTestCase_data()
{
    QTest::addColumn<QString>("driver");
    for (const char *driver : {"bwrap", "container", "ssh"})
        QTest::newRow(driver) << QString(driver);
}

void GuardedTest::init()
{
    QFETCH_GLOBAL(QString, driver);
    const DriverFixture &fixture = m_fixtures.try_emplace(driver, driver).first->second;
    if (!fixture.skipReason().isEmpty())
        QSKIP(qPrintable(fixture.skipReason()));
    m_folder = std::make_unique<Folder>();
    m_folder->write("work/file", "old\n");
    m_folder->write("user/.gitconfig",
                    "[user]\nname = User\nemail = user@example.org\n[init]\ndefaultBranch = main\n");
    // Podman keeps an ordinary user's images under the home.
    if (driver == "container")
        m_home.emplace("GIT_CONFIG_GLOBAL", m_folder->path("user/.gitconfig"));
    else
        m_home.emplace("HOME", m_folder->path("user"));
    m_spec = fixture.specWithHostPrograms(m_folder->path("work"));
    m_spec.home = m_folder->path("private-home");
}

void GuardedTest::cleanup()
{
    stopSandbox();
    m_home.reset();
}

const std::shared_ptr<Sandbox> &GuardedTest::sandbox()
{
    if (!m_sandbox)
        m_sandbox = Sandbox::create(m_spec);
    return m_sandbox;
}

void GuardedTest::stopSandbox()
{
    if (m_sandbox)
        await(std::exchange(m_sandbox, {})->stop());
}

QString GuardedTest::variables() const
{
    return QString("export TOP=%1 MARK='touch %1/marker' LC_ALL=C.UTF-8 PATH=/usr/bin:/bin; exec 2>&1\n")
        .arg(m_folder->path());
}

QString GuardedTest::inside(const QString &command)
{
    return test::inside(sandbox(), variables() + command).out;
}

QString GuardedTest::onHost(const QString &script) const
{
    return runShell(
        m_folder->path(),
        variables() +
            "export HOME=$TOP/user; unset GIT_CONFIG_GLOBAL ${!GIT_AUTHOR_*} ${!GIT_COMMITTER_*}\n" + script);
}

QString namesOf(const wire::Held &held, const QString &folder)
{
    QStringList names;
    for (const wire::HeldFile &file : held.files)
        names.append(QString::fromStdString(file.path).remove(folder + '/'));
    names.sort();
    names.removeDuplicates();
    return names.join(' ');
}

} // namespace paddock::test
