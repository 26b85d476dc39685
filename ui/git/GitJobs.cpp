#include "ui/git/GitJobs.h"

#include "ui/code/CodeView.h"
#include "ui/code/PaneColumn.h"
#include "ui/git/GitWatch.h"
#include "ui/theme/ElidedLabel.h"

#include <QRegularExpression>
#include <QToolButton>

namespace paddock {

GitJobs::GitJobs(Workbench &workbench)
    : m_workbench(workbench),
      m_text(named(new ElidedLabel, "gitOutcome", "Outcome")),
      m_cancel(textButton("cancelGit", "stop", "Cancel", {})),
      m_quote(textButton("quoteGitWords", "chat", "Send to the prompt", {})),
      m_words(named(new CodeView, "gitWords", "What it said"))
{
    m_words->setLineNumbersShown(false);
    m_words->setWrapped(true);
    QHBoxLayout *row = toolRow();
    row->setContentsMargins(12, 3, 6, 3);
    row->addWidget(m_text, 1);
    row->addWidget(m_quote);
    row->addWidget(m_cancel);
    paneColumn(this, row, m_words);
    connect(m_quote, &QToolButton::clicked, this,
            [this] { emit m_workbench.requests().quote(m_text->text(), m_words->text()); });
    connect(m_cancel, &QToolButton::clicked, this, [this] {
        m_workbench.core().inEngine([stop = m_stop](Engine &) { stop.request_stop(); }, this,
                                    [](const Result<> &) {});
    });
    connect(&workbench, &Workbench::threadOpened, this, [this] {
        if (!m_isBusy)
            say({});
    });
    say({});
}

void GitJobs::say(const QString &text, bool isFailure, const QString &words)
{
    static const QRegularExpression colours("\x1b\\[[0-9;]*[mK]");
    m_text->setText(text.simplified());
    setRole(m_text, isFailure ? Role::Danger : m_isBusy ? Role::Muted : Role::Success);
    m_words->setText(QString(words).remove(colours));
    const qsizetype lines = std::clamp<qsizetype>(words.count('\n') + 2, 3, 11);
    m_words->setFixedHeight(int(lines) * QFontMetrics(Theme::monoFont()).lineSpacing() + 12);
    m_words->setVisible(!words.isEmpty());
    m_quote->setVisible(!words.isEmpty());
    m_cancel->setVisible(m_isBusy);
    setVisible(!text.isEmpty());
}

void GitJobs::begin(const QString &doing)
{
    m_stop = {};
    m_isBusy = true;
    say(doing);
    emit busyChanged();
}

bool GitJobs::finish(const QString &thread, const QString &failed, const Result<> &result)
{
    const bool isHere = thread == m_workbench.currentThread().id;
    m_isBusy = false;
    const bool hasFailed = !result && result.error().kind != Error::Kind::Cancelled;
    hasFailed &&isHere ? say(failed, true, result.error().message) : say({});
    if (hasFailed && !isVisible())
        m_workbench.showError({failed + ". " + result.error().message});
    GitWatch::of(m_workbench).refresh();
    emit busyChanged();
    return result && isHere;
}

} // namespace paddock
