#pragma once

#include "core/undo/TaskSize.h"
#include "ui/code/Excerpt.h"

#include <QThreadPool>
#include <QTimer>

namespace paddock {

class Workbench;

struct Comment {
    Excerpt about;
    QString text;

    bool operator==(const Comment &) const = default;
    PADDOCK_FIELDS(about, text)
};

// What the user has in hand for a thread, and has not sent.
struct DeskNotes {
    QString draft;
    QStringList queued; // for the next step; after a quit or a crash they are back in the draft
    QList<Comment> comments;
    QJsonObject reviewed; // by path, the root under which the file was marked
    QString commitMessage;
    qint64 seen = 0; // the last event that was on the screen
    TaskSize size;
    QJsonObject answers; // by interrupt, what was typed into its form
    QList<Image> images; // of the draft; in a file of their own, which typing does not rewrite

    PADDOCK_FIELDS(draft, queued, comments, reviewed, commitMessage, seen, size, answers)
};

// Keeps those notes across restarts, beside the conversation's logs, with which they are deleted. Threads
// without events do not last, so those of one folder share theirs.
class Desk : public QObject {
    Q_OBJECT

public:
    using Change = std::function<void(DeskNotes &)>;

    explicit Desk(Workbench &workbench);
    ~Desk() override;

    DeskNotes of(const Thread &thread) { return load(thread); }
    DeskNotes current();
    QString fileOf(const Thread &thread) const;
    void change(const Thread &thread, const Change &change);
    void changeCurrent(const Change &change);

signals:
    void reviewChanged(); // the current thread's comments or marks

private:
    DeskNotes &load(const Thread &thread);
    void takeFromFolder();
    void save();

    Workbench &m_workbench;
    QHash<QString, DeskNotes> m_notes; // by file
    QSet<QString> m_unsaved;
    QSet<QString> m_unsavedImages;
    QTimer m_saveSoon;
    QThreadPool m_writer;
};

} // namespace paddock
