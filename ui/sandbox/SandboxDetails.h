#pragma once

#include <QScrollArea>

class QComboBox;
class QLabel;
class QLineEdit;

namespace paddock {

class GrantList;
class SandboxControl;
struct SandboxState;

// What the current thread's sandbox can reach, and the controls that change it.
class SandboxDetails : public QScrollArea {
    Q_OBJECT

public:
    explicit SandboxDetails(SandboxControl &control);

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    QWidget *makeOverview();
    void addFolderControls();
    void addHostControls();
    void chooseDriver(const QString &driver);
    void chooseFolder(bool writable);
    void allowHost();

    void refresh();
    void showOverview(const SandboxState &state);
    void showFolders(const SandboxState &state);
    void showCredentials(const SandboxState &state);
    void showHosts(const SandboxState &state);

    SandboxControl &m_control;
    QComboBox *m_driver;
    QComboBox *m_network;
    QLabel *m_isolation;
    QLabel *m_state;
    QLabel *m_lease;
    QLabel *m_limits;
    GrantList *m_folders;
    GrantList *m_toolchains;
    GrantList *m_remembered;
    GrantList *m_hosts;
    GrantList *m_credentials;
    QLineEdit *m_newHost;
    QLabel *m_hostProblem;
};

} // namespace paddock
