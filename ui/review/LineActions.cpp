#include "ui/review/LineActions.h"

#include "ui/code/LineView.h"
#include "ui/composer/PromptEdit.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Desk.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QShortcut>

namespace paddock {

namespace {

// A file and its diff quote a line differently, and lines move when the agent goes on.
bool isAbout(const Comment &comment, const Excerpt &line)
{
    const Excerpt &about = comment.about;
    return about.path == line.path && about.isOld == line.isOld && about.first <= line.first &&
           line.last <= about.last && about.text.contains(line.text.mid(1));
}

// Floats beneath the lines that it is about. What was typed is kept unless the user discards it.
class CommentBox : public QFrame {
public:
    CommentBox(Workbench &workbench, LineView *view, const Comment &comment)
        : QFrame(view),
          m_desk(workbench.desk()),
          m_thread(workbench.currentThread()),
          m_comment(comment),
          m_view(view)
    {
        setObjectName("commentBox");
        m_edit->setPlaceholderText("A comment for the agent. Enter adds it.");
        m_edit->replaceText(comment.text);
        auto *place = new ElidedLabel(Role::Muted, Qt::ElideLeft);
        place->setText(revealHidden(comment.about.place()));
        QPushButton *cancel = pushButton("cancelComment", "Cancel");
        QPushButton *add =
            pushButton("addComment", comment.text.isEmpty() ? "Add comment" : "Save", Role::Primary);
        auto *row = new QHBoxLayout;
        row->addWidget(place, 1);
        row->addWidget(cancel);
        row->addWidget(add);
        auto *column = new QVBoxLayout(this);
        column->setContentsMargins(8, 4, 6, 6);
        column->setSpacing(2);
        column->addWidget(m_edit);
        column->addLayout(row);

        connect(add, &QPushButton::clicked, this, &CommentBox::keep);
        connect(m_edit, &PromptEdit::submitted, this, &CommentBox::keep);
        connect(&workbench, &Workbench::threadOpened, this, &CommentBox::keep);
        connect(cancel, &QPushButton::clicked, this, &CommentBox::dismiss);
        connect(m_edit, &PromptEdit::escaped, this, &CommentBox::dismiss);
        connect(m_edit, &PromptEdit::textChanged, this, &CommentBox::fit, Qt::QueuedConnection);
        QTextCursor end = view->textCursor();
        end.setPosition(end.selectionEnd());
        m_below = view->cursorRect(end).bottom() + 2;
        fit();
        show();
        m_edit->setFocus();
    }

    // A comment whose text is cleared is removed.
    void keep()
    {
        const Comment written{m_comment.about, m_edit->toPlainText().trimmed()};
        if (!isHidden())
            m_desk.change(m_thread, [&](DeskNotes &notes) {
                const qsizetype place = notes.comments.indexOf(m_comment);
                notes.comments.removeOne(m_comment);
                if (!written.text.isEmpty())
                    notes.comments.insert(place < 0 ? notes.comments.size() : place, written);
            });
        dismiss();
    }

private:
    void fit()
    {
        const QRect room = m_view->viewport()->geometry();
        layout()->activate();
        const int height = sizeHint().height();
        setGeometry(room.left(), std::clamp(m_below, 0, std::max(0, room.bottom() - height)),
                    std::min(room.width() - 8, 560), height);
    }

    void dismiss()
    {
        if (isAncestorOf(window()->focusWidget()))
            m_view->setFocus();
        setObjectName({});
        hide();
        deleteLater();
    }

    Desk &m_desk;
    Thread m_thread;
    Comment m_comment;
    LineView *m_view;
    PromptEdit *m_edit = named(new PromptEdit, "commentText", "Comment");
    int m_below = 0;
};

void startComment(Workbench &workbench, LineView *view)
{
    if (auto *open = view->findChild<QFrame *>("commentBox"))
        static_cast<CommentBox *>(open)->keep();
    const Excerpt lines = view->selectedLines();
    if (lines.path.isEmpty() || workbench.currentThread().settings.workspace.isEmpty())
        return;
    const QList<Comment> comments = workbench.desk().current().comments;
    const auto existing =
        std::ranges::find_if(comments, [&](const Comment &one) { return isAbout(one, lines); });
    new CommentBox(workbench, view, existing == comments.end() ? Comment{lines} : *existing);
}

void extendMenu(Workbench &workbench, LineView *view, bool isDiff, QMenu *menu)
{
    const Excerpt lines = view->selectedLines();
    if (lines.path.isEmpty())
        return;
    const auto add = [&](const QString &id, const QString &icon, const QString &text, auto run) {
        menu->addAction(Theme::icon(icon), text, view, run)->setObjectName(id);
    };
    Requests *const requests = &workbench.requests();
    menu->addSeparator();
    add("commentOnLines", "edit", "Comment…\tC", [&workbench, view] { startComment(workbench, view); });
    add("quoteLines", "chat", "Send to the prompt", [=] { emit requests->quote(lines.place(), lines.text); });
    if (isDiff)
        add("openAtLine", "file-text", "Open the file at this line",
            [=] { emit requests->openFile(lines.path, lines.first); });
    add("openInEditor", "external", "Open in your editor",
        [=] { emit requests->openInEditor(lines.path, lines.first); });
}

} // namespace

void offerLineActions(Workbench &workbench, LineView *view, bool isDiff)
{
    const auto markComments = [&workbench, view] {
        view->setLineNotes([comments = workbench.desk().current().comments](const Excerpt &line) {
            QStringList texts;
            for (const Comment &comment : comments) {
                if (isAbout(comment, line))
                    texts.append(comment.text);
            }
            return texts.join('\n');
        });
    };
    markComments();
    QObject::connect(&workbench.desk(), &Desk::reviewChanged, view, markComments);
    const auto comment = [&workbench, view] { startComment(workbench, view); };
    QObject::connect(view, &LineView::gutterClicked, view, comment);
    new QShortcut(Qt::Key_C, view, view, comment, Qt::WidgetShortcut);
    QObject::connect(view, &LineView::menuOpening, view,
                     [&workbench, view, isDiff](QMenu *menu) { extendMenu(workbench, view, isDiff, menu); });
}

} // namespace paddock
