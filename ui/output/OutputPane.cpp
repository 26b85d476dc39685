#include "ui/output/OutputPane.h"

#include "ui/code/PaneColumn.h"
#include "ui/output/StoredOutput.h"
#include "ui/terminal/GridSearch.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QLabel>
#include <QPushButton>
#include <QStackedLayout>
#include <QToolButton>

namespace paddock {

namespace {

constexpr qsizetype keptPerRunningCall = 1 << 20;

bool isCommand(const Call &call)
{
    return call.started && (call.request.shape().kind == CallKind::Command ||
                            (call.result && call.result->details.contains("log")));
}

} // namespace

OutputPane::OutputPane(Workbench &workbench)
    : m_workbench(workbench),
      m_pages(new QStackedLayout(this)),
      m_view(named(new LogView, "outputView", "Output"))
{
    named(this, "outputPane", "Output");
    setFocusProxy(m_view);
    auto *page = new QWidget;
    paneColumn(page, makeHeader(), m_view);
    m_pages->addWidget(new EmptyState("output", "No output yet",
                                      "What the agent's commands print appears here as they run."));
    m_pages->addWidget(page);

    connect(&workbench, &Workbench::threadOpened, this, &OutputPane::reset);
    connect(&workbench, &Workbench::selectionChanged, this, &OutputPane::followSelection);
    connect(&workbench, &Workbench::callsChanged, this, &OutputPane::followCalls);
    connect(workbench.core().notifier(), &Notifier::outputStreamed, this, &OutputPane::keepOutput);
    connect(workbench.core().notifier(), &Notifier::eventAdded, this, &OutputPane::forgetOutput);
    connect(&workbench, &Workbench::threadChanged, this, &OutputPane::updateHeader);
    connect(&workbench, &Workbench::eventAdded, this,
            [this](const Event &event) { m_pinned &= !event.is<event::Prompt>(); });
    reset();
}

QLayout *OutputPane::makeHeader()
{
    m_icon = new IconLabel("output");
    m_status = named(plainLabel({}, Role::Muted), "outputStatus", "Status");
    m_title = named(new ElidedLabel, "outputTitle", "Command");
    m_legend = named(plainLabel("▍stderr", Role::Danger), "outputLegend", "Marked lines are standard error");
    m_legend->setToolTip(m_legend->accessibleName());
    QToolButton *copy = iconButton("copyOutputButton", "copy", "Copy output");
    QToolButton *quote =
        iconButton("quoteOutput", "chat", "Send the output, or what is selected of it, to the prompt");
    connect(quote, &QToolButton::clicked, this, [this] {
        const QString selected = m_view->selectedText();
        emit m_workbench.requests().quote("Output of " + m_title->text(),
                                          selected.isEmpty() ? m_view->text() : selected);
    });
    m_save = iconButton("saveLogButton", "export", "Save log…");
    m_showRunning = pushButton("showRunningCommand", "Show running");
    m_cancel = pushButton("cancelCommand", "Cancel", Role::Danger);
    m_cancel->setToolTip("End this command. The run goes on.");

    connect(copy, &QToolButton::clicked, this, &OutputPane::copyOutput);
    connect(m_save, &QToolButton::clicked, this, &OutputPane::saveLog);
    connect(m_cancel, &QPushButton::clicked, this, [this] { m_workbench.cancelCall(m_key); });
    connect(m_showRunning, &QPushButton::clicked, this, [this] {
        m_pinned = false;
        showCall(m_running.value(0));
    });

    QHBoxLayout *row = toolRow();
    row->setContentsMargins(10, 3, 6, 3);
    row->setSpacing(6);
    row->addWidget(m_icon);
    row->addWidget(m_status);
    row->addWidget(m_title, 1);
    for (QWidget *widget : std::initializer_list<QWidget *>{
             m_legend, m_showRunning, m_cancel, new GridSearch(m_view, "outputSearch"), quote, copy, m_save})
        row->addWidget(widget);
    return row;
}

void OutputPane::reset()
{
    m_running = m_live.value(m_workbench.currentThread().id).keys();
    m_pinned = false;
    showCall({});
    showCall(m_running.value(0, newestCommand()));
}

QString OutputPane::newestCommand(qint64 upToEvent) const
{
    const QList<Call> &calls = m_workbench.timeline().calls();
    const auto found = std::find_if(calls.rbegin(), calls.rend(), [&](const Call &call) {
        return (!upToEvent || call.requestEvent <= upToEvent) && isCommand(call);
    });
    return found == calls.rend() ? QString() : found->request.key;
}

void OutputPane::followSelection()
{
    const Selection &selection = m_workbench.selection();
    if (selection.kind == Selection::Kind::Snapshot) {
        const QList<event::Snapshot> &snapshots = m_workbench.timeline().snapshots();
        const auto snapshot = std::ranges::find(snapshots, selection.id, &event::Snapshot::id);
        if (snapshot == snapshots.end() || snapshot->key.isEmpty())
            return;
        showCall(snapshot->key);
    } else {
        showCall(selection.kind == Selection::Kind::Call ? selection.id : newestCommand(selection.event));
    }
    m_pinned = selection.kind != Selection::Kind::None && m_showsResult;
}

void OutputPane::followCalls(const QStringList &keys)
{
    for (const QString &key : keys) {
        const Call *call = m_workbench.timeline().call(key);
        if (!call || call->result)
            m_running.removeOne(key);
        else if (isCommand(*call) && !m_running.contains(key))
            m_running.append(key);
        if (call && call->result && key == m_key && !m_showsResult)
            loadResult(*call);
        else if (call && isCommand(*call) && !m_pinned && !m_running.contains(m_key))
            showCall(key);
    }
    updateHeader();
}

void OutputPane::keepOutput(const QString &thread, const QString &key, OutputStream stream,
                            const QByteArray &bytes)
{
    m_live[thread][key].add(stream, bytes, keptPerRunningCall);
    if (thread == m_workbench.currentThread().id)
        addOutput(key, stream, bytes);
}

void OutputPane::forgetOutput(const QString &thread, const Event &event)
{
    if (event.is<event::End>())
        m_live.remove(thread);
    else if (event.is<event::ToolResult>() && m_live.contains(thread))
        m_live[thread].remove(event.data["key"].toString());
}

void OutputPane::addOutput(const QString &key, OutputStream stream, const QByteArray &bytes)
{
    const Call *call = m_workbench.timeline().call(key);
    if (!call || call->result)
        return;
    if (!m_running.contains(key))
        m_running.append(key);
    if (key == m_key) {
        m_liveBytes += bytes.size();
        m_view->write(stream, bytes);
        if (stream == OutputStream::Err)
            m_legend->show();
    } else if (!m_pinned && !m_running.contains(m_key)) {
        showCall(key);
    }
}

void OutputPane::showCall(const QString &key)
{
    if (std::exchange(m_key, key) == key)
        return;
    ++m_generation;
    const RecentOutput live = m_live.value(m_workbench.currentThread().id).value(key);
    const Call *call = m_workbench.timeline().call(key);
    m_showsResult = false;
    m_liveBytes = live.bytes;
    m_legend->setVisible(std::ranges::count(live.chunks, OutputStream::Err, &LogChunk::stream) > 0);
    updateHeader();
    m_view->setOutput(live.chunks);
    if (call && call->result)
        loadResult(*call);
}

QString OutputPane::logPath() const
{
    const Call *call = m_workbench.timeline().call(m_key);
    // An imported thread can name anything here.
    const QString name =
        call && call->result ? QFileInfo(call->result->details["log"].toString()).fileName() : "";
    return name.isEmpty() ? name
                          : m_workbench.paths().logs(m_workbench.currentThread().conversation) + '/' + name;
}

void OutputPane::loadResult(const Call &call)
{
    m_showsResult = true;
    if (logPath().isEmpty()) {
        if (m_liveBytes == 0)
            showResultText(call);
        return;
    }
    QCoro::connect(onWorker([path = logPath()] { return StoredOutput::load(path); }), this,
                   [this, generation = m_generation](const Result<StoredOutput> &stored) {
                       const Call *shown = m_workbench.timeline().call(m_key);
                       if (generation != m_generation || !shown)
                           return;
                       // What came live stays, with its scroll position, when nothing of it can be missing.
                       constexpr qsizetype neverSkipped = 256 << 10;
                       if (!stored)
                           showResultText(*shown);
                       else if (stored->bytes != m_liveBytes || m_liveBytes > neverSkipped)
                           m_view->setOutput(stored->chunks);
                       m_legend->setVisible(stored && stored->hasErrors);
                   });
}

void OutputPane::showResultText(const Call &call)
{
    m_workbench.fetchEvent(call.resultEvent, this, [this, generation = m_generation](const Event &event) {
        if (generation == m_generation)
            m_view->setOutput({{OutputStream::Out, event.data["output"].toString().toUtf8()}});
    });
}

void OutputPane::updateHeader()
{
    const Call *call = m_workbench.timeline().call(m_key);
    m_pages->setCurrentIndex(call ? 1 : 0);
    if (!call)
        return;
    const StatusLook look = statusLook(*call);
    const CallSummary summary = summarizeCall(*call);
    const QJsonObject details = call->result ? call->result->details : QJsonObject();
    const bool leftRunning = call->request.shape().kind == CallKind::Command && details.contains("processId");
    m_icon->setIcon(look.icon, look.color);
    m_status->setText(look.word + (leftRunning ? " (see Processes)" : ""));
    m_title->setText(call->request.shape().kind == CallKind::Command ? summary.target
                                                                     : summary.verb + ' ' + summary.target);
    m_save->setEnabled(!logPath().isEmpty());
    m_cancel->setVisible(call->status() == CallStatus::Running && m_workbench.isRunning());
    m_showRunning->setVisible(!m_running.isEmpty() && !m_running.contains(m_key));
}

void OutputPane::copyOutput()
{
    const QString selected = m_view->selectedText();
    QApplication::clipboard()->setText(selected.isEmpty() ? m_view->text() : selected);
    m_workbench.frame().showMessage(selected.isEmpty() ? "Copied the output." : "Copied the selection.");
}

void OutputPane::saveLog()
{
    if (logPath().isEmpty()) {
        m_workbench.frame().showMessage("Only a finished command that printed something has a log.");
        return;
    }
    auto *dialog = new QFileDialog(this, "Save log – Paddock", QDir::home().filePath("output.log"));
    dialog->setObjectName("saveLogDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    connect(dialog, &QFileDialog::fileSelected, this, [this, path = logPath()](const QString &target) {
        QCoro::connect(onWorker([=] { return StoredOutput::save(path, target); }), this,
                       [this, target](const Result<> &saved) {
                           if (saved)
                               m_workbench.frame().showMessage("Saved " + target);
                           else
                               m_workbench.showError(saved.error());
                       });
    });
    dialog->open();
}

void OutputPane::find()
{
    emit m_view->findRequested();
}

} // namespace paddock
