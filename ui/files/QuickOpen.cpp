#include "ui/files/QuickOpen.h"

#include "ui/code/PaneColumn.h"
#include "ui/files/FileCommands.h"
#include "ui/files/FileSource.h"
#include "ui/files/PathIndex.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QStringListModel>

namespace paddock {

QuickOpen::QuickOpen(FileSource &source, PathIndex &index)
    : QFrame(source.workbench().frame().widget(), Qt::Popup),
      m_source(source),
      m_index(index),
      m_input(named(new QLineEdit, "quickOpenInput", tr("Go to file"))),
      m_list(named(new QListView, "quickOpenList", tr("Matching files"))),
      m_note(wrappedLabel({}, Role::Muted)),
      m_paths(new QStringListModel(this))
{
    setObjectName("quickOpen");
    setAttribute(Qt::WA_DeleteOnClose);
    setRole(this, Role::Card);
    m_input->setPlaceholderText(tr("Type a few letters of a file's path; add :12 for a line"));
    m_list->setModel(m_paths);
    m_list->setFrameShape(NoFrame);
    padRows(m_list);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->setEditTriggers(QListView::NoEditTriggers);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto *column = new QVBoxLayout(this);
    column->addWidget(m_input);
    column->addWidget(m_note);
    column->addWidget(m_list, 1);
    m_note->hide();

    connect(m_input, &QLineEdit::textChanged, this, &QuickOpen::match);
    connect(m_list, &QListView::clicked, this, &QuickOpen::openCurrent);
    resize(std::min(560, parentWidget()->width()), 340);
    move(parentWidget()->mapToGlobal(QPoint((parentWidget()->width() - width()) / 2, 60)));
    m_input->setFocus();
    match();
}

void QuickOpen::match()
{
    static const QRegularExpression lineSuffix(R"(:(\d*)(:\d*)?$)");
    const QString typed = m_input->text().trimmed();
    const QRegularExpressionMatch suffix = lineSuffix.match(typed);
    m_line = suffix.captured(1).toInt();
    m_matching = true;
    m_work.restart();
    m_work.then(m_index.match(m_source.normalized(typed.chopped(suffix.capturedLength())), 100),
                [this](const Result<QStringList> &paths) {
                    m_matching = false;
                    m_paths->setStringList(paths.value_or(QStringList()));
                    m_list->setCurrentIndex(m_paths->index(0));
                    m_note->setText(paths ? tr("No file matches. Those that git ignores are not listed.")
                                          : paths.error().message);
                    m_note->setVisible(m_paths->rowCount() == 0);
                    if (std::exchange(m_opensWhenMatched, false))
                        openCurrent();
                });
}

void QuickOpen::openCurrent()
{
    if (!m_list->currentIndex().isValid())
        return;
    close();
    openFileTab(m_source, m_list->currentIndex().data().toString(), m_line);
}

void QuickOpen::keyPressEvent(QKeyEvent *event)
{
    const int key = event->key();
    const int row = m_list->currentIndex().row() + (key == Qt::Key_Down ? 1 : -1);
    if (key == Qt::Key_Up || key == Qt::Key_Down)
        m_list->setCurrentIndex(m_paths->index(std::max(0, std::min(row, m_paths->rowCount() - 1))));
    else if (key != Qt::Key_Return && key != Qt::Key_Enter)
        QFrame::keyPressEvent(event);
    else if (m_matching)
        m_opensWhenMatched = true;
    else
        openCurrent();
}

} // namespace paddock
