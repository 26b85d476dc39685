#include "ui/sandbox/SandboxDetails.h"

#include "base/System.h"
#include "sandbox/network/Addresses.h"
#include "ui/sandbox/GrantList.h"
#include "ui/sandbox/SandboxControl.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"

#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace paddock {

namespace {

constexpr int readableDetailsWidth = 760;

QString isolationText(const SandboxInfo &info)
{
    if (!info.runsCommands)
        return "File tools only: the agent cannot run commands.";
    if (!info.isolating)
        return "No isolation. Commands can read and change all that you can, and use the network.";
    return "Commands see the folders below and read-only system files: not your home folder or environment.";
}

QString runText(const SandboxState &state)
{
    if (!state.running)
        return "Not running. It starts with the first call.";
    return (state.daemons
                ? QString("Running, with %1 in the background.").arg(countOf(state.daemons, "command"))
                : "Running.") +
           (state.outdated ? " It restarts with the new settings before the next call." : "");
}

QString leaseText(const Lease &lease)
{
    if (!lease.isHeld())
        return "Free: any Paddock window or command may continue this thread.";
    return QString("Held by %1 (generation %2), and renewed each minute.")
        .arg(lease.holder == thisProcessIdentity() ? "this window" : "process " + lease.holderPid())
        .arg(lease.generation);
}

QString limitsText(const SandboxState &state)
{
    const Limits &limits = state.limits;
    const auto size = [](qint64 bytes) {
        return QLocale().formattedDataSize(bytes, bytes % (1 << 20) ? 1 : 0);
    };
    QString text = QString("A command: %1, %2 processes, %3 characters of output, %4 of log.\nA file: %5. "
                           "The workspace: %6.")
                       .arg(QString("%1 s").arg(limits.commandTimeoutMs / 1000.0),
                            QString::number(limits.processes), QLocale().toString(limits.outputCharacters),
                            size(limits.logBytes), size(limits.fileBytes), size(limits.workspaceBytes));
    const QString &driver = state.info.driver;
    if (driver == "container" || driver == "bwrap" || (driver == "ssh" && state.info.isolating))
        text += QString(" Memory: %1.")
                    .arg(limits.memoryBytes > 0 ? size(limits.memoryBytes) : "two thirds of the machine's");
    if (driver == "container")
        text += QString(" CPUs: %1.").arg(limits.cpus > 0 ? QString::number(limits.cpus) : "all");
    if (driver == "kubernetes")
        text += QString(" Memory: %1. CPUs: %2.")
                    .arg(size(limits.memoryBytes > 0 ? limits.memoryBytes : 4LL << 30))
                    .arg(limits.cpus > 0 ? limits.cpus : 2);
    return text;
}

} // namespace

SandboxDetails::SandboxDetails(SandboxControl &control)
    : m_control(control),
      m_driver(named(new QComboBox, "sandboxDriver", "Driver")),
      m_network(named(new QComboBox, "sandboxNetwork", "Network")),
      m_isolation(named(wrappedLabel(), "sandboxIsolation", "Isolation")),
      m_state(named(wrappedLabel(), "sandboxState", "State")),
      m_lease(named(wrappedLabel(), "sandboxLease", "Lease")),
      m_limits(named(wrappedLabel(), "sandboxLimits", "Limits")),
      m_folders(new GrantList("sandboxFolders", "Folders",
                              "Each appears at its own path. Only the workspace has snapshots.")),
      m_toolchains(new GrantList("sandboxToolchains", "Toolchains",
                                 "From your home folder: read-only, and without their credential files.")),
      m_remembered(new GrantList("projectGrants", "This project remembers",
                                 "Each new conversation in it starts with these.")),
      m_hosts(new GrantList("sandboxHosts", "Allowed hosts",
                            "When the network is set to Ask, commands reach these without asking.")),
      m_credentials(
          new GrantList("sandboxCredentials", "Credentials",
                        "Commands get each as a variable. Its value is blanked out of their output.")),
      m_newHost(named(new QLineEdit, "newHost", "Host to allow")),
      m_hostProblem(named(wrappedLabel({}, Role::Danger), "hostProblem", "Problem"))
{
    named(this, "sandboxDetails", "Sandbox");
    setFrameShape(QFrame::NoFrame);
    setWidgetResizable(true);
    setAlignment(Qt::AlignHCenter);
    auto *page = new QWidget;
    page->setMaximumWidth(readableDetailsWidth);
    auto *column = new QVBoxLayout(page);
    column->setContentsMargins(16, 14, 16, 16);
    column->setSpacing(12);
    column->addWidget(makeOverview());
    for (GrantList *list : {m_folders, m_toolchains, m_hosts, m_credentials, m_remembered})
        column->addWidget(list);
    column->addStretch();
    addFolderControls();
    addHostControls();
    QPushButton *remember = pushButton("rememberGrants", "Always for this project");
    remember->setToolTip("Remember this conversation's network, folders and hosts");
    connect(remember, &QPushButton::clicked, &control, &SandboxControl::remember);
    m_remembered->footer()->addWidget(remember);
    m_remembered->footer()->addStretch();
    setWidget(page);
    connect(&control, &SandboxControl::changed, this, &SandboxDetails::refresh);
    refresh();
}

