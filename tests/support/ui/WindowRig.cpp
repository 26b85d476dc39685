#include "tests/support/ui/WindowRig.h"

#include "base/System.h"
#include "tests/support/ui/Load.h"

#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QPainter>
#include <QSignalSpy>
#include <QWebEngineView>

namespace paddock::test {

namespace {

QObject *objectNamed(const QString &name, const QMetaObject &type)
{
    QObject *hidden = nullptr;
    for (QWidget *window : QApplication::topLevelWidgets()) {
        QObjectList candidates = window->findChildren<QObject *>(name);
        if (window->objectName() == name)
            candidates.append(window);
        for (QObject *candidate : std::as_const(candidates)) {
            if (!type.cast(candidate))
                continue;
            if (!candidate->isWidgetType() || static_cast<QWidget *>(candidate)->isVisible())
                return candidate;
            hidden = candidate;
        }
    }
    return hidden;
}

QModelIndex rowWithText(const QAbstractItemModel &model, const QString &text)
{
    for (int column = 0; model.hasIndex(0, column); ++column) {
        const auto found = model.match(model.index(0, column), Qt::DisplayRole, text, 1,
                                       Qt::MatchContains | Qt::MatchRecursive);
        if (!found.isEmpty())
            return found.first();
    }
    return {};
}

QImage grabWithPopups(QWidget &window)
{
    QImage image = window.grab().toImage();
    QPainter painter(&image);
    for (QWidget *other : QApplication::topLevelWidgets()) {
        if (other == &window || !other->isVisible())
            continue;
        const QRect place(window.mapFromGlobal(other->mapToGlobal(QPoint())), other->size());
        painter.fillRect(place.adjusted(-1, -1, 1, 1), Theme::color(Color::Faint));
        painter.drawPixmap(place, other->grab());
    }
    return image;
}

} // namespace

WindowRig::WindowRig(QJsonObject config)
{
    // The desktop's theme and notifications stay out of tests.
    qputenv("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    qputenv("PADDOCK_HOME", home.path().toUtf8());
    qputenv("HOME", home.path("user").toUtf8()); // and so do the developer's skills
    QDir().mkpath(home.path("user"));
    MainWindow::prepareApplication();
    QApplication::setQuitOnLastWindowClosed(false);
    if (!config.contains("model"))
        config.insert("model", mock.choice());
    else if (config.value("model").isNull())
        config.remove("model");
    // Choosing a model looks for local servers, and a test must find only its own.
    QJsonObject providers = config.value("providers").toObject();
    for (const char *preset : {"ollama", "lmstudio", "llamacpp"}) {
        if (!providers.contains(preset))
            providers.insert(preset, QJsonObject{{"baseUrl", mock.baseUrl() + "/absent"}});
    }
    config.insert("providers", providers);
    must(saveFile(paths().configFile(), jsonText(config)));
    start();
}

WindowRig::~WindowRig()
{
    quit();
}

Paths WindowRig::paths() const
{
    return Paths::fromEnvironment();
}

void WindowRig::start()
{
    m_core = must(CoreClient::start(paths()));
    m_window = std::make_unique<MainWindow>(*m_core);
    QObject::connect(&workbench(), &Workbench::eventAdded, m_window.get(), [this](const Event &event) {
        if (event.is<event::End>())
            m_ends.append(event.as<event::End>());
    });
    if (!m_window->isMaximized())
        m_window->setGeometry(0, 0, 1280, 720);
    m_window->show();
    m_window->activateWindow();
    waitForThread([this] { workbench().resumeInFolder(project.path()); });
}

void WindowRig::quit()
{
    m_window->close();
    m_window.reset();
    m_core.reset();
    m_ends.clear();
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void WindowRig::restart()
{
    quit();
    start();
}

void WindowRig::waitForThread(const std::function<void()> &open)
{
    const QSignalSpy opened(&workbench(), &Workbench::threadOpened);
    open();
    waitUntil([&] { return !opened.isEmpty(); });
}

void WindowRig::newConversation(const QJsonObject &options)
{
    waitForThread([&] { workbench().newConversation(options); });
}

void WindowRig::openThread(const QString &id)
{
    waitForThread([&] { workbench().openThread(id); });
}

void WindowRig::send(const QString &prompt)
{
    type("prompt", prompt);
    QTest::keyClick(find("prompt"), Qt::Key_Return);
}

event::End WindowRig::run(const QString &prompt, Where where)
{
    m_ends.clear();
    send(prompt);
    return waitForEnd(where);
}

event::End WindowRig::waitForEnd(Where where)
{
    waitUntil([this] { return !m_ends.isEmpty() && !workbench().isRunning(); }, where);
    return m_ends.takeFirst();
}

QObject *WindowRig::findObject(const QString &name, const QMetaObject &type, Where where) const
{
    if (!QTest::qWaitFor([&] { return objectNamed(name, type) != nullptr; }, patienceMs))
        abortTest(QString("There is no %1 named %2").arg(type.className(), name), where);
    return objectNamed(name, type);
}

bool WindowRig::isShown(const QString &name) const
{
    const auto *widget = static_cast<QWidget *>(objectNamed(name, QWidget::staticMetaObject));
    return widget && widget->isVisible();
}

QWidget *WindowRig::usable(const QString &name, Where where) const
{
    if (!QTest::qWaitFor([&] { return isShown(name) && find(name)->isEnabled(); }, patienceMs))
        abortTest(name + " never became visible and enabled", where);
    return find(name);
}

void WindowRig::click(const QString &name, Where where) const
{
    QWidget *widget = usable(name, where);
    // A check box takes clicks only on its box and its text.
    QTest::mouseClick(widget, Qt::LeftButton, {},
                      widget->inherits("QAbstractButton") ? QPoint(8, widget->height() / 2) : QPoint());
}

void WindowRig::type(const QString &name, const QString &text, Where where) const
{
    QWidget *widget = usable(name, where);
    widget->setFocus();
    QInputMethodEvent typed;
    typed.setCommitString(text);
    QApplication::sendEvent(widget, &typed);
}

void WindowRig::trigger(const QString &action, Where where) const
{
    waitUntil([&] { return find<QAction>(action, where)->isEnabled(); }, where);
    find<QAction>(action)->trigger();
}

QModelIndex WindowRig::findRow(const QString &view, const QString &text, Where where) const
{
    QModelIndex row;
    waitUntil(
        [&] {
            row = rowWithText(*find<QAbstractItemView>(view, where)->model(), text);
            return row.isValid();
        },
        where);
    return row;
}

void WindowRig::clickRow(const QString &view, const QString &text, Where where) const
{
    const QModelIndex row = findRow(view, text, where);
    auto *items = find<QAbstractItemView>(view);
    items->scrollTo(row);
    QTest::mouseClick(items->viewport(), Qt::LeftButton, {}, items->visualRect(row).center());
}

QVariant WindowRig::evaluate(const QString &script) const
{
    const auto *view = find<QWebEngineView>("conversationView");
    waitUntil([view] { return view->property("ready").toBool(); });
    const auto result = std::make_shared<std::optional<QVariant>>();
    view->page()->runJavaScript(script, [result](const QVariant &value) { *result = value; });
    spinUntil([result] { return result->has_value(); });
    return **result;
}

QString WindowRig::pageText() const
{
    return evaluate("document.body.innerText").toString();
}

void WindowRig::waitForPageText(const QString &text, Where where) const
{
    if (!QTest::qWaitFor([&] { return pageText().contains(text); }, patienceMs))
        abortTest(QString("The page never showed \"%1\". It shows:\n%2").arg(text, pageText().right(2000)),
                  where);
}

void WindowRig::clickInPage(const QString &selector, Where where) const
{
    const QString script = "(found => (found?.click(), !!found))(document.querySelector(" +
                           QString::fromUtf8(jsonText(selector)) + "))";
    bool clicked = false;
    waitUntil([&] { return clicked = clicked || evaluate(script).toBool(); }, where);
}

QImage WindowRig::grab(QWidget *widget) const
{
    constexpr int maxTries = 12;
    constexpr int pauseMs = 350; // web pages paint in another process, and say nothing when done
    QImage before;
    for (int attempt = 0; attempt < maxTries; ++attempt) {
        evaluate("0");
        QTest::qWait(pauseMs);
        QImage image = widget ? widget->grab().toImage() : grabWithPopups(*m_window);
        if (std::exchange(before, image) == image)
            break;
    }
    return before;
}

void WindowRig::screenshot(const QString &name, QWidget *widget) const
{
    const QString folder = qEnvironmentVariable("PADDOCK_SCREENSHOTS");
    if (folder.isEmpty())
        return;
    QDir().mkpath(folder);
    QApplication::setCursorFlashTime(0);
    for (const ThemeChoice choice : {ThemeChoice::Light, ThemeChoice::Dark}) {
        Theme::instance().setChoice(choice);
        grab(widget).save(QString("%1/%2-%3.png").arg(folder, name, nameOf(choice)));
    }
    Theme::instance().setChoice(ThemeChoice::Light);
}

void WindowRig::resize(int width, int height) const
{
    m_window->resize(width, height);
    m_window->resetLayout();
}

} // namespace paddock::test
