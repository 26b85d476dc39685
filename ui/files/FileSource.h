#pragma once

#include "base/Async.h"
#include "base/Result.h"
#include "sandbox/client/Files.h"

#include <QSet>
#include <QTimer>

namespace paddock {

class Sandbox;
class Workbench;

// The files that the window shows: the sandbox's, or a snapshot's while a past moment is selected.
class FileSource : public QObject {
    Q_OBJECT

public:
    explicit FileSource(Workbench &workbench);

    Workbench &workbench() const { return m_workbench; }
    bool hasWorkspace() const;
    const QString &pastRoot() const { return m_pastRoot; } // empty for the present
    // The form in which paths are kept: clean, and relative when they lie in the workspace.
    QString normalized(const QString &path) const;

    // Entries are named by their last part. What a snapshot left out has FileType::Other.
    Task<Result<Listing>> list(QString folder);
    Task<Result<FileBytes>> read(QString path, qint64 offset, qint64 length, QString root);

    // Replaces the folders whose changes this owner wants to hear of.
    void watch(QObject *owner, const QStringList &folders);

signals:
    void reopened();      // another thread
    void momentChanged(); // everything may differ
    void foldersChanged(const QStringList &folders);

private:
    void reopen();
    void followSelection();
    QStringList watchedFolders() const;
    void sendWatches();
    void noteChanges(const QStringList &folders);

    Workbench &m_workbench;
    QString m_thread;
    QString m_pastRoot;
    QHash<QObject *, QStringList> m_watched;
    std::weak_ptr<Sandbox> m_watching; // locked only on core's thread
    QSet<QString> m_changed;
    QTimer m_watchTimer;
    QTimer m_changeTimer;
};

// "" for a path at the top.
QString folderOf(const QString &path);

} // namespace paddock