QWidget *SandboxDetails::makeOverview()
{
    m_network->addItems({"Off", "Ask for each host", "On"});
    connect(m_driver, &QComboBox::textActivated, this, &SandboxDetails::chooseDriver);
    connect(m_network, &QComboBox::activated, this, [this](int index) {
        if (Network(index) != m_control.state()->settings.network)
            m_control.change({{"network", nameOf(Network(index))}});
    });
    auto *card = new QFrame;
    setRole(card, Role::Card);
    auto *form = new QFormLayout(card);
    form->setContentsMargins(14, 12, 14, 12);
    form->setHorizontalSpacing(16);
    form->addRow(plainLabel("This thread's sandbox", Role::Heading));
    form->addRow(m_isolation);
    const std::pair<const char *, QWidget *> rows[] = {{"Driver", m_driver},
                                                       {"Network", m_network},
                                                       {"State", m_state},
                                                       {"Lease", m_lease},
                                                       {"Limits", m_limits}};
    for (const auto &[title, field] : rows)
        form->addRow(plainLabel(title, Role::Muted), field);
    for (QComboBox *choice : {m_driver, m_network}) {
        choice->setMaximumWidth(fontMetrics().averageCharWidth() * 30);
        choice->setFocusPolicy(Qt::StrongFocus);
        choice->installEventFilter(this);
    }
    return card;
}

// Scrolling the page past a choice must not change the sandbox.
bool SandboxDetails::eventFilter(QObject *watched, QEvent *event)
{
    if (event->type() != QEvent::Wheel || (watched != m_driver && watched != m_network))
        return QScrollArea::eventFilter(watched, event);
    event->ignore();
    return true;
}

void SandboxDetails::addFolderControls()
{
    for (const bool writable : {false, true}) {
        QPushButton *add = writable ? pushButton("addWritableFolder", "Add writable…")
                                    : pushButton("addFolder", "Add read-only…");
        connect(add, &QPushButton::clicked, this, [this, writable] { chooseFolder(writable); });
        m_folders->footer()->addWidget(add);
    }
    m_folders->footer()->addStretch();
}

void SandboxDetails::addHostControls()
{
    QPushButton *allow = pushButton("allowHost", "Allow");
    m_newHost->setPlaceholderText("example.org, *.github.com or localhost:5432");
    m_hosts->footer()->addWidget(m_newHost, 1);
    m_hosts->footer()->addWidget(allow);
    m_hosts->layout()->addWidget(m_hostProblem);
    m_hostProblem->hide();
    connect(allow, &QPushButton::clicked, this, &SandboxDetails::allowHost);
    connect(m_newHost, &QLineEdit::returnPressed, this, &SandboxDetails::allowHost);
    connect(m_newHost, &QLineEdit::textEdited, m_hostProblem, &QWidget::hide);
}

void SandboxDetails::chooseDriver(const QString &driver)
{
    if (driver != m_control.state()->settings.driver)
        m_control.change({{"driver", driver}}, driver == "local" ? isolationText({}) : QString());
}

