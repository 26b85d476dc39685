#pragma once

#include "ui/workbench/Requests.h"

#include <QWidget>

class QMenu;

namespace paddock {

class ConversationFeed;
class InertView;
class StartPage;
class Workbench;

// The current thread as a conversation, and what its rows do when clicked.
class ConversationPane : public QWidget {
    Q_OBJECT

public:
    explicit ConversationPane(Workbench &workbench);

    void followTail();

signals:
    void pageStarted();
    void editRequested(qint64 promptEvent);

private:
    void addCommands();
    void receive(const QJsonObject &message);
    void actOnRow(const QString &type, const Selection &moment);
    void openLink(const QString &target);
    void showMenu(const Selection &moment);
    QMenu *makeMenu();

    Workbench &m_workbench;
    ConversationFeed *m_feed;
    InertView *m_view;
    StartPage *m_start;
};

} // namespace paddock
