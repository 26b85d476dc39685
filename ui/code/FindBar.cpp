#include "ui/code/FindBar.h"

#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QToolButton>

namespace paddock {

namespace {

constexpr qsizetype longestCountedText = 300'000;

} // namespace

FindBar::FindBar(QPlainTextEdit *view)
    : QFrame(view), m_view(view), m_input(new QLineEdit), m_verdict(plainLabel({}, Role::Muted))
{
    setRole(this, Role::Card);
    m_input->setObjectName("findInput");
    m_input->setAccessibleName(tr("Find"));
    m_input->setPlaceholderText(tr("Find"));
    m_verdict->setObjectName("findVerdict");
    m_verdict->setAlignment(Qt::AlignCenter);
    m_verdict->setMinimumWidth(m_verdict->fontMetrics().horizontalAdvance("000 of 000") + 8);

    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(4, 4, 4, 4);
    layout->setSpacing(2);
    layout->addWidget(m_input, 1);
    layout->addWidget(m_verdict);
    const auto addButton = [&](const QString &icon, const QString &name, const auto &action) {
        QToolButton *button = iconButton("find-" + icon, icon, name);
        connect(button, &QToolButton::clicked, this, action);
        layout->addWidget(button);
    };
    addButton("chevron-up", tr("Previous match"), [this] { step(Step::Back); });
    addButton("chevron-down", tr("Next match"), [this] { step(Step::Forward); });
    addButton("close", tr("Close the find bar"), [this] { dismiss(); });

    connect(m_input, &QLineEdit::textChanged, this, [this] {
        step(Step::Stay);
        emit termChanged();
    });
}

void FindBar::open()
{
    show();
    const QString selected = m_view->textCursor().selectedText();
    if (!selected.isEmpty() && !selected.contains(QChar::ParagraphSeparator))
        m_input->setText(selected);
    m_input->selectAll();
    m_input->setFocus();
    emit termChanged();
}

QString FindBar::term() const
{
    return isHidden() ? QString() : m_input->text();
}

void FindBar::step(Step step)
{
    // Many times quicker than QTextDocument::find, and with the same positions.
    const QString text = m_view->document()->toRawText();
    QTextCursor cursor = m_view->textCursor();
    const auto findFrom = [&](qsizetype from) {
        return step == Step::Back ? text.lastIndexOf(term(), from, Qt::CaseInsensitive)
                                  : text.indexOf(term(), from, Qt::CaseInsensitive);
    };
    qsizetype found = findFrom(step == Step::Forward ? cursor.selectionEnd()
                                                     : cursor.selectionStart() - int(step == Step::Back));
    if (found < 0)
        found = findFrom(step == Step::Back ? -1 : 0);
    cursor.setPosition(found < 0 ? cursor.selectionStart() : int(found));
    cursor.setPosition(cursor.position() + (found < 0 ? 0 : int(term().size())), QTextCursor::KeepAnchor);
    m_view->setTextCursor(cursor);
    const auto countIn = [&](QStringView part) { return part.count(term(), Qt::CaseInsensitive); };
    if (term().isEmpty() || found < 0)
        m_verdict->setText(term().isEmpty() ? QString() : tr("No match"));
    else if (text.size() > longestCountedText)
        m_verdict->clear();
    else
        m_verdict->setText(
            tr("%1 of %2").arg(countIn(QStringView(text).first(found)) + 1).arg(countIn(text)));
}

void FindBar::dismiss()
{
    m_view->setFocus();
    hide();
    emit termChanged();
}

bool FindBar::event(QEvent *event)
{
    if (event->type() == QEvent::ShortcutOverride &&
        static_cast<QKeyEvent *>(event)->key() == Qt::Key_Escape) {
        event->accept();
        return true;
    }
    return QFrame::event(event);
}

// No key is passed on: the view beneath may be editable.
void FindBar::keyPressEvent(QKeyEvent *event)
{
    if (event->key() == Qt::Key_Escape)
        dismiss();
    else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        step(event->modifiers() & Qt::ShiftModifier ? Step::Back : Step::Forward);
}

} // namespace paddock
