#pragma once

#include "ui/workbench/Frame.h"

#include <QPlainTextEdit>

class QCompleter;
class QStringListModel;

namespace paddock {

// Quoted if it has a space, and followed by one.
QString pathInPrompt(const QString &path);

// Where prompts are typed. It grows with its text, and completes paths after an @ and commands after a first
// /.
class PromptEdit : public QPlainTextEdit {
    Q_OBJECT

public:
    PromptEdit();

    void setPathCompleter(PathCompleter completer) { m_findPaths = std::move(completer); }
    // Each that it finds is a /name, and may go on after a space.
    void setCommandCompleter(PathCompleter completer) { m_findCommands = std::move(completer); }
    void replaceText(const QString &text);
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return sizeHint(); }

signals:
    void submitted();
    void escaped();
    void recallRequested();
    void imageGiven(const QImage &image);
    void fileGiven(const QString &path);
    void focusChanged(bool focused);

protected:
    bool focusNextPrevChild(bool next) override;
    void keyPressEvent(QKeyEvent *event) override;
    void focusInEvent(QFocusEvent *event) override;
    void focusOutEvent(QFocusEvent *event) override;
    bool canInsertFromMimeData(const QMimeData *source) const override;
    void insertFromMimeData(const QMimeData *source) override;

private:
    std::optional<QString> mentionAtCursor() const;
    std::optional<QString> commandAtCursor() const;
    void offer(const QStringList &items);
    void offerCompletions();
    void complete(const QString &item);

    PathCompleter m_findPaths;
    PathCompleter m_findCommands;
    QStringListModel *m_paths;
    QCompleter *m_completer;
};

} // namespace paddock
