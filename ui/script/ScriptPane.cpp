#include "ui/script/ScriptPane.h"

#include "ui/code/CodeView.h"
#include "ui/script/DataView.h"
#include "ui/script/NestedCallTree.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QTabWidget>
#include <QToolButton>

namespace paddock {

namespace {

constexpr std::chrono::milliseconds scriptRefreshDelay{30};

QString codeIn(const Event &whole, const QString &key)
{
    if (whole.is<event::CallStarted>())
        return whole.data["input"]["code"].toString();
    for (const ToolCall &call : whole.as<event::Assistant>().toolCalls) {
        if (call.key == key)
            return call.input["code"].toString();
    }
    return {};
}

} // namespace

ScriptPane::ScriptPane(Workbench &workbench)
    : m_workbench(workbench),
      m_tabs(named(new QTabWidget, "scriptTabs", "Views of the script")),
      m_code(named(new CodeView, "scriptCode", "Code of the script")),
      m_calls(new NestedCallTree(workbench)),
      m_console(named(new CodeView, "scriptConsole", "Console output of the script")),
      m_data(new DataView(workbench)),
      m_previous(iconButton("previousScript", "chevron-up", "Previous script")),
      m_next(iconButton("nextScript", "chevron-down", "Next script"))
{
    named(this, "scriptPane", "Script");
    m_code->setRevealsHiddenCharacters(true);
    m_code->setWrapped(true);
    m_console->setLineNumbersShown(false);
    m_console->setWrapped(true);
    m_tabs->addTab(m_code, "Code");
    m_tabs->addTab(m_calls, "Calls");
    m_tabs->addTab(m_console, "Console");
    m_tabs->addTab(m_data, "Data");
    m_tabs->setCornerWidget(makeStepper());
    addWidget(new EmptyState("code", "No script yet",
                             "When the model runs a script, its code, calls, console and data appear here."));
    addWidget(m_tabs);

    m_refresh.setSingleShot(true);
    m_refresh.setInterval(scriptRefreshDelay);
    m_refresh.callOnTimeout(this, &ScriptPane::refresh);
    connect(&workbench, &Workbench::selectionChanged, this, &ScriptPane::scheduleRefresh);
    connect(&workbench, &Workbench::callsChanged, this, [this](const QStringList &keys) {
        for (const QString &key : keys) {
            if (m_liveConsoles.contains(key) && m_workbench.timeline().call(key)->result)
                m_liveConsoles.remove(key);
        }
        scheduleRefresh();
    });
    connect(
        &workbench, &Workbench::outputStreamed, this,
        [this](const QString &key, OutputStream, const QByteArray &bytes) { collectConsole(key, bytes); });
    connect(&workbench, &Workbench::threadOpened, this, [this] {
        m_liveConsoles.clear();
        m_key.clear();
        scheduleRefresh();
    });
}

QWidget *ScriptPane::makeStepper()
{
    auto *stepper = new QWidget;
    auto *layout = new QHBoxLayout(stepper);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    const auto add = [&](QToolButton *button, int direction, const ActionSpec &command) {
        const auto step = [this, direction] { selectNeighbour(direction); };
        layout->addWidget(button);
        connect(button, &QToolButton::clicked, this, step);
        m_workbench.frame().addCommand(command, step);
    };
    add(m_previous, -1, {"goToPreviousScript", "Previous script", Menu::Go, "Alt+Shift+Up"});
    add(m_next, 1, {"goToNextScript", "Next script", Menu::Go, "Alt+Shift+Down"});
    return stepper;
}

void ScriptPane::showEvent(QShowEvent *)
{
    refresh();
}

void ScriptPane::scheduleRefresh()
{
    if (isVisible() && !m_refresh.isActive())
        m_refresh.start();
}

qsizetype ScriptPane::lastCallOfSelection() const
{
    const QList<Call> &calls = m_workbench.timeline().calls();
    const Selection &selection = m_workbench.selection();
    qint64 moment = selection.event;
    if (selection.kind == Selection::Kind::Snapshot) {
        const auto found = std::ranges::find_if(m_workbench.events(), [&](const Event &event) {
            return event.is<event::Snapshot>() && event.data["id"] == selection.id;
        });
        moment = found == m_workbench.events().end() ? 0 : found->id;
    } else if (const Call *call = m_workbench.timeline().call(selection.id)) {
        const Call *script = m_workbench.timeline().call(call->parentKey);
        return (script ? script : call) - calls.constData();
    }
    if (moment == 0)
        return calls.size() - 1;
    return std::ranges::upper_bound(calls, moment, {}, &Call::requestEvent) - calls.begin() - 1;
}

qsizetype ScriptPane::findScript(qsizetype from, int direction) const
{
    const QList<Call> &calls = m_workbench.timeline().calls();
    for (qsizetype index = from; index >= 0 && index < calls.size(); index += direction) {
        if (calls[index].script)
            return index;
    }
    return -1;
}

void ScriptPane::selectNeighbour(int direction)
{
    const qsizetype found = findScript(findScript(lastCallOfSelection(), -1) + direction, direction);
    if (found >= 0)
        m_workbench.select(Selection::call(m_workbench.timeline().calls()[found].request.key));
    m_workbench.frame().showDock("script");
}

void ScriptPane::refresh()
{
    const qsizetype shown = findScript(lastCallOfSelection(), -1);
    setCurrentIndex(shown < 0 ? 0 : 1);
    if (shown < 0)
        return;
    const Call &script = m_workbench.timeline().calls()[shown];
    m_previous->setEnabled(findScript(shown - 1, -1) >= 0);
    m_next->setEnabled(findScript(shown + 1, 1) >= 0);
    if (std::exchange(m_key, script.request.key) != script.request.key)
        showCode(script);
    showConsole(script);
    m_calls->showScript(script);
    m_data->showAt(script.result ? script.resultEvent : m_workbench.events().last().id);
}

// The timeline holds outlines, in which a long script is cut short.
void ScriptPane::showCode(const Call &script)
{
    m_code->setText({});
    m_console->setText({});
    m_consoleEvent = 0;
    const bool wasChanged = script.started && script.started->input;
    m_workbench.fetchEvent(wasChanged ? script.startEvent : script.requestEvent, this,
                           [this, key = m_key](const Event &whole) {
                               if (key == m_key)
                                   m_code->setText(codeIn(whole, key), "TypeScript");
                           });
}

void ScriptPane::showConsole(const Call &script)
{
    if (!script.result) {
        if (const QString live = QString::fromUtf8(m_liveConsoles.value(m_key)); live != m_console->text())
            m_console->updateText(live);
    } else if (std::exchange(m_consoleEvent, script.resultEvent) != script.resultEvent) {
        m_workbench.fetchEvent(script.resultEvent, this, [this](const Event &whole) {
            if (whole.id == m_consoleEvent)
                m_console->updateText(whole.as<event::ToolResult>().output);
        });
    }
}

void ScriptPane::collectConsole(const QString &key, const QByteArray &bytes)
{
    if (const Call *call = m_workbench.timeline().call(key); call && call->script && !call->result) {
        m_liveConsoles[key] += bytes;
        scheduleRefresh();
    }
}

} // namespace paddock
