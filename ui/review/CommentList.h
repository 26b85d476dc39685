#pragma once

#include "ui/workbench/Desk.h"

#include <QScrollArea>

namespace paddock {

QString promptOfComments(const QList<Comment> &comments);

// The comments that go with the next prompt.
class CommentList : public QScrollArea {
public:
    explicit CommentList(Workbench &workbench);

private:
    void refresh();

    Workbench &m_workbench;
};

} // namespace paddock