void SandboxDetails::chooseFolder(bool writable)
{
    auto *dialog = new QFileDialog(
        this, writable ? "Add a writable folder – Paddock" : "Add a read-only folder – Paddock",
        QDir::homePath());
    dialog->setObjectName("grantFolderDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::Directory);
    dialog->setOption(QFileDialog::ShowDirsOnly);
    connect(dialog, &QFileDialog::fileSelected, this, [this, writable](const QString &folder) {
        m_control.grantMounts({{QFileInfo(folder).canonicalFilePath(), writable}});
    });
    dialog->open();
}

void SandboxDetails::allowHost()
{
    const auto host = parseDestination(m_newHost->text());
    m_hostProblem->setVisible(!host);
    if (!host) {
        m_hostProblem->setText(host.error().message);
        return;
    }
    QStringList hosts = m_control.state()->settings.allowHosts + QStringList{host->text()};
    hosts.removeDuplicates();
    m_control.change({{"allowHosts", toJsonValue(hosts)}});
    m_newHost->clear();
}

void SandboxDetails::refresh()
{
    const auto &state = m_control.state();
    widget()->setEnabled(state.has_value());
    if (!state)
        return;
    showOverview(*state);
    showFolders(*state);
    showHosts(*state);
    showCredentials(*state);
    QList<GrantRow> remembered;
    for (const Grant &grant : state->remembered)
        remembered.append(
            {grant.text, grant.kind, true, [this, grant] { m_control.forget(grant); }, "Forget"});
    m_remembered->setRows(remembered,
                          "Nothing yet. Approvals, and the menus of mode and model, offer that too.");
}

void SandboxDetails::showOverview(const SandboxState &state)
{
    if (m_driver->count() != state.drivers.size() || m_driver->findText(state.settings.driver) < 0) {
        m_driver->clear();
        m_driver->addItems(state.drivers);
    }
    m_driver->setCurrentIndex(m_driver->findText(state.settings.driver));
    m_network->setCurrentIndex(int(state.info.network));
    m_network->setEnabled(state.info.isolating && state.info.runsCommands);
    m_isolation->setText(isolationText(state.info));
    setRole(m_isolation, state.info.runsCommands && !state.info.isolating ? Role::Danger : Role::Muted);
    m_state->setText(runText(state));
    m_lease->setText(leaseText(state.lease));
    m_limits->setText(limitsText(state));
}

void SandboxDetails::showFolders(const SandboxState &state)
{
    const auto revoking = [this, mounts = state.settings.mounts](const QStringList &folders) {
        QList<Mount> rest = mounts;
        rest.removeIf([&](const Mount &mount) { return folders.contains(mount.path); });
        return std::function<void()>([this, rest] { m_control.change({{"mounts", toJsonValue(rest)}}); });
    };
    QList<GrantRow> folders{{state.info.workspace, "workspace"}};
    for (const QString &folder : state.skillFolders)
        folders.append({folder, "skills, read-only"});
    for (const Mount &mount : state.settings.mounts)
        folders.append({mount.path, mount.writable ? "writable" : "read-only", true, revoking({mount.path})});
    m_folders->setRows(folders);

    QList<GrantRow> toolchains;
    for (const QString &name :
         state.info.toolchains && !state.info.remote ? m_control.toolchains().uniqueKeys() : QStringList())
        toolchains.append({m_control.toolchains().values(name).join(", "), name});
    m_toolchains->setRows(toolchains);
    m_toolchains->setVisible(!toolchains.isEmpty());
}

void SandboxDetails::showHosts(const SandboxState &state)
{
    QList<GrantRow> rows;
    for (const QString &host : state.settings.allowHosts) {
        QStringList rest = state.settings.allowHosts;
        rest.removeAll(host);
        rows.append(
            {host, {}, true, [this, rest] { m_control.change({{"allowHosts", toJsonValue(rest)}}); }});
    }
    m_hosts->setRows(rows, "None yet. Answering \"always\" to a request adds its host.");
}

void SandboxDetails::showCredentials(const SandboxState &state)
{
    QMap<QString, QString> variables;
    for (const QString &name : state.settings.credentials)
        variables[name] = "not configured";
    for (const Credential &credential : state.credentials)
        variables[credential.name] = '$' + credential.variable;
    QList<GrantRow> rows;
    for (const auto [name, variable] : variables.asKeyValueRange()) {
        QStringList toggled = state.settings.credentials;
        const bool granted = toggled.removeAll(name) > 0;
        if (!granted)
            toggled.append(name);
        rows.append({name, variable, granted,
                     [this, toggled] { m_control.change({{"credentials", toJsonValue(toggled)}}); }});
    }
    m_credentials->setRows(rows, "None yet. Name them under \"credentials\" in the configuration file.");
}

} // namespace paddock
