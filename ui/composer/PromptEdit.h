#pragma once

#include "ui/workbench/Frame.h"

#include <QPlainTextEdit>

class QCompleter;
class QStringListModel;

namespace paddock {

// Quoted if it has a space, and followed by one.
QString pathInPrompt(const QString &path);

// Where prompts are typed. It grows with its text, and completes paths after an @.
class PromptEdit : public QPlainTextEdit {
    Q_OBJECT

public:
    PromptEdit();

    void setPathCompleter(PathCompleter completer) { m_findPaths = std::move(completer); }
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
    void keyPressEvent(QKeyEvent *event) override;
    void focusInEvent(QFocusEvent *event) override;
    void focusOutEvent(QFocusEvent *event) override;
    bool canInsertFromMimeData(const QMimeData *source) const override;
    void insertFromMimeData(const QMimeData *source) override;

private:
    std::optional<QString> mentionAtCursor() const;
    void offerPaths();
    void insertPath(const QString &path);

    PathCompleter m_findPaths;
    QStringListModel *m_paths;
    QCompleter *m_completer;
};

} // namespace paddock
