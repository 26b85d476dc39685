#pragma once

#include "tests/support/core/MockModel.h"
#include "tests/support/sandbox/Check.h"
#include "ui/window/MainWindow.h"
#include "ui/workbench/Workbench.h"

class QAbstractItemView;

namespace paddock::test {

// The real window at 1280x720, on fresh settings, with a new conversation in `project` and `mock` as its
// model.
//     WindowRig rig({{"mode", "auto"}});
//     rig.mock.call("Bash", R"({"command": "touch a"})");
//     rig.mock.say("Done.");
//     rig.run("Make a file");
// What looks for something waits until it is there, and ends the test program if it never comes.
class WindowRig {
public:
    using Where = std::source_location;

    // The user's config.json. It gets the mock as its `model`, unless it has that key; a null leaves it out.
    explicit WindowRig(QJsonObject config = {});
    ~WindowRig();

    Folder home;
    Folder project;
    MockModel mock;

    MainWindow &window() const { return *m_window; }
    Workbench &workbench() const { return m_window->workbench(); }
    Paths paths() const;

    // Quits, starts again on the same data, and opens the project as `paddock DIR` does.
    void restart();
    void newConversation(const QJsonObject &options = {});
    void openThread(const QString &id);

    // Types the prompt and presses Enter; `run` also waits for the run to end or pause.
    void send(const QString &prompt);
    event::End run(const QString &prompt, Where where = Where::current());
    // Waits for the first end of a run that these two have not yet returned.
    event::End waitForEnd(Where where = Where::current());

    // By object name, in any window. A visible widget is preferred to a hidden one of the same name.
    template <typename T = QWidget>
    T *find(const QString &name, Where where = Where::current()) const
    {
        return static_cast<T *>(findObject(name, T::staticMetaObject, where));
    }
    bool isShown(const QString &name) const; // does not wait
    // These wait until it is visible and enabled.
    void click(const QString &name, Where where = Where::current()) const;
    void type(const QString &name, const QString &text, Where where = Where::current()) const;
    void trigger(const QString &action, Where where = Where::current()) const;
    // The first row, at any depth, with a cell whose text contains this.
    QModelIndex findRow(const QString &view, const QString &text, Where where = Where::current()) const;
    void clickRow(const QString &view, const QString &text, Where where = Where::current()) const;

    // In the conversation page.
    QVariant evaluate(const QString &script) const;
    QString pageText() const;
    void waitForPageText(const QString &text, Where where = Where::current()) const;
    void clickInPage(const QString &selector, Where where = Where::current()) const;

    // The window with its open dialogs and menus, once it has stopped changing; or one widget.
    QImage grab(QWidget *widget = nullptr) const;
    // Saves NAME-light.png and NAME-dark.png in $PADDOCK_SCREENSHOTS. Without that, it does nothing.
    void screenshot(const QString &name, QWidget *widget = nullptr) const;
    void resize(int width, int height) const;

private:
    void start();
    void quit();
    void waitForThread(const std::function<void()> &open);
    QObject *findObject(const QString &name, const QMetaObject &type, Where where) const;
    QWidget *usable(const QString &name, Where where) const;

    std::unique_ptr<CoreClient> m_core;
    std::unique_ptr<MainWindow> m_window;
    QList<event::End> m_ends;
};

} // namespace paddock::test
