#pragma once

#include "ui/conversation/RowRenderer.h"
#include "ui/conversation/Rows.h"
#include "ui/workbench/Requests.h"

#include <QSet>
#include <QTimer>

namespace paddock {

class Workbench;

// Keeps the conversation page up to date. All state is here, so a page that starts anew loses nothing.
// Changes are gathered, rendered on a worker one batch at a time, and sent as one update.
class ConversationFeed : public QObject {
    Q_OBJECT

public:
    ConversationFeed(Workbench &workbench, QObject *parent);

    void pageStarted();
    void pageLost();
    void setViewport(int firstRow, bool following);
    void request(const QJsonArray &rows);
    bool toggleCall(const QString &key); // true if it is now open
    void openCall(const QString &key);
    void followTail();

    int generation() const { return m_generation; }
    const ConversationRows &rows() const { return m_rows; }
    bool canContinue() const;

signals:
    void updated(const QJsonObject &update);
    void stateChanged();

private:
    struct Stream {
        QString text;
        QString reasoning;
    };
    struct Batch;

    void connectStreams();
    void reload();
    void restartPage();
    void invalidateCall(QString key);
    void revealSelection();
    void schedule();
    void flush();
    void send(Batch batch);
    static Batch render(Batch batch, const QString &database);
    CallTree treeOf(const Call &call) const;
    int rowOfCall(QString key) const;
    int selectedRow() const;
    QJsonObject footer() const;

    Workbench &m_workbench;
    ConversationRows m_rows;
    QSet<QString> m_openCalls;
    QHash<QString, Stream> m_streams; // by thread: the response so far
    QByteArray m_output;              // the end of what the running command has printed
    int m_firstVisible = 0;
    bool m_following = true;
    bool m_promptJustSent = false; // the thread's status has yet to catch up

    // What the page has, and lacks.
    bool m_pageReady = false;
    int m_generation = 0;
    qsizetype m_rowsSent = 0;
    QStringList m_blocksSent;
    QString m_reasoningSent;
    QSet<int> m_wanted;
    QSet<int> m_stale;
    QJsonObject m_orders; // such as a row to scroll to

    QTimer m_timer;
    bool m_rendering = false;
    bool m_dirty = false;
};

} // namespace paddock
