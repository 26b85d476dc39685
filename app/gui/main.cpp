#include "app/gui/CarriedData.h"
#include "base/Signals.h"
#include "sandbox/drivers/Instances.h"
#include "ui/window/MainWindow.h"
#include "ui/workbench/Workbench.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QDir>
#include <QMessageBox>

using namespace paddock;

namespace {

void openFirstThread(Workbench &workbench, const QCommandLineParser &arguments)
{
    const QString here = QDir::current().canonicalPath();
    if (arguments.isSet("demo"))
        emit workbench.requests().openDemo();
    else if (arguments.isSet("thread"))
        workbench.openThread(arguments.value("thread"));
    else if (!arguments.positionalArguments().isEmpty())
        workbench.resumeInFolder(QDir(arguments.positionalArguments().first()).absolutePath());
    else if (here != "/" && here != QDir::home().canonicalPath())
        workbench.resumeInFolder(here);
}

} // namespace

int main(int argc, char **argv)
{
    MainWindow::prepareApplication();
    CarriedData carried;
    const QApplication application(argc, argv);
    carried.finishLoading();
    QCommandLineParser arguments;
    arguments.setApplicationDescription("Paddock's window.");
    arguments.addHelpOption();
    arguments.addVersionOption();
    arguments.addPositionalArgument("DIR", "The folder to work in.", "[DIR]");
    arguments.addOptions({{"thread", "Opens this thread.", "ID"}, {"demo", "Opens the demo."}});
    arguments.process(application);
    // Quitting in order stops the sandboxes and leaves approvals pending.
    onTermination([] { QApplication::exit(130); });

    const auto core = CoreClient::start(Paths::fromEnvironment());
    if (!core) {
        qCritical("%s", qPrintable(core.error().message));
        QMessageBox box(QMessageBox::Critical, "Paddock cannot start", core.error().message);
        box.setTextFormat(Qt::PlainText);
        box.exec();
        return 1;
    }
    MainWindow window(**core);
    openFirstThread(window.workbench(), arguments);
    window.show();
    // Containers that a crashed Paddock left behind. `paddock doctor` reports those that will not go.
    (*core)->inEngine([](Engine &engine) { return removeOrphanInstances(engine.paths().database()); },
                      &window, [](const Result<int> &) {});
    return QApplication::exec();
}
