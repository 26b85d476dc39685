#pragma once

#include "ui/code/Latest.h"
#include "ui/code/WhenVisible.h"
#include "ui/files/FileContent.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QStackedWidget;
class QToolButton;

namespace paddock {

class BlameBar;
class CodeView;
class EmptyState;
class FileSource;
class ImageView;
class MarkdownView;
struct Error;
struct FileBytes;

// One file, read-only, as it is now or was at the selected moment. A large one is shown a part at a time.
class FileTab : public QWidget {
    Q_OBJECT

public:
    FileTab(FileSource &source, QString path);

    static QString idOf(const QString &path) { return "file:" + path; }
    const QString &path() const { return m_path; }
    void goToLine(int line);
    void askForLine();

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    QHBoxLayout *buildToolRow();
    QWidget *buildPager();
    void connectSource();
    void load();
    void receive(const FileBytes &file, qint64 offset, qint64 asked);
    void present(const FileContent &content);
    void showFailure(const Error &error);
    void showPage();
    void showBlame();
    void setPage(QWidget *page);
    void finishLoad();
    void turnTo(qint64 page);
    qint64 pageCount() const;
    void followLink(const QUrl &url);

    FileSource &m_source;
    QString m_path;
    FileFormat m_format;
    qint64 m_size = 0;
    qint64 m_page = 0;
    bool m_sameView = false; // the next text is a newer version of the one on the screen
    bool m_loading = false;
    bool m_changedMeanwhile = false;
    QList<int> m_firstLines{1}; // of the parts, as far as they have been read in order
    int m_wantedLine = 0;

    QLabel *m_facts;
    QLabel *m_pageLabel;
    QWidget *m_pager = nullptr;
    QToolButton *m_sourceButton;
    QToolButton *m_wrapButton;
    QToolButton *m_blameButton;
    QStackedWidget *m_pages;
    CodeView *m_code;
    BlameBar *m_blame;
    MarkdownView *m_markdown = nullptr;
    ImageView *m_image;
    EmptyState *m_empty;
    Latest m_work;
    WhenVisible m_reload;
};

} // namespace paddock
