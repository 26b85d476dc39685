#pragma once

#include "ui/code/Latest.h"
#include "ui/diff/DiffRows.h"

#include <QWidget>

namespace paddock {

class DiffColumn;
class LineView;

// The changes to one file or many: unified or side by side, highlighted, with the changed words marked.
// All its work is done on a worker; shown() tells when the rows are on the screen.
class DiffView : public QWidget {
    Q_OBJECT

public:
    explicit DiffView(QWidget *parent = nullptr);

    void setTexts(const QString &path, const QString &before, const QString &after);
    void setUnifiedDiff(const QString &diff);
    void setFiles(const QList<FileDiff> &files, bool keepPosition = false);
    const QList<FileDiff> &files() const { return m_files; } // those on the screen
    QString text() const;                                    // the rows on the screen

    void setSideBySide(bool sideBySide);
    bool isSideBySide() const { return m_style.sideBySide; }
    // Shows invisible and direction-changing characters as ⟨U+202E⟩.
    void setRevealsHiddenCharacters(bool reveals);
    void setWrapped(bool wrapped); // in the unified form
    void setPlaceholderText(const QString &text);
    // Puts a button on each file and on each hunk. An empty label means no button.
    void setActions(const QString &fileLabel, const QString &hunkLabel);
    QList<LineView *> columns() const;
    bool reaches(int file) const; // false when the diff was cut short before it
    void goToFile(int file);

signals:
    void shown();
    void fileActionTriggered(int file);
    void hunkActionTriggered(int file, int hunk);

private:
    using Source = std::function<QList<FileDiff>()>;

    void linkScrolling();
    void load(const Source &source, bool keepPosition);
    void present(const QList<FileDiff> &files, const DiffRows &rows, bool keepPosition);

    DiffColumn *m_left;
    DiffColumn *m_right;
    Source m_source;
    QList<FileDiff> m_files;
    DiffStyle m_style;
    bool m_wrapped = false;
    bool m_following = false;
    Latest m_work;
};

} // namespace paddock
