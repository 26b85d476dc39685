#include "ui/conversation/StartPage.h"

#include "core/demo/Demo.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/AgentWatch.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QBoxLayout>
#include <QDir>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

namespace paddock {

namespace {

QString whatToExpect(const Settings &settings, bool hasAgents)
{
    if (settings.model.name.isEmpty() && hasAgents)
        return "Use the agent that you have installed, with its own sign-in. Its commands run in a sandbox, "
               "and each can be undone. Or choose a model for Paddock's own agent.";
    if (settings.model.name.isEmpty())
        return "First choose a model: a server running on this machine, or a provider with your key. "
               "The demo needs neither.";
    if (settings.workspace == "/" || settings.workspace == QDir::home().canonicalPath())
        return "The agent would get all of your home folder, with its keys and settings. Open a project's "
               "folder, unless you mean that.";
    const QString place = settings.origin.isEmpty() ? "this folder" : "a private copy of this folder";
    if (settings.driver == "local")
        return "The agent works in " + place +
               ", with no isolation from the rest of this machine. "
               "Each call appears here, and changes to the folder can be undone.";
    return "The agent works in a sandbox that holds " + place +
           ". Each call appears here, and changes to the folder can be undone.";
}

QStringList recentFolders(const Workbench &workbench)
{
    constexpr int maxFolders = 4;
    QStringList folders;
    for (const Thread &thread : workbench.threads()) {
        const QString folder = userFolder(thread);
        if (!folder.isEmpty() && folder != workbench.folder() && !isDemo(thread.settings) &&
            !folders.contains(folder) && folders.size() < maxFolders)
            folders.append(folder);
    }
    return folders;
}

} // namespace

StartPage::StartPage(Workbench &workbench)
    : m_workbench(workbench),
      m_icon(new IconLabel("paddock", Color::Accent, 44)),
      m_title(wrappedLabel({}, Role::Title)),
      m_text(wrappedLabel({}, Role::Muted)),
      m_useAgents(AgentWatch::of(workbench).buttons("startUse-")),
      m_chooseModel(pushButton("startChooseModel", "Choose a model…",
                               m_useAgents.isEmpty() ? Role::Primary : Role::Normal)),
      m_openFolder(pushButton("startOpenFolder", "Open a folder…")),
      m_recentRow(new QHBoxLayout)
{
    setObjectName("startPage");
    m_title->setObjectName("startTitle");
    QPushButton *demo = pushButton("startDemo", "Try the demo");
    connect(m_chooseModel, &QPushButton::clicked, &workbench.requests(), &Requests::chooseModel);
    connect(demo, &QPushButton::clicked, &workbench.requests(), &Requests::openDemo);
    connect(m_openFolder, &QPushButton::clicked,
            workbench.frame().widget()->findChild<QAction *>("openFolder"), &QAction::trigger);

    auto *agents = new QHBoxLayout;
    auto *buttons = new QHBoxLayout;
    for (QHBoxLayout *row : {agents, buttons})
        row->setAlignment(Qt::AlignCenter);
    for (QPushButton *button : m_useAgents + QList{m_chooseModel, m_openFolder, demo}) {
        button->setFocusPolicy(Qt::TabFocus); // a click leaves the keyboard in the composer
        (m_useAgents.contains(button) ? agents : buttons)->addWidget(button);
    }
    auto *column = new QVBoxLayout(this);
    column->setSizeConstraint(QLayout::SetNoConstraint);
    column->setSpacing(10);
    column->addStretch();
    column->addWidget(m_icon, 0, Qt::AlignHCenter);
    for (QLabel *label : {m_title, m_text}) {
        label->setAlignment(Qt::AlignCenter);
        column->addWidget(label);
    }
    column->addSpacing(6);
    column->addLayout(agents);
    column->addLayout(buttons);
    column->addLayout(m_recentRow);
    m_recentRow->setAlignment(Qt::AlignCenter);
    column->addStretch();
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    connect(&workbench, &Workbench::threadOpened, this, &StartPage::refresh);
    connect(&workbench, &Workbench::threadChanged, this, &StartPage::refresh);
    connect(&workbench, &Workbench::listsChanged, this, &StartPage::showRecentFolders);
    refresh();
}

void StartPage::refresh()
{
    const Settings &settings = m_workbench.currentThread().settings;
    const bool hasThread = m_workbench.hasThread();
    m_title->setText(hasThread
                         ? QString("What shall we do in ") + (settings.origin.isEmpty() ? "" : "a copy of ") +
                               QFileInfo(m_workbench.folder()).fileName() + "?"
                         : "Welcome to Paddock");
    m_text->setText(hasThread ? whatToExpect(settings, !m_useAgents.isEmpty())
                              : "Run an agent in a sandbox, see each thing it does, and undo any of it. Open "
                                "a project's folder, or try the demo, which needs no key and no network.");
    for (QPushButton *button : m_useAgents + QList{m_chooseModel})
        button->setVisible(hasThread && settings.model.name.isEmpty());
    setRole(m_openFolder, hasThread ? Role::Normal : Role::Primary);
}

void StartPage::showRecentFolders()
{
    if (const QStringList folders = recentFolders(m_workbench); std::exchange(m_recent, folders) == folders)
        return;
    qDeleteAll(findChildren<QToolButton *>());
    for (const QString &folder : std::as_const(m_recent)) {
        QString name = fontMetrics().elidedText(QFileInfo(folder).fileName(), Qt::ElideRight, 110);
        QToolButton *button = textButton("recentFolder", "folder", name.replace('&', "&&"), "Open " + folder);
        button->setToolTip(plainToolTip(button->toolTip()));
        connect(button, &QToolButton::clicked, this, [this, folder] { m_workbench.openFolder(folder); });
        m_recentRow->addWidget(button);
    }
}

void StartPage::resizeEvent(QResizeEvent *)
{
    const int side = std::max(16, (width() - 36 * fontMetrics().height()) / 2);
    layout()->setContentsMargins(side, 0, side, 0);
    m_icon->setVisible(height() > 220);
}

} // namespace paddock
