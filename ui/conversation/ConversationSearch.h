#pragma once

#include "ui/workbench/Requests.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QLineEdit;

namespace paddock {

class ConversationFeed;
class Workbench;

// Finds text in all of the current thread, of which the page holds only a part, and goes from row to row.
class ConversationSearch : public QWidget {
public:
    ConversationSearch(Workbench &workbench, ConversationFeed &feed);

protected:
    void keyPressEvent(QKeyEvent *event) override;

private:
    void search();
    void step(int offset);

    Workbench &m_workbench;
    ConversationFeed &m_feed;
    QLineEdit *m_input;
    QLabel *m_position;
    QTimer m_pause;
    QList<Selection> m_found;
    qsizetype m_current = 0;
};

} // namespace paddock
