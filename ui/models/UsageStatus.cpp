#include "ui/models/UsageStatus.h"

#include "core/config/OutsideAgents.h"
#include "core/engine/Session.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QMenu>
#include <QToolButton>

namespace paddock {

namespace {

constexpr int nearlyFullPercent = 70;

QString costText(const Totals &totals)
{
    QString dollars = '$' + QString::number(totals.cost, 'f', totals.cost > 0 && totals.cost < 0.01 ? 4 : 2);
    if (totals.costKnown)
        return dollars;
    return totals.cost > 0 ? "at least " + dollars : "cost unknown";
}

} // namespace

UsageStatus::UsageStatus(Workbench &workbench, const QList<QAction *> &contextActions)
    : m_workbench(workbench),
      m_model(named(new ElidedLabel, "statusModel", "Model")),
      m_context(textButton("statusContext", "gauge", "Context", {})),
      m_tokens(named(plainLabel(), "statusTokens", "Tokens used")),
      m_cost(named(plainLabel(), "statusCost", "Cost"))
{
    auto *const menu = named(new QMenu(m_context), "contextMenu", "Context");
    menu->addActions(contextActions);
    m_context->setMenu(menu);
    m_context->setPopupMode(QToolButton::InstantPopup);
    m_model->setMaximumWidth(260);
    auto *const row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(14);
    for (QWidget *item : std::initializer_list<QWidget *>{m_model, m_context, m_tokens, m_cost})
        row->addWidget(item);

    connect(&workbench, &Workbench::threadOpened, this, &UsageStatus::readContextSize);
    connect(&workbench, &Workbench::threadChanged, this, &UsageStatus::readContextSize);
    connect(&workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        if (event.is<event::Assistant>() || event.is<event::Compaction>() || event.is<event::Spending>())
            refresh();
        else if (event.is<event::Prompt>())
            readContextSize();
    });
    refresh();
}

void UsageStatus::readContextSize()
{
    refresh();
    if (!m_workbench.hasThread())
        return;
    m_workbench.inSession(
        [](Session &session) { return endpointFor(session.state.config(), session.state.settings().model); },
        this,
        [this](const Result<Endpoint> &found) {
            const Endpoint endpoint = found.value_or(Endpoint());
            m_contextSize = endpoint.facts.contextTokens;
            m_provider = endpoint.provider;
            refresh();
        });
}

void UsageStatus::refresh()
{
    const Settings &settings = m_workbench.currentThread().settings;
    m_model->setText(m_provider.isMetered ? titleOf(settings.model) : m_provider.title);
    m_model->setVisible(!settings.model.name.isEmpty() && !settings.workspace.isEmpty());

    const Totals &totals = m_workbench.timeline().totals();
    const qint64 tokens = totals.usage.input + totals.usage.output;
    const QLocale locale;
    m_tokens->setText(formatCount(tokens) + " tokens");
    m_tokens->setToolTip(QString("%1 in, of which %2 came from the cache\n%3 out, in %4")
                             .arg(locale.toString(totals.usage.input),
                                  locale.toString(totals.cacheReadTokens),
                                  locale.toString(totals.usage.output), countOf(totals.steps, "step")));
    m_tokens->setVisible(tokens > 0);
    m_cost->setText(costText(totals));
    m_cost->setToolTip(totals.costKnown
                           ? "The cost of this thread, in US dollars"
                           : "Some steps have no price or token count. Enter a price in Settings > Models.");
    // On a plan, nothing is paid by the token.
    if (const QString &quota = m_workbench.timeline().quota();
        !quota.isEmpty() && outsideAgentOf(settings.model)) {
        m_cost->setText(quota);
        m_cost->setToolTip("How much of your plan is used, as " + m_provider.title + " last said");
    }
    m_cost->setVisible(totals.steps > 0 && m_provider.isMetered);
    showContext();
}

void UsageStatus::showContext()
{
    const qint64 used = m_workbench.timeline().contextTokens();
    const qint64 percent = m_contextSize ? used * 100 / *m_contextSize : 0;
    m_context->setVisible(m_workbench.timeline().totals().steps > 0 && m_provider.isMetered);
    if (used == 0)
        m_context->setText("context unknown");
    else
        m_context->setText("context " + (m_contextSize ? QString::number(percent) + '%' : formatCount(used)));
    m_context->setToolTip(
        m_contextSize ? QString("%1 of %2 tokens. Older history is summarised before it fills.")
                            .arg(formatCount(used), formatCount(*m_contextSize))
                      : "The size of this model's context is unknown. Enter it in Settings > Models.");
    setRole(m_context, percent >= nearlyFullPercent ? Role::Warning : Role::Normal);
}

} // namespace paddock
