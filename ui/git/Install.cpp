#include "ui/workbench/Panes.h"

#include "ui/git/GitPane.h"
#include "ui/git/GitWatch.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QToolButton>

namespace paddock {

namespace {

QWidget *branchItem(Workbench &workbench, QAction *show)
{
    constexpr int widest = 230;
    QToolButton *button = textButton("branchStatus", "fork", {}, "The branch and its state");
    button->setFocusPolicy(Qt::NoFocus);
    button->hide();
    QObject::connect(button, &QToolButton::clicked, show, &QAction::trigger);
    const GitWatch &watch = GitWatch::of(workbench);
    QObject::connect(&watch, &GitWatch::changed, button, [button, &watch] {
        const QString text = watch.status() ? branchInBrief(*watch.status()) : QString();
        button->setText(button->fontMetrics().elidedText(text, Qt::ElideMiddle, widest).replace('&', "&&"));
        button->setVisible(!text.isEmpty());
    });
    return button;
}

} // namespace

void installGit(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    Requests *const requests = &workbench.requests();
    auto *pane = new GitPane(workbench);
    frame.addTab({"git", "Git", "fork", {}, false}, pane);
    QAction *show =
        frame.addCommand({"showGit", "Branch, push and pull request", Menu::Git, "Ctrl+Shift+B", "fork"},
                         [&frame] { frame.showTab("git"); });
    frame.addCommand({"commitChanges", "Commit…", Menu::Git, "Ctrl+Alt+Shift+C", "check"},
                     [requests] { emit requests->commit(); });
    frame.addCommand(
        {"applyAsBranch", "Bring this copy home as a branch…", Menu::Git, "Ctrl+Alt+Shift+B", "merge"},
        [requests] { emit requests->apply(true); });
    QObject::connect(requests, &Requests::commit, pane, [pane, &frame] {
        frame.showTab("git");
        pane->beginCommit();
    });
    frame.addStatusItem(branchItem(workbench, show), 5);
}

} // namespace paddock
