#include "ui/workbench/Panes.h"

#include "ui/files/FileCommands.h"
#include "ui/files/FileSource.h"
#include "ui/files/FileTab.h"
#include "ui/files/FilesPane.h"
#include "ui/files/PathIndex.h"
#include "ui/files/QuickOpen.h"
#include "ui/files/SearchTab.h"
#include "ui/theme/CallSummary.h"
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

// Answers name a file by the end of its path. Of several, the one that the agent dealt with last is meant.
// Empty when another thread has opened meanwhile.
Task<QString> fileMeant(QPointer<FileSource> source, PathIndex *index, QString path)
{
    constexpr qsizetype candidates = 50;
    if (!source->hasWorkspace())
        co_return path;
    const auto file = co_await source->read(path, 0, 1, source->pastRoot());
    if (!source || file || file.error().kind != Error::Kind::NotFound)
        co_return source && (file || file.error().kind != Error::Kind::Cancelled) ? path : QString();
    const QString ending = '/' + source->normalized(path);
    QStringList found = (co_await index->match(ending, candidates)).value_or(QStringList());
    found.removeIf([&](const QString &other) { return !other.endsWith(ending); });
    const QList<Call> calls = source ? source->workbench().timeline().calls() : QList<Call>();
    for (auto call = calls.rbegin(); call != calls.rend() && found.size() > 1; ++call) {
        if (const QString named = source->normalized(summarizeCall(*call).path); found.contains(named))
            co_return named;
    }
    co_return found.value(0, path);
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

    QObject::connect(&workbench.requests(), &Requests::openFile, source, [=](const QString &path, int line) {
        QCoro::connect(fileMeant(source, index, path), source, [=](const QString &file) {
            if (!file.isEmpty())
                openFileTab(*source, file, line);
        });
    });
    frame.setPathCompleter([index](const QString &typed, const std::function<void(QStringList)> &found) {
        QCoro::connect(index->match(typed, completedPaths), index,
                       [found](const Result<QStringList> &paths) { found(paths.value_or(QStringList())); });
    });
}

} // namespace paddock
