#pragma once

#include "ui/code/Latest.h"

#include <QFrame>

class QLabel;
class QLineEdit;
class QListView;
class QStringListModel;

namespace paddock {

class FileSource;
class PathIndex;

// A pop-up that opens a file by a few letters of its path; "name:12" also goes to the line.
class QuickOpen : public QFrame {
    Q_OBJECT

public:
    QuickOpen(FileSource &source, PathIndex &index);

protected:
    void keyPressEvent(QKeyEvent *event) override;

private:
    void match();
    void openCurrent();

    FileSource &m_source;
    PathIndex &m_index;
    QLineEdit *m_input;
    QListView *m_list;
    QLabel *m_note;
    QStringListModel *m_paths;
    Latest m_work;
    int m_line = 0;
    bool m_matching = false;
    bool m_opensWhenMatched = false; // Enter came before the matches
};

} // namespace paddock
