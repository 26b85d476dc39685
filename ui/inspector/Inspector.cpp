#include "ui/inspector/Inspector.h"

#include "ui/changes/SnapshotDiff.h"
#include "ui/code/PaneColumn.h"
#include "ui/diff/DiffView.h"
#include "ui/inspector/ReportPages.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QTabWidget>
#include <QToolButton>

namespace paddock {
namespace {

// Network requests are events of their own, so the call does not hold them.
void addNetworkFacts(Report &report, const QList<Event> &events, const Call &call)
{
    QStringList lines;
    auto event = std::ranges::lower_bound(events, call.requestEvent, {}, &Event::id);
    for (; event != events.end() && (call.resultEvent == 0 || event->id < call.resultEvent); ++event) {
        if (!event->is<event::NetworkRequest>())
            continue;
        if (const auto request = event->as<event::NetworkRequest>(); request.key == call.request.key)
            lines << QString("%1:%2 %3 (%4)")
                         .arg(request.host, QString::number(request.port),
                              request.allowed ? "allowed" : "refused", request.decidedBy);
    }
    lines.removeDuplicates();
    addFact(report, QObject::tr("Network"), lines.join('\n'));
}

} // namespace

Inspector::Inspector(Workbench &workbench, Place place)
    : m_workbench(workbench),
      m_empty(new EmptyState("inspect", {}, {})),
      m_icon(new IconLabel("inspect")),
      m_title(named(new ElidedLabel(Role::Heading), "inspectorTitle", tr("What is inspected"))),
      m_toStep(iconButton("inspectStep", "model", tr("Inspect the model step that asked for this call"))),
      m_tabs(named(new QTabWidget, "inspectorTabs", tr("Inspector"))),
      m_facts(new FactsPage),
      m_input(new TextPage("inspectorInput")),
      m_output(new TextPage("inspectorOutput")),
      m_diff(named(new DiffView, "inspectorDiff", tr("Diff"))),
      m_reload(this, 10, [this] { load(); })
{
    setObjectName(place == Place::Dock ? "inspectorPane" : "inspectorTab");
    addWidget(m_empty);
    addWidget(buildBody(place));
    showNothing();

    connect(m_toStep, &QToolButton::clicked, this, [this] {
        const Call *call = m_workbench.timeline().call(m_workbench.selection().id);
        while (call && !call->parentKey.isEmpty())
            call = m_workbench.timeline().call(call->parentKey);
        if (call)
            m_workbench.select(Selection::step(call->requestEvent));
    });
    connect(&workbench, &Workbench::selectionChanged, &m_reload, &WhenVisible::request);
    connect(&workbench, &Workbench::threadOpened, &m_reload, &WhenVisible::request);
    connect(&workbench, &Workbench::callsChanged, this, [this](const QStringList &keys) {
        if (keys.contains(m_workbench.selection().id))
            m_reload.request();
    });
    m_reload.request();
}

QWidget *Inspector::buildBody(Place place)
{
    QHBoxLayout *heading = toolRow();
    heading->setContentsMargins(10, 3, 4, 0);
    heading->addWidget(m_icon);
    heading->addWidget(m_title, 1);
    heading->addStrut(m_toStep->sizeHint().height());
    heading->addWidget(m_toStep);
    if (place == Place::Dock) {
        QToolButton *enlarge = iconButton("enlargeInspector", "external", tr("Open in a larger tab"));
        connect(enlarge, &QToolButton::clicked, this, [this] { openAsTab(m_workbench); });
        heading->addWidget(enlarge);
    }

    m_diff->setWrapped(true);
    m_diff->setRevealsHiddenCharacters(true);
    m_tabs->addTab(m_facts, tr("Details"));
    m_tabs->addTab(m_input, {});
    m_tabs->addTab(m_output, {});
    m_tabs->addTab(m_diff, tr("Diff"));
    auto *body = new QWidget;
    paneColumn(body, heading, m_tabs);
    return body;
}

void Inspector::openAsTab(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    if (!frame.tab("inspector"))
        frame.addTab({"inspector", tr("Inspector"), "inspect"}, new Inspector(workbench, Place::Tab));
    frame.showTab("inspector");
}

void Inspector::load()
{
    m_work.restart();
    const Selection selection = m_workbench.selection();
    const Timeline &timeline = m_workbench.timeline();
    m_toStep->setVisible(selection.kind == Selection::Kind::Call);
    if (const Call *call = timeline.call(selection.id); call && selection.kind == Selection::Kind::Call)
        loadCall(*call);
    else if (const Event *event = m_workbench.findEvent(selection.event))
        loadStep(*event);
    else if (const qsizetype index = indexOfSnapshot(timeline, selection.id); index >= 0)
        loadSnapshot(index);
    else
        showNothing();
}

void Inspector::loadCall(const Call &call)
{
    const StatusLook look = statusLook(call);
    setHeading(look.icon, look.color, describeCall(call));
    m_workbench.core().readJournal([call](Journal &journal) { return reportOnCall(journal, call); }, this,
                                   [this, call, cancel = m_work.token()](Result<Report> report) {
                                       if (cancel.stop_requested())
                                           return;
                                       if (report) {
                                           report->roots =
                                               rootsOfCall(m_workbench.timeline(), call.request.key);
                                           addNetworkFacts(*report, m_workbench.events(), call);
                                       }
                                       present(report);
                                   });
}

void Inspector::loadStep(const Event &event)
{
    int number = 1;
    qint64 previous = 0;
    for (const Event &earlier : m_workbench.events()) {
        if (earlier.id < event.id && earlier.is<event::Assistant>() &&
            !earlier.data.contains("continuesStep")) {
            previous = earlier.id;
            ++number;
        }
    }
    if (event.is<event::Prompt>())
        setHeading("user", Color::Accent, tr("Your prompt"));
    else
        setHeading("model", Color::Model,
                   event.is<event::Compaction>() ? tr("Summary of the history")
                   : event.is<event::Spending>() ? tr("A request on the side")
                                                 : tr("Model step %1").arg(number));
    m_workbench.core().readJournal(
        [id = event.id, previous](Journal &journal) { return reportOnStep(journal, id, previous); }, this,
        [this, cancel = m_work.token()](const Result<Report> &report) {
            if (!cancel.stop_requested())
                present(report);
        });
}

void Inspector::loadSnapshot(qsizetype index)
{
    const QList<event::Snapshot> &snapshots = m_workbench.timeline().snapshots();
    setHeading("snapshot", Color::Accent, describeMoment(m_workbench, m_workbench.selection()));
    Report report = reportOnSnapshot(snapshots[index]);
    report.roots = {snapshots[std::max<qsizetype>(0, index - 1)].root, snapshots[index].root};
    present(report);
}

void Inspector::setHeading(const QString &icon, Color color, const QString &text)
{
    m_icon->setIcon(icon, color);
    m_title->setText(text);
}

void Inspector::present(const Result<Report> &report)
{
    if (!report) {
        m_empty->setText(tr("This cannot be read"), report.error().message);
        setCurrentWidget(m_empty);
        return;
    }
    m_facts->setReport(*report);
    const int chosen = m_tabs->currentIndex();
    // Texts are set last: setTabVisible makes a tab bar forget that it needs a new layout.
    m_tabs->setTabVisible(m_tabs->indexOf(m_diff), !report->diffPlaceholder.isEmpty());
    for (const auto &[page, text] : {std::pair(m_input, report->input), {m_output, report->output}}) {
        page->setReportText(text);
        m_tabs->setTabVisible(m_tabs->indexOf(page), !text.title.isEmpty());
        m_tabs->setTabText(m_tabs->indexOf(page), text.title);
    }
    m_tabs->setCurrentIndex(m_tabs->isTabVisible(chosen) ? chosen : 0);
    const bool isStep = m_workbench.selection().kind == Selection::Kind::Step;
    m_tabs->setTabToolTip(m_tabs->indexOf(m_diff), isStep ? tr("What changed since the request before")
                                                          : tr("What changed in the files"));

    m_diff->setPlaceholderText(report->diffPlaceholder);
    if (report->roots.differs())
        m_work.then(diffSnapshots(&m_workbench, report->roots, m_work.token()),
                    [this](const QList<FileDiff> &files) { m_diff->setFiles(files); });
    else
        m_diff->setFiles(report->diff);
    setCurrentIndex(1);
}

void Inspector::showNothing()
{
    m_empty->setText(tr("Nothing is selected"),
                     tr("Choose a call or a model step to see its input, result, timing and approval."));
    setCurrentWidget(m_empty);
}

} // namespace paddock
