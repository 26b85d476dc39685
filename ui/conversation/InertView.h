#pragma once

#include <QJsonObject>
#include <QWebEngineView>

namespace paddock {

// All that the page's script can reach.
class PageLink : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

public slots:
    void post(const QJsonObject &message) { emit posted(message); }

signals:
    void posted(const QJsonObject &message);
    void updated(const QJsonObject &update);
    void themed(const QJsonObject &theme);
};

// Shows the conversation page in the window's theme, and never anything else. It reloads after a crash.
class InertView : public QWebEngineView {
    Q_OBJECT

public:
    InertView();
    ~InertView() override;

    PageLink &link() const { return *m_link; }

signals:
    void pageStarted();
    void pageLost();

private:
    void sendTheme();

    QWebEngineProfile *m_profile;
    PageLink *m_link;
    int m_failedStarts = 0;
};

} // namespace paddock
