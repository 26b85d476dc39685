#include "ui/terminal/TerminalPane.h"

#include "ui/terminal/ShellPage.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QPushButton>

namespace paddock {

TerminalPane::TerminalPane(Workbench &workbench)
    : m_workbench(workbench),
      m_empty(new EmptyState("terminal", {}, {})),
      m_open(m_empty->addButton("openShell", "Open shell", [this] { openShell(); }))
{
    named(this, "terminalPane", "Terminal");
    addWidget(m_empty);
    connect(&workbench, &Workbench::threadOpened, this, &TerminalPane::followThread);
    followThread();
}

void TerminalPane::followThread()
{
    const Thread &thread = m_workbench.currentThread();
    for (const QString &id : m_pages.keys()) {
        if (id != thread.id && !m_pages[id]->isRunning())
            m_pages.take(id)->deleteLater();
    }
    const bool hasWorkspace = !thread.settings.workspace.isEmpty();
    m_open->setVisible(hasWorkspace);
    m_empty->setText("No shell is open",
                     hasWorkspace ? "Work in the same sandbox as the agent, with its files and servers."
                                  : "Open a folder to get a shell in its sandbox.");
    QWidget *page = m_pages.value(thread.id);
    setCurrentWidget(page ? page : m_empty);
    setFocusProxy(page ? page : m_open);
}

void TerminalPane::openShell()
{
    const Thread &thread = m_workbench.currentThread();
    if (thread.settings.workspace.isEmpty())
        return;
    if (!m_pages.contains(thread.id))
        addWidget(m_pages[thread.id] = new ShellPage(m_workbench, thread.id));
    followThread();
    m_pages[thread.id]->start();
    setFocus();
}

} // namespace paddock
