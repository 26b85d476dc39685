#include "ui/models/ContextView.h"

#include "core/agents/History.h"
#include "ui/code/CodeView.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>

namespace paddock {

namespace {

constexpr auto contextTab = "modelContext";
constexpr qsizetype shownDetailLimit = 40'000;
constexpr qsizetype shownLimit = 2'000'000;

struct ShownContext {
    QString summary;
    QString text;
};

Result<ShownContext> readContext(Journal &journal, const QString &thread)
{
    History history;
    return journal.thread(thread)
        .and_then([&](const Thread &found) {
            return journal.walk(found.head, 0, Journal::Detail::Whole,
                                [&](const Event &event) { history.add(event); });
        })
        .map([&](bool) {
            history.settle();
            return ShownContext{
                QString("%1, about %2 tokens. The Inspector has each exact request, with the system prompt "
                        "and tools.")
                    .arg(countOf(history.turns().size(), "message"), formatCount(history.estimatedTokens(0))),
                withoutMiddle(transcriptOf(history.turns(), shownDetailLimit), shownLimit)};
        });
}

class ContextView : public QWidget {
public:
    explicit ContextView(Workbench &workbench)
        : m_workbench(workbench),
          m_summary(named(new ElidedLabel(Role::Muted), "contextSummary", "Size of the context")),
          m_text(named(new CodeView, "contextText", "What the model sees"))
    {
        m_text->setWrapped(true);
        m_text->setLineNumbersShown(false);
        m_summary->setContentsMargins(10, 8, 10, 8);
        auto *const column = new QVBoxLayout(this);
        column->setContentsMargins({});
        column->setSpacing(0);
        column->addWidget(m_summary);
        column->addWidget(m_text, 1);
        connect(&workbench, &Workbench::threadOpened, this, &ContextView::reload);
        connect(&workbench, &Workbench::eventAdded, this, [this](const Event &event) {
            if (event.is<event::End>() || event.is<event::Compaction>())
                reload();
        });
    }

private:
    void showEvent(QShowEvent *) override { reload(); }

    void reload()
    {
        const int number = ++m_readNumber;
        if (m_workbench.events().isEmpty()) {
            m_summary->setText("Once you send a prompt, the history that the model gets appears here.");
            m_text->setText({});
        } else if (isVisible()) {
            m_workbench.core().readJournal(
                [thread = m_workbench.currentThread().id](Journal &journal) {
                    return readContext(journal, thread);
                },
                this,
                [this, number](const Result<ShownContext> &context) {
                    if (number != m_readNumber)
                        return;
                    m_summary->setText(context ? context->summary : context.error().message);
                    m_text->setText(context ? context->text : QString());
                });
        }
    }

    Workbench &m_workbench;
    QLabel *m_summary;
    CodeView *m_text;
    int m_readNumber = 0;
};

} // namespace

void showModelContext(Workbench &workbench)
{
    if (!workbench.frame().tab(contextTab))
        workbench.frame().addTab({contextTab, "Context", "eye", "What the model sees"},
                                 new ContextView(workbench));
    workbench.frame().showTab(contextTab);
}

} // namespace paddock
