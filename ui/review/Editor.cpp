// Opens a file at its line in the user's own editor.
#include "ui/workbench/Panes.h"

#include "base/Carried.h"
#include "core/engine/Session.h"
#include "sandbox/drivers/HostPrograms.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QSettings>

namespace paddock {

namespace {

QSettings windowState(const Paths &paths)
{
    return {paths.config + "/window.ini", QSettings::IniFormat};
}

// Never the desktop's handler for the file's type, which might run the file.
QStringList usualEditor()
{
    static const QList<std::pair<QString, QString>> known{
        {"code cursor codium windsurf", "--goto {file}:{line}"},
        {"zed zeditor subl", "{file}:{line}"},
        {"idea pycharm clion goland webstorm rustrover kate", "--line {line} {file}"},
        {"qtcreator", "-client {file}:{line}"},
        {"gnome-text-editor gedit geany gvim emacs", "+{line} {file}"}};
    const QStringList named =
        QProcess::splitCommand(qEnvironmentVariable("VISUAL", qEnvironmentVariable("EDITOR")));
    QStringList installed;
    for (const auto &[programs, arguments] : known) {
        for (const QString &program : programs.split(' ')) {
            if (named.value(0).section('/', -1) == program)
                return named.first(1) + arguments.split(' ');
            if (installed.isEmpty() && !findHostProgram(program).isEmpty())
                installed = QStringList(program) + arguments.split(' ');
        }
    }
    if (named.isEmpty() || findHostProgram("x-terminal-emulator").isEmpty())
        return installed;
    return QStringList{"x-terminal-emulator", "-e"} + named + QStringList{"+{line}", "{file}"};
}

Result<> startEditor(Session &session, const QString &path, int line)
{
    const SandboxInfo sandbox = session.workspace.sandbox.info();
    const QDir shown(sandbox.shownWorkspace());
    const QString file =
        QFileInfo(QDir(sandbox.workspace).filePath(shown.relativeFilePath(shown.filePath(path))))
            .canonicalFilePath();
    if (sandbox.remote || !file.startsWith(sandbox.workspace + '/'))
        return fail(path + " is not a file of a workspace on this machine.");
    QStringList words = QProcess::splitCommand(windowState(session.state.paths()).value("editor").toString());
    if (words.isEmpty())
        words = usualEditor();
    else if (!words.join(' ').contains("{file}"))
        words.append("{file}");
    if (words.isEmpty())
        return fail("No editor was found. Name yours under Settings > Editor.");
    words.replaceInStrings("{line}", QString::number(std::max(line, 1))).replaceInStrings("{file}", file);
    QProcess editor;
    QProcessEnvironment environment = hostEnvironment();
    environment.insert("PATH", trustedSearchPath());
    editor.setProcessEnvironment(environment);
    editor.setWorkingDirectory(QDir::homePath());
    editor.setProgram(findHostProgram(words.first()));
    editor.setArguments(words.mid(1));
    editor.setStandardInputFile(QProcess::nullDevice());
    if (!editor.startDetached())
        return fail(words.first() + " cannot be started. Check it under Settings > Editor.");
    return {};
}

QWidget *editorPage(const Paths &paths)
{
    auto *command =
        named(new QLineEdit(windowState(paths).value("editor").toString()), "editorCommand", "Command");
    command->setPlaceholderText("code --goto {file}:{line}");
    QObject::connect(command, &QLineEdit::textChanged, command,
                     [paths](const QString &text) { windowState(paths).setValue("editor", text.trimmed()); });
    auto *page = new QWidget;
    auto *form = new QFormLayout(page);
    form->addRow("Command", command);
    form->addRow(
        wrappedLabel("For “Open in your editor”. Left empty, it is $VISUAL or $EDITOR, or else a well-known "
                     "editor that is installed.",
                     Role::Muted));
    return page;
}

} // namespace

void installEditor(Workbench &workbench)
{
    workbench.frame().addSettingsPage(
        {"editor", "Editor", "edit", 85, [&workbench] { return editorPage(workbench.paths()); }});
    QObject::connect(&workbench.requests(), &Requests::openInEditor, &workbench,
                     [&workbench](const QString &path, int line) {
                         workbench.inSession(
                             [=](Session &session) { return startEditor(session, path, line); });
                     });
}

} // namespace paddock
