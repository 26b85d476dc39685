#include "ui/files/SearchTab.h"

#include "ui/changes/ChangeListModel.h"
#include "ui/code/PaneColumn.h"
#include "ui/files/FileCommands.h"
#include "ui/files/FileSource.h"
#include "ui/files/Ripgrep.h"
#include "ui/files/SearchModel.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QStackedWidget>
#include <QToolButton>
#include <QTreeView>

namespace paddock {
namespace {

constexpr qsizetype maxSearchMatches = 2000;
constexpr qsizetype maxSearchBytes = 8 << 20;

class MatchDelegate : public MarkDelegate {
public:
    using MarkDelegate::MarkDelegate;

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        const LineMatch *line = static_cast<const SearchModel *>(index.model())->matchAt(index);
        if (!line)
            return MarkDelegate::paint(painter, option, index);
        painter->save();
        if (option.state & (QStyle::State_Selected | QStyle::State_MouseOver))
            painter->fillRect(
                option.rect,
                Theme::color(option.state & QStyle::State_Selected ? Color::Selection : Color::Hover));
        painter->setFont(Theme::monoFont());
        const auto widthOf = [&](const QString &text) {
            return QFontMetricsF(painter->font()).horizontalAdvance(text);
        };
        QRectF area = option.rect;
        painter->setPen(Theme::color(Color::Muted));
        painter->drawText(area, Qt::AlignVCenter, QString::number(line->line).rightJustified(5));
        area.setLeft(area.left() + widthOf("0000000"));
        painter->fillRect(QRectF(area.left() + widthOf(line->text.left(line->match.start)), area.top() + 2,
                                 widthOf(line->text.mid(line->match.start, line->match.length)),
                                 area.height() - 4),
                          QColor(255, 190, 0, 90));
        painter->setPen(Theme::color(Color::Text));
        painter->drawText(
            area, Qt::AlignVCenter | Qt::TextSingleLine,
            painter->fontMetrics().elidedText(line->text, Qt::ElideRight, int(area.width()) - 4));
        painter->restore();
    }
};

QToolButton *searchOption(const QString &objectName, const QString &text, const QString &name)
{
    auto *button = named(new QToolButton, objectName, name);
    button->setText(text);
    button->setToolTip(name);
    button->setCheckable(true);
    return button;
}

} // namespace

SearchTab::SearchTab(FileSource &source)
    : m_source(source),
      m_pattern(named(new QLineEdit, "searchPattern", tr("Search in files"))),
      m_glob(named(new QLineEdit, "searchGlob", tr("Only in files named"))),
      m_matchCase(searchOption("searchMatchCase", "Aa", tr("Match case"))),
      m_regex(searchOption("searchRegex", ".*", tr("Regular expression"))),
      m_count(named(plainLabel({}, Role::Muted), "searchCount", tr("Number of matches"))),
      m_model(new SearchModel(this)),
      m_results(named(new QTreeView, "searchResults", tr("Matches"))),
      m_pages(new QStackedWidget),
      m_empty(new EmptyState("search", {}, {}))
{
    m_pattern->setPlaceholderText(tr("Search in files"));
    m_glob->setPlaceholderText(tr("Only in, such as *.py"));
    m_results->setModel(m_model);
    m_results->setItemDelegate(new MatchDelegate(m_results));
    m_results->setHeaderHidden(true);
    m_results->setUniformRowHeights(true);
    m_results->setIndentation(14);
    m_results->setFrameShape(QFrame::NoFrame);
    buildLayout();

    m_pause.setSingleShot(true);
    m_pause.setInterval(150);
    connect(&m_pause, &QTimer::timeout, this, &SearchTab::search);
    for (QLineEdit *field : {m_pattern, m_glob}) {
        connect(field, &QLineEdit::textChanged, &m_pause, qOverload<>(&QTimer::start));
        connect(field, &QLineEdit::returnPressed, this, &SearchTab::search);
    }
    for (QToolButton *option : {m_matchCase, m_regex})
        connect(option, &QToolButton::toggled, this, &SearchTab::search);
    connect(&source, &FileSource::reopened, this, &SearchTab::search);
    connect(m_results, &QTreeView::clicked, this, &SearchTab::open);
    connect(m_results, &QTreeView::activated, this, &SearchTab::open);
    search();
}

void SearchTab::buildLayout()
{
    QHBoxLayout *tools = toolRow();
    tools->addWidget(m_pattern, 2);
    tools->addWidget(m_matchCase);
    tools->addWidget(m_regex);
    tools->addWidget(m_glob, 1);
    m_count->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_count->setContentsMargins(10, 3, 10, 3);
    m_pages->addWidget(m_empty);
    m_pages->addWidget(m_results);
    paneColumn(this, tools, m_pages)->addWidget(m_count);
    setFocusProxy(m_pattern);
}

void SearchTab::search()
{
    m_pause.stop();
    const Cancel cancel = m_work.restart();
    if (m_pattern->text().isEmpty() || !m_source.hasWorkspace())
        return showEmpty(tr("Search in files"), tr("Matching lines appear here as you type. Binary files and "
                                                   "those that git ignores are passed over."));
    QStringList options{"--json", m_matchCase->isChecked() ? "--case-sensitive" : "--ignore-case", "--crlf",
                        "--regexp", m_pattern->text()};
    if (!m_regex->isChecked())
        options << "--fixed-strings";
    if (!m_glob->text().trimmed().isEmpty())
        options << "--glob" << m_glob->text().trimmed();
    m_count->setText(tr("Searching…"));
    m_work.then(ripgrepWorkspace(m_source.workbench(), options, maxSearchBytes, cancel),
                [this](const Result<RipgrepOutput> &output) {
                    if (output)
                        receive(*output);
                    else
                        showEmpty(tr("The search failed"), output.error().message);
                });
}

void SearchTab::receive(const RipgrepOutput &output)
{
    m_work.then(onWorker([output] { return parseSearchOutput(output.bytes, maxSearchMatches); }),
                [this, truncated = output.truncated](const QList<FileMatches> &files) {
                    if (files.isEmpty())
                        return showEmpty(
                            tr("No matches"),
                            truncated ? tr("A matching line is too long to show.")
                                      : tr("Binary files and those that git ignores were passed over."));
                    qsizetype count = 0;
                    for (const FileMatches &file : files)
                        count += file.lines.size();
                    const QString text = truncated || count == maxSearchMatches
                                             ? tr("The first %1, in %2. Narrow the search to see the rest.")
                                             : tr("%1 in %2");
                    m_count->setText(text.arg(countOf(count, "line"), countOf(files.size(), "file")));
                    m_model->setMatches(files);
                    m_results->expandAll();
                    m_pages->setCurrentWidget(m_results);
                });
}

void SearchTab::showEmpty(const QString &title, const QString &text)
{
    m_model->setMatches({});
    m_count->clear();
    m_empty->setText(title, text);
    m_pages->setCurrentWidget(m_empty);
}

void SearchTab::open(const QModelIndex &index)
{
    const LineMatch *match = m_model->matchAt(index);
    if (!m_source.pastRoot().isEmpty())
        m_source.workbench().select({});
    openFileTab(m_source, m_model->pathAt(index), match ? match->line : 0);
}

} // namespace paddock
