#pragma once

#include "core/journal/Events.h"

#include <QImage>
#include <QObject>

namespace paddock {

// A moment of the current thread.
struct Selection {
    enum class Kind { None, Call, Step, Snapshot };

    Kind kind = Kind::None;
    QString id;       // the call's key or the snapshot's id
    qint64 event = 0; // of a step: its assistant event, or a prompt or compaction

    static Selection call(const QString &key) { return {Kind::Call, key}; }
    static Selection step(qint64 event) { return {Kind::Step, {}, event}; }
    static Selection snapshot(const QString &id) { return {Kind::Snapshot, id}; }
    bool operator==(const Selection &) const = default;
};

// What one pane asks of another: any pane emits these, and the pane that can do it connects.
// Paths are relative to the workspace, or absolute as the sandbox sees them.
class Requests : public QObject {
    Q_OBJECT

signals:
    void openFile(const QString &path, int line); // from 1; 0 for none
    void openInEditor(const QString &path, int line);
    void showCallChanges(const QString &key);
    void showRunChanges(); // since the last prompt
    // Snapshot ids. An empty `from` is the first snapshot, an empty `to` the latest.
    void showChanges(const QString &from, const QString &to);
    void preview(const QString &pathOrUrl);
    void showOutput(const QString &key);

    // What that call changed, or the run of that step; with nothing selected, the last run.
    void undo(const paddock::Selection &moment);
    void restore(const paddock::Selection &moment);
    void rewind(const paddock::Selection &moment);
    void fork(const paddock::Selection &moment);
    // Goes back to just before the prompt, and sends this one in its place.
    void replacePrompt(qint64 promptEvent, const paddock::event::Prompt &prompt);
    // Runs the call that waits for approval on a throw-away copy, with the input as edited so far.
    void tryFirst(const paddock::event::Interrupt &interrupt, const QJsonObject &input);

    // Asks how, and runs the prompt in several forks from that moment. `promptTaken` follows once they exist.
    void attempt(const paddock::Selection &moment, const paddock::event::Prompt &prompt);
    void promptTaken(const paddock::event::Prompt &prompt);
    void showAttempts(const QString &thread); // one of them, or their source
    void bisect(const QString &command);
    void compare(const QString &leftThread, const QString &rightThread);

    void showInterrupt(const QString &id);
    void compose(const QString &text);                     // inserts it into the composer
    void quote(const QString &title, const QString &text); // the same, as a block of code
    void attach(const QImage &image);
    void commit();
    void apply(bool asBranch); // a copy's work to the folder that it came from
    void chooseModel();
    void openSettings(const QString &page); // empty for the first
    void openDemo();
};

} // namespace paddock
