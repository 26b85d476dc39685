// What the start of Paddock's window is compared with. It says when its page has loaded.
#include <QApplication>
#include <QWebEngineView>

int main(int argc, char **argv)
{
    qputenv("QTWEBENGINE_DISABLE_SANDBOX", "1");
    qputenv("QT_QUICK_BACKEND", "software");
    const QApplication application(argc, argv);
    QWebEngineView view;
    QObject::connect(&view, &QWebEngineView::loadFinished, [] { qInfo("the page is ready"); });
    view.setHtml("<p>Hello</p>");
    view.resize(1280, 720);
    view.show();
    return QApplication::exec();
}
