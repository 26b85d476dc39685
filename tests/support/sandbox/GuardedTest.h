#pragma once

#include "tests/support/sandbox/DriverFixture.h"
#include "tests/support/sandbox/TemporaryVariable.h"

namespace paddock::test {

// Runs each test function under every driver that has the gate. The workspace is the folder `work`, and the
// user's home, with a git identity, is `user`.
class GuardedTest : public QObject {
    Q_OBJECT

protected:
    std::unique_ptr<Folder> m_folder;
    SandboxSpec m_spec;

    const std::shared_ptr<Sandbox> &sandbox();
    void stopSandbox();
    // Both take $MARK for a command that leaves a marker which only the host can reach, and $TOP for
    // m_folder. In the sandbox, from the workspace. Gives both streams.
    QString inside(const QString &command);
    // As the user, from m_folder. The test ends if it fails.
    QString onHost(const QString &script) const;
    bool hasMarker() const { return m_folder->has("marker"); }

private slots:
    void initTestCase_data();
    void init();
    void cleanup();
    void cleanupTestCase() { m_fixtures.clear(); }

private:
    QString variables() const;

    std::map<QString, DriverFixture> m_fixtures;
    std::shared_ptr<Sandbox> m_sandbox;
    std::optional<TemporaryVariable> m_home;
};

// The paths of what is held, below the folder, with spaces between.
QString namesOf(const wire::Held &held, const QString &folder);

} // namespace paddock::test
