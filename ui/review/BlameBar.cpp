#include "ui/review/BlameBar.h"

#include "core/text/Text.h"
#include "ui/changes/Moments.h"
#include "ui/code/CodeView.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QToolButton>

namespace paddock {

namespace {

void say(QLabel *label, const QString &lead, const QString &text)
{
    constexpr qsizetype longest = 1500;
    label->setText(text.trimmed().isEmpty() ? QString()
                                            : lead + revealHidden(headOf(text.simplified(), longest)));
}

} // namespace

BlameBar::BlameBar(Workbench &workbench, CodeView *view)
    : m_workbench(workbench),
      m_view(view),
      m_call(named(new ElidedLabel(Role::Heading), "blameCall", "The call behind this line")),
      m_prompt(named(new ElidedLabel(Role::Muted), "blamePrompt", "Its prompt")),
      m_reasoning(named(new ElidedLabel(Role::Muted), "blameReasoning", "Its reasoning")),
      m_show(textButton("showBlamedCall", "chat", "Show", "Show this call in the conversation")),
      m_undo(textButton("undoBlamedCall", "undo", "Undo this call",
                        "Take back all that it changed, and keep what came later"))
{
    setObjectName("blameBar");
    auto *row = new QHBoxLayout;
    row->addWidget(m_call, 1);
    row->addWidget(m_show);
    row->addWidget(m_undo);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins(10, 3, 6, 6);
    column->setSpacing(1);
    column->addLayout(row);
    column->addWidget(m_prompt);
    column->addWidget(m_reasoning);
    hide();

    connect(view, &CodeView::cursorPositionChanged, this, &BlameBar::describeLine);
    connect(m_undo, &QToolButton::clicked, this,
            [this] { emit m_workbench.requests().undo(Selection::call(currentKey())); });
    connect(m_show, &QToolButton::clicked, this, [this] {
        m_workbench.frame().showTab("conversation");
        m_workbench.select(Selection::call(currentKey()));
    });
}

void BlameBar::load(const QString &path, const QString &root)
{
    show();
    m_workbench.inSession([=](Session &session) { return blameFile(session, path, root); }, this,
                          [this, load = ++m_loads](const Result<QList<BlamedLine>> &lines) {
                              if (load == m_loads)
                                  present(lines);
                          });
}

void BlameBar::turnOff()
{
    ++m_loads;
    present(QList<BlamedLine>());
    hide();
}

void BlameBar::present(const Result<QList<BlamedLine>> &lines)
{
    m_lines = lines.value_or(QList<BlamedLine>());
    QStringList annotations;
    QString above;
    for (const BlamedLine &line : std::as_const(m_lines)) {
        const Call *call = m_workbench.timeline().call(line.key);
        const bool goesOn = std::exchange(above, line.key) == line.key;
        const CallSummary summary = call && !goesOn ? summarizeCall(*call) : CallSummary();
        const QString words =
            !summary.label.isEmpty() ? summary.label
            : call && !summary.path.isEmpty()
                ? summary.verb + ": " +
                      eventBefore(*call, &Event::is<event::Prompt>).data["text"].toString().simplified()
                : summary.verb + ' ' + summary.target;
        annotations.append(!call ? QString() : goesOn ? "│" : revealHidden(words));
    }
    m_view->setAnnotations(annotations);
    describeLine();
    if (!lines)
        m_call->setText(lines.error().message);
}

Event BlameBar::eventBefore(const Call &call, bool (Event::*isWanted)() const) const
{
    const QList<Event> &events = m_workbench.events();
    const auto end = std::ranges::upper_bound(events, call.requestEvent, {}, &Event::id);
    const auto found = std::find_if(std::reverse_iterator(end), events.rend(), std::mem_fn(isWanted));
    return found == events.rend() ? Event() : *found;
}

QString BlameBar::currentKey() const
{
    return m_lines.value(m_view->currentLine() - 1).key;
}

void BlameBar::describeLine()
{
    const Call *call = m_workbench.timeline().call(currentKey());
    const auto step =
        (call ? eventBefore(*call, &Event::is<event::Assistant>) : Event()).as<event::Assistant>();
    m_call->setText(QString("Line %1: ").arg(m_view->currentLine()) +
                    (call ? describeCall(*call) : "no call of this task wrote it"));
    say(m_prompt, "You asked: ",
        call ? eventBefore(*call, &Event::is<event::Prompt>).data["text"].toString() : QString());
    say(m_reasoning, "Why: ", step.reasoning + ' ' + step.text);
    m_show->setEnabled(call);
    m_undo->setEnabled(call);
}

} // namespace paddock
