#include "ui/diff/DiffView.h"

#include "ui/diff/DiffColumn.h"

#include <QBoxLayout>
#include <QScopedValueRollback>
#include <QScrollBar>

namespace paddock {

DiffView::DiffView(QWidget *parent) : QWidget(parent), m_left(new DiffColumn), m_right(new DiffColumn)
{
    m_left->setObjectName("diffBefore");
    m_left->setAccessibleName(tr("Before"));
    m_left->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_left->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    m_right->setObjectName("diffAfter");
    m_right->setAccessibleName(tr("Changes"));
    setPlaceholderText(tr("No differences."));
    setFocusProxy(m_right);

    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    layout->addWidget(m_left, 1);
    layout->addWidget(m_right, 1);
    m_left->hide();

    linkScrolling();
    connect(m_right, &DiffColumn::buttonClicked, this, [this](int file, int hunk) {
        if (hunk < 0)
            emit fileActionTriggered(file);
        else
            emit hunkActionTriggered(file, hunk);
    });
}

void DiffView::linkScrolling()
{
    // The right column leads. The left one catches up as it fills.
    QScrollBar *left = m_left->verticalScrollBar();
    QScrollBar *right = m_right->verticalScrollBar();
    const auto follow = [this, left, right] {
        const QScopedValueRollback following(m_following, true);
        left->setValue(right->value());
    };
    connect(right, &QScrollBar::valueChanged, this, follow);
    connect(left, &QScrollBar::rangeChanged, this, follow);
    connect(left, &QScrollBar::valueChanged, this, [this, right](int value) {
        if (!m_following && !m_left->isFilling() && !m_left->isHidden())
            right->setValue(value);
    });
    for (const auto &[moved, other] : {std::pair(m_left, m_right), {m_right, m_left}}) {
        connect(moved->horizontalScrollBar(), &QScrollBar::actionTriggered, this, [moved, other] {
            other->horizontalScrollBar()->setValue(moved->horizontalScrollBar()->sliderPosition());
        });
    }
}

void DiffView::setTexts(const QString &path, const QString &before, const QString &after)
{
    load(
        [=] {
            const TextDiff text = diffText(before.toUtf8(), after.toUtf8());
            return before == after ? QList<FileDiff>() : QList{FileDiff{.path = path, .text = text}};
        },
        false);
}

void DiffView::setUnifiedDiff(const QString &diff)
{
    load([diff] { return parseUnifiedDiff(diff.toUtf8()); }, false);
}

void DiffView::setFiles(const QList<FileDiff> &files, bool keepPosition)
{
    load([files] { return files; }, keepPosition);
}

void DiffView::load(const Source &source, bool keepPosition)
{
    if (!source)
        return;
    m_source = source;
    m_work.restart();
    const auto layOut = [source, style = m_style] {
        const QList<FileDiff> files = source();
        return std::pair(files, layOutDiff(files, style));
    };
    m_work.then(onWorker(layOut), [this, keepPosition](const std::pair<QList<FileDiff>, DiffRows> &laidOut) {
        present(laidOut.first, laidOut.second, keepPosition);
    });
}

void DiffView::present(const QList<FileDiff> &files, const DiffRows &rows, bool keepPosition)
{
    using Numbers = DiffColumn::Numbers;
    const bool split = !rows.left.rows.isEmpty();
    dropOnWorker(std::exchange(m_files, files));
    QStringList paths;
    for (const FileDiff &file : files)
        paths.append(file.path);
    m_left->setPaths(paths);
    m_right->setPaths(paths);
    m_right->setLineWrapMode(m_wrapped && !split ? QPlainTextEdit::WidgetWidth : QPlainTextEdit::NoWrap);
    m_right->setDiffRows(rows.right, split ? Numbers::New : Numbers::Both, rows.largestNumber, keepPosition);
    m_left->setDiffRows(rows.left, Numbers::Old, rows.largestNumber, false);
    m_left->setVisible(split);
    m_right->setHorizontalScrollBarPolicy(split ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAsNeeded);

    const Cancel cancel = m_work.token();
    m_work.then(onWorker([=] { return decorateDiff(rows, files, cancel); }),
                [this](const DiffRows &decorated) {
                    m_left->setDecoratedRows(decorated.left.rows);
                    m_right->setDecoratedRows(decorated.right.rows);
                });
    emit shown();
}

QString DiffView::text() const
{
    return m_left->toPlainText() + m_right->toPlainText();
}

void DiffView::setSideBySide(bool sideBySide)
{
    m_style.sideBySide = sideBySide;
    load(m_source, true);
}

void DiffView::setRevealsHiddenCharacters(bool reveals)
{
    m_style.revealsHiddenCharacters = reveals;
    load(m_source, true);
}

void DiffView::setWrapped(bool wrapped)
{
    m_wrapped = wrapped;
    load(m_source, true);
}

void DiffView::setPlaceholderText(const QString &text)
{
    m_right->setPlaceholderText(text);
}

void DiffView::setActions(const QString &fileLabel, const QString &hunkLabel)
{
    m_right->setButtonLabels(fileLabel, hunkLabel);
}

QList<LineView *> DiffView::columns() const
{
    return {m_left, m_right};
}

bool DiffView::reaches(int file) const
{
    // The note that ends a diff counts as one file further.
    const QList<DiffRow> &rows = m_right->diffRows();
    const int end = rows.isEmpty() ? 0 : rows.last().file + int(rows.size() < DiffRows::limit);
    return file < end && !m_files.value(file).path.isEmpty();
}

void DiffView::goToFile(int file)
{
    const QList<DiffRow> &rows = m_right->diffRows();
    m_right->scrollToRow(int(std::ranges::lower_bound(rows, file, {}, &DiffRow::file) - rows.begin()));
}

} // namespace paddock
