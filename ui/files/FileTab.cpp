#include "ui/files/FileTab.h"

#include "ui/code/CodeView.h"
#include "ui/code/PaneColumn.h"
#include "ui/files/FileCommands.h"
#include "ui/files/FileSource.h"
#include "ui/files/ImageView.h"
#include "ui/files/MarkdownView.h"
#include "ui/files/MomentBar.h"
#include "ui/review/BlameBar.h"
#include "ui/review/LineActions.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QMenu>
#include <QStackedWidget>
#include <QToolButton>

namespace paddock {

FileTab::FileTab(FileSource &source, QString path)
    : m_source(source),
      m_path(std::move(path)),
      m_facts(named(plainLabel({}, Role::Muted), "fileFacts", tr("Size and kind"))),
      m_pageLabel(named(new ElidedLabel(Role::Muted), "filePart", tr("The part that is shown"))),
      m_sourceButton(iconButton("showSource", "code", tr("Show the source"))),
      m_wrapButton(iconButton("wrapLines", "wrap", tr("Wrap long lines"))),
      m_blameButton(
          textButton("showBlame", "user", tr("Who wrote it"), tr("Name the call behind each line"))),
      m_pages(new QStackedWidget),
      m_code(named(new CodeView, "fileText", tr("Contents"))),
      m_blame(new BlameBar(source.workbench(), m_code)),
      m_image(named(new ImageView, "fileImage", tr("Image"))),
      m_empty(new EmptyState("file", {}, {})),
      m_reload(this, 0, [this] { load(); })
{
    setObjectName("fileTab");
    m_pages->addWidget(m_code);
    m_pages->addWidget(m_image);
    m_pages->addWidget(m_empty);
    if (QStringList{"md", "markdown"}.contains(m_path.section('.', -1), Qt::CaseInsensitive)) {
        m_markdown = named(new MarkdownView, "fileMarkdown", tr("Rendered Markdown"));
        m_pages->addWidget(m_markdown);
        m_markdown->installEventFilter(this);
        connect(m_markdown, &QTextBrowser::anchorClicked, this, &FileTab::followLink);
    }

    QVBoxLayout *column = paneColumn(this, buildToolRow(), m_pages);
    column->insertWidget(1, new MomentBar(source));
    column->addWidget(m_blame);
    column->addWidget(buildPager());
    m_code->setPath(m_path);
    offerLineActions(source.workbench(), m_code, false);
    m_pager->hide();
    m_sourceButton->hide();
    setFocusProxy(m_code);
    connectSource();
    m_reload.request();
}

QHBoxLayout *FileTab::buildToolRow()
{
    auto *name = named(new ElidedLabel(Role::Normal, Qt::ElideLeft), "filePath", tr("Path"));
    name->setText(revealHidden(m_path));
    m_sourceButton->setCheckable(true);
    m_wrapButton->setCheckable(true);
    m_blameButton->setCheckable(true);
    connect(m_blameButton, &QToolButton::toggled, this, &FileTab::showBlame);
    QToolButton *edit = iconButton("editFile", "external", tr("Open in your editor"));
    connect(edit, &QToolButton::clicked, this,
            [this] { emit m_source.workbench().requests().openInEditor(m_path, m_code->currentLine()); });
    connect(m_sourceButton, &QToolButton::toggled, this, &FileTab::showPage);
    connect(m_wrapButton, &QToolButton::toggled, m_code, &CodeView::setWrapped);

    QToolButton *history = iconButton("fileHistory", "clock", tr("Which calls changed this file"));
    history->setPopupMode(QToolButton::InstantPopup);
    history->setMenu(new QMenu(history));
    fillWithHistory(history->menu(), m_source.workbench(), m_path);
    QToolButton *save = iconButton("saveFileButton", "export", tr("Save a copy (Ctrl+S)"));
    connect(save, &QToolButton::clicked, this, [this] { saveFileAs(m_source, m_path); });

    QHBoxLayout *tools = toolRow();
    tools->setContentsMargins(10, 3, 6, 3);
    tools->addWidget(name, 1);
    tools->addWidget(m_facts);
    tools->addSpacing(6);
    if (isWebPage(m_path)) {
        QToolButton *preview = iconButton("previewFile", "globe", tr("Preview"));
        connect(preview, &QToolButton::clicked, this,
                [this] { emit m_source.workbench().requests().preview(m_path); });
        tools->addWidget(preview);
    }
    for (QToolButton *button : {m_blameButton, m_wrapButton, m_sourceButton, history, edit, save})
        tools->addWidget(button);
    return tools;
}

QWidget *FileTab::buildPager()
{
    m_pager = new QWidget;
    QHBoxLayout *row = toolRow();
    m_pager->setLayout(row);
    row->addWidget(m_pageLabel, 1);
    const auto add = [&](const QString &id, const QString &icon, const QString &text, const auto &page) {
        QToolButton *button = iconButton(id, icon, text);
        connect(button, &QToolButton::clicked, this, [this, page] { turnTo(page()); });
        row->addWidget(button);
    };
    add("firstPart", "arrow-up", tr("First part"), [] { return 0; });
    add("previousPart", "chevron-left", tr("Previous part"), [this] { return m_page - 1; });
    add("nextPart", "chevron-right", tr("Next part"), [this] { return m_page + 1; });
    add("lastPart", "arrow-down", tr("Last part"), [this] { return pageCount() - 1; });
    return m_pager;
}

void FileTab::connectSource()
{
    m_source.watch(this, {folderOf(m_path)});
    connect(&m_source, &FileSource::momentChanged, &m_reload, &WhenVisible::request);
    connect(&m_source, &FileSource::foldersChanged, this, [this](const QStringList &folders) {
        if (!folders.contains(folderOf(m_path)))
            return;
        // Starting over each time, a file that keeps growing would never be shown.
        m_changedMeanwhile = m_loading;
        if (!m_loading)
            m_reload.request();
    });
    connect(&m_source, &FileSource::reopened, this,
            [this] { m_source.workbench().frame().closeTab(idOf(m_path)); });
}

void FileTab::load()
{
    const qint64 length = m_format.pageBytes();
    const qint64 offset = m_page * length;
    m_loading = true;
    m_work.restart();
    m_work.then(m_source.read(m_path, offset, length, m_source.pastRoot()),
                [=, this](const Result<FileBytes> &file) {
                    if (file)
                        receive(*file, offset, length);
                    else
                        showFailure(file.error());
                });
}

void FileTab::receive(const FileBytes &file, qint64 offset, qint64 asked)
{
    m_size = file.size;
    if (offset == 0)
        m_format = FileFormat::of(file.bytes);
    if (m_page >= pageCount())
        return turnTo(pageCount() - 1);
    if (asked < std::min(m_size, m_format.pageBytes()))
        return load();

    const QByteArray bytes = file.bytes.left(m_format.pageBytes());
    m_work.then(onWorker([format = m_format, bytes, offset] { return decodeFile(format, bytes, offset); }),
                [this](const FileContent &content) { present(content); });
}

qint64 FileTab::pageCount() const
{
    return m_format.kind == FileKind::Image
               ? 1
               : std::max<qint64>(1, (m_size + m_format.pageBytes() - 1) / m_format.pageBytes());
}

void FileTab::turnTo(qint64 page)
{
    m_page = std::clamp<qint64>(page, 0, pageCount() - 1);
    m_sameView = false;
    load();
}

void FileTab::present(const FileContent &content)
{
    const bool text = m_format.kind == FileKind::Text;
    const bool numbered = text && m_page < m_firstLines.size();
    if (numbered) {
        m_firstLines.resize(m_page + 1);
        m_firstLines.append(m_firstLines.last() + content.lineEnds);
        if (m_wantedLine >= m_firstLines.last() && m_page + 1 < pageCount())
            return turnTo(m_page + 1);
    }
    m_facts->setText(QLocale().formattedDataSize(m_size, 1) +
                     (content.remark.isEmpty() ? "" : " · " + content.remark));
    m_pager->setVisible(pageCount() > 1);
    m_pageLabel->setText(tr("Part %L1 of %L2, from byte %L3")
                             .arg(m_page + 1)
                             .arg(pageCount())
                             .arg(m_page * m_format.pageBytes()));

    m_image->setImage(content.image);
    m_code->setPlaceholderText(tr("This file is empty."));
    m_code->setLineNumbersShown(numbered);
    m_code->setFirstLine(m_firstLines.value(m_page, 1));
    const bool sameView = std::exchange(m_sameView, true);
    if (sameView)
        m_code->updateText(content.text);
    else
        m_code->setText(content.text, text ? m_path : QString());

    const bool rendered = m_markdown && text && m_size > 0 && m_size <= MarkdownView::maxLength;
    m_sourceButton->setVisible(rendered);
    if (!sameView && m_size > MarkdownView::quickLength)
        m_sourceButton->setChecked(true);
    if (content.image.isNull()) {
        showPage();
    } else {
        m_wrapButton->hide();
        setPage(m_image);
    }
    if (m_wantedLine > 0)
        m_code->goToLine(std::exchange(m_wantedLine, 0));
    m_blameButton->setVisible(text);
    if (m_blameButton->isChecked())
        showBlame();
    finishLoad();
}

void FileTab::showBlame()
{
    if (!m_blameButton->isChecked())
        return m_blame->turnOff();
    m_sourceButton->setChecked(true);
    m_blame->load(m_path, m_source.pastRoot());
}

void FileTab::finishLoad()
{
    m_loading = false;
    if (std::exchange(m_changedMeanwhile, false))
        m_reload.request();
}

void FileTab::setPage(QWidget *page)
{
    m_pages->setCurrentWidget(page);
    setFocusProxy(page);
}

void FileTab::showPage()
{
    const bool rendered = !m_sourceButton->isHidden() && !m_sourceButton->isChecked();
    if (rendered)
        m_markdown->showMarkdown(m_code->text());
    m_wrapButton->setVisible(!rendered && m_format.kind == FileKind::Text);
    setPage(rendered ? static_cast<QWidget *>(m_markdown) : m_code);
}

void FileTab::showFailure(const Error &error)
{
    if (error.kind != Error::Kind::NotFound)
        m_empty->setText(tr("This file cannot be shown"), error.message);
    else if (m_source.pastRoot().isEmpty())
        m_empty->setText(tr("There is no such file"), tr("It appears here if it is made again."));
    else
        m_empty->setText(tr("This file was not there then"),
                         tr("It did not exist at that moment, or its folder is left out of snapshots."));
    m_facts->clear();
    m_pager->hide();
    setPage(m_empty);
    finishLoad();
}

void FileTab::goToLine(int line)
{
    m_sourceButton->setChecked(true);
    m_wantedLine = line;
    // The file may have changed, so lines are counted from its start.
    if (m_page > 0)
        turnTo(0);
    else
        load();
}

void FileTab::askForLine()
{
    m_sourceButton->setChecked(true);
    m_code->askForLine();
}

// Rendered Markdown is searched in its source.
bool FileTab::eventFilter(QObject *, QEvent *event)
{
    if (event->type() != QEvent::KeyPress || !static_cast<QKeyEvent *>(event)->matches(QKeySequence::Find))
        return false;
    m_sourceButton->setChecked(true);
    m_code->showFindBar();
    return true;
}

void FileTab::followLink(const QUrl &url)
{
    if (url.isRelative() && !url.path().isEmpty()) {
        const QString folder = url.path().startsWith('/') ? QString() : folderOf(m_path);
        openFileTab(m_source, "./" + folder + '/' + url.path(), 0);
    } else if (!url.isRelative()) {
        QApplication::clipboard()->setText(url.toString(QUrl::FullyEncoded));
        m_source.workbench().frame().showMessage(
            tr("Copied the link %1").arg(url.toString(QUrl::FullyEncoded)));
    }
}

} // namespace paddock
