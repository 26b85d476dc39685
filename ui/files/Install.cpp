#include "ui/workbench/Panes.h"

#include "ui/files/FileCommands.h"
#include "ui/files/FileSource.h"
#include "ui/files/FileTab.h"
#include "ui/files/FilesPane.h"
#include "ui/files/PathIndex.h"
#include "ui/files/QuickOpen.h"
#include "ui/files/SearchTab.h"
#include "ui/workbench/Workbench.h"

namespace paddock {
namespace {

constexpr qsizetype completedPaths = 12;

// Makes a command that works on the file tab in front.
std::function<void()> onShownFile(Frame &frame, const std::function<void(FileTab *)> &run)
{
    return [&frame, run] {
        const QList<FileTab *> tabs = frame.widget()->findChildren<FileTab *>();
        if (const auto shown = std::ranges::find_if(tabs, &FileTab::isVisible); shown != tabs.end())
            run(*shown);
        else
            frame.showMessage(QObject::tr("Open a file first."));
    };
}

} // namespace

void installFiles(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    auto *source = new FileSource(workbench);
    auto *index = new PathIndex(*source);
    auto *pane = new FilesPane(*source);
    frame.addDock({"files", QObject::tr("Files"), "folder", DockPlace::LeftBottom, "Alt+2"}, pane);

    const auto quickOpen = [=] { (new QuickOpen(*source, *index))->show(); };
    const auto search = [source, &frame] {
        if (!frame.tab("searchFiles"))
            frame.addTab({"searchFiles", QObject::tr("Search"), "search"}, new SearchTab(*source));
        frame.showTab("searchFiles");
        frame.tab("searchFiles")->setFocus();
    };
    QObject::connect(pane, &FilesPane::quickOpenWanted, pane, quickOpen);
    QObject::connect(pane, &FilesPane::searchWanted, pane, search);
    frame.addCommand({"goToFile", QObject::tr("Go to file…"), Menu::Go, "Ctrl+P", "file-text"}, quickOpen);
    frame.addCommand({"searchInFiles", QObject::tr("Search in files…"), Menu::Go, "Ctrl+Shift+G", "search"},
                     search);
    frame.addCommand({"goToLine", QObject::tr("Go to line…"), Menu::Go, "Ctrl+G"},
                     onShownFile(frame, &FileTab::askForLine));
    frame.addCommand({"backToNow", QObject::tr("Back to now"), Menu::Go, "Alt+0", "clock"},
                     [&workbench] { workbench.select({}); });
    frame.addCommand(
        {"saveFileCopy", QObject::tr("Save a copy of this file…"), Menu::File, "Ctrl+S", "export"},
        onShownFile(frame, [source](FileTab *tab) { saveFileAs(*source, tab->path()); }));

    QObject::connect(&workbench.requests(), &Requests::openFile, source,
                     [source](const QString &path, int line) { openFileTab(*source, path, line); });
    frame.setPathCompleter([index](const QString &typed, const std::function<void(QStringList)> &found) {
        QCoro::connect(index->match(typed, completedPaths), index,
                       [found](const Result<QStringList> &paths) { found(paths.value_or(QStringList())); });
    });
}

} // namespace paddock
