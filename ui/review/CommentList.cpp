#include "ui/review/CommentList.h"

#include "core/text/Markdown.h"
#include "core/text/Text.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QToolButton>

namespace paddock {

QString promptOfComments(const QList<Comment> &comments)
{
    constexpr qsizetype longestQuote = 4000;
    QStringList parts{"Please address these review comments."};
    for (const Comment &comment : comments)
        parts.append(comment.about.place() + '\n' + fenced(headOf(comment.about.text, longestQuote)) + '\n' +
                     comment.text);
    return parts.join("\n\n");
}

CommentList::CommentList(Workbench &workbench) : m_workbench(workbench)
{
    named(this, "commentList", "Comments that go with the next prompt");
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // Queued, since a row's own button may have caused it.
    connect(&workbench.desk(), &Desk::reviewChanged, this, &CommentList::refresh, Qt::QueuedConnection);
    refresh();
}

void CommentList::refresh()
{
    constexpr qsizetype rowsShown = 4;
    const QList<Comment> comments = m_workbench.desk().current().comments;
    auto *rows = new QWidget;
    auto *column = new QVBoxLayout(rows);
    column->setContentsMargins({});
    column->setSpacing(0);
    for (const Comment &comment : comments) {
        const Excerpt &about = comment.about;
        QToolButton *place =
            textButton("showComment", "edit", revealHidden(about.place().section('/', -1)).replace('&', "&&"),
                       "Show these lines");
        connect(place, &QToolButton::clicked, this,
                [this, about] { emit m_workbench.requests().openFile(about.path, about.first); });
        auto *text = new ElidedLabel;
        text->setText(comment.text.simplified());
        QToolButton *remove = iconButton("removeComment", "close", "Remove this comment");
        connect(remove, &QToolButton::clicked, this, [this, comment] {
            m_workbench.desk().changeCurrent([&](DeskNotes &notes) { notes.comments.removeOne(comment); });
        });
        auto *row = new QHBoxLayout;
        row->setSpacing(4);
        row->addWidget(place);
        row->addWidget(text, 1);
        row->addWidget(remove);
        column->addLayout(row);
    }
    setWidget(rows);
    setVisible(!comments.isEmpty());
    if (!comments.isEmpty())
        setFixedHeight(rows->sizeHint().height() * std::min(comments.size(), rowsShown) / comments.size());
}

} // namespace paddock
