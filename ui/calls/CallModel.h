#pragma once

#include "ui/calls/Times.h"
#include "ui/theme/Theme.h"
#include "ui/workbench/Requests.h"

#include <QAbstractItemModel>
#include <QSortFilterProxyModel>

namespace paddock {

// All that one row shows.
struct CallRow {
    enum class Kind { Prompt, Step, Call };

    Kind kind = Kind::Call;
    QString icon;
    Color color = Color::Muted;
    QString name;
    QString target;
    QString status;
    Times times;
    qint64 added = 0; // files
    qint64 changed = 0;
    qint64 deleted = 0;
    qint64 addedLines = 0; // by a file tool
    qint64 removedLines = 0;
    QString noSnapshot; // why it ran without one
    bool undone = false;
    bool running = false;
    bool troubled = false; // it failed, was denied, or exited with an error
};

// A thread's prompts, model steps and calls in order, with a script's calls beneath it. It keeps only
// their places, and reads the rest from the events and the timeline when a row is shown.
class CallModel : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Roles { RowRole = Qt::UserRole };

    CallModel(const QList<Event> &events, const Timeline &timeline, QObject *parent = nullptr);

    void reload();
    void addNewEvents();
    void updateCalls(const QStringList &keys);
    // Without a run, a call that has started is not running: it was cut off, or is a paused script.
    void setLive(bool live);

    Selection selectionAt(const QModelIndex &index) const;
    QModelIndex indexOf(const Selection &selection) const;
    const Call *callAt(const QModelIndex &index) const;
    bool isFailure(const QModelIndex &index) const;
    bool leadsToCalls(const QModelIndex &index) const; // it is a step of the model that asks for some
    // The nearest row after or before this one, in reading order, that `accept` likes. An invalid index
    // stands for both ends.
    QModelIndex findFrom(const QModelIndex &from, int direction,
                         const std::function<bool(const QModelIndex &)> &accept) const;
    const Times &totals() const { return m_totals; }
    const QStringList &tools() const { return m_tools; } // as they first appeared

    QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    QModelIndex parent(const QModelIndex &index) const override;
    int rowCount(const QModelIndex &parent = {}) const override;
    int columnCount(const QModelIndex & = {}) const override { return 1; }
    QVariant data(const QModelIndex &index, int role) const override;

private:
    struct Node {
        qsizetype event = -1; // its place in the events, or else
        qsizetype call = -1;  // in the timeline's calls
        int parent = 0;
        int row = 0;
        std::vector<int> children;
        Times counted; // what the totals hold of it
    };

    const Node &nodeAt(const QModelIndex &index) const { return m_nodes[index.internalId()]; }
    QModelIndex indexOfNode(int node) const;
    int addNode(Node node);
    void addCallsOf(const Event &event);
    void recount(int node);
    QModelIndex neighbour(const QModelIndex &index, int direction) const;
    CallRow rowAt(const QModelIndex &index) const;

    const QList<Event> &m_events;
    const Timeline &m_timeline;
    std::vector<Node> m_nodes; // the first is the root
    QHash<QString, int> m_nodeOfCall;
    QHash<qint64, int> m_nodeOfEvent;
    qsizetype m_eventsRead = 0;
    qsizetype m_callsRead = 0;
    Times m_totals;
    QStringList m_tools;
    bool m_resetting = false;
    bool m_live = true;
};

// Narrows the rows to one tool, or to some statuses. A script stays while one of its calls does.
class CallFilter : public QSortFilterProxyModel {
public:
    enum class Status { Any, Failed, Done, Active, Denied, Cancelled, ChangedFiles, WithSteps };

    explicit CallFilter(CallModel *calls);

    void setFilter(const QString &tool, Status status); // an empty tool is any

protected:
    bool filterAcceptsRow(int row, const QModelIndex &parent) const override;

private:
    CallModel *m_calls;
    QString m_tool;
    Status m_status = Status::Any;
};

} // namespace paddock

Q_DECLARE_METATYPE(paddock::CallRow)
