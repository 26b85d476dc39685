#include "ui/conversation/ConversationPane.h"

#include "ui/conversation/ConversationFeed.h"
#include "ui/conversation/ConversationSearch.h"
#include "ui/conversation/InertView.h"
#include "ui/conversation/StartPage.h"
#include "ui/preview/PreviewTarget.h"
#include "ui/workbench/Workbench.h"

#include <QApplication>
#include <QClipboard>
#include <QDesktopServices>
#include <QGridLayout>
#include <QMenu>
#include <QRegularExpression>

namespace paddock {

ConversationPane::ConversationPane(Workbench &workbench)
    : m_workbench(workbench),
      m_feed(new ConversationFeed(workbench, this)),
      m_view(new InertView),
      m_start(new StartPage(workbench))
{
    // The start page covers the view, which so has its size and is ready for the first prompt.
    auto *layers = new QGridLayout(this);
    layers->setContentsMargins({});
    layers->setSpacing(0);
    layers->addWidget(new ConversationSearch(workbench, *m_feed), 0, 0);
    layers->addWidget(m_view, 1, 0);
    layers->addWidget(m_start, 1, 0);
    layers->setRowStretch(1, 1);
    m_view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    connect(m_view, &InertView::pageStarted, m_feed, &ConversationFeed::pageStarted);
    connect(m_view, &InertView::pageStarted, this, &ConversationPane::pageStarted);
    connect(m_view, &InertView::pageLost, m_feed, &ConversationFeed::pageLost);
    connect(m_feed, &ConversationFeed::updated, &m_view->link(), &PageLink::updated);
    connect(&m_view->link(), &PageLink::posted, this, &ConversationPane::receive);
    connect(m_feed, &ConversationFeed::stateChanged, this,
            [this] { m_start->setVisible(m_feed->rows().size() == 0); });
    addCommands();
}

void ConversationPane::addCommands()
{
    Frame &frame = m_workbench.frame();
    QAction *resume = frame.addCommand({"continueRun", "Continue", Menu::Run, "Ctrl+Alt+Return", "play"},
                                       [this] { m_workbench.resume(); });
    connect(m_feed, &ConversationFeed::stateChanged, resume,
            [this, resume] { resume->setEnabled(m_feed->canContinue()); });
    resume->setEnabled(false);
    frame.addCommand({"followTail", "Go to the latest message", Menu::Go, "Alt+End", "arrow-down"}, [this] {
        m_workbench.frame().showTab("conversation");
        followTail();
    });
}

void ConversationPane::followTail()
{
    m_feed->followTail();
}

void ConversationPane::receive(const QJsonObject &message)
{
    if (message.value("generation").toInt() != m_feed->generation())
        return; // about a thread that is no longer shown
    const QString type = message.value("type").toString();
    const int row = message.value("row").toInt(-1);
    const QString key = message.value("key").toString();
    const QString text = message.value("text").toString();
    if (type == "need")
        m_feed->request(message.value("rows").toArray());
    else if (type == "viewport")
        m_feed->setViewport(row, message.value("following").toBool());
    else if (type == "link")
        openLink(text);
    else if (type == "file")
        emit m_workbench.requests().openFile(text, message.value("line").toInt());
    else if (type == "copy")
        QApplication::clipboard()->setText(text);
    else if (type == "continue")
        m_workbench.resume();
    else if (type == "stop")
        m_workbench.stop();
    else if (type == "chooseModel")
        emit m_workbench.requests().chooseModel();
    else if (type == "takeBack")
        m_workbench.takeBackQueue();
    else if (!key.isEmpty())
        actOnRow(type, Selection::call(key));
    else if (row >= 0 && row < m_feed->rows().size())
        actOnRow(type, Selection::step(m_feed->rows().at(row).event));
    else
        actOnRow(type, {});
}

void ConversationPane::actOnRow(const QString &type, const Selection &moment)
{
    if (type == "toggle") {
        m_workbench.select(m_feed->toggleCall(moment.id) ? moment : Selection());
        if (const Call *call = m_workbench.timeline().call(moment.id);
            call && call->status() == CallStatus::Waiting && call->interrupt)
            emit m_workbench.requests().showInterrupt(call->interrupt->id);
    } else if (type == "inspect") {
        m_workbench.select(moment);
        m_workbench.frame().showDock("inspector");
    } else if (type == "output") {
        emit m_workbench.requests().showOutput(moment.id);
    } else if (type == "openThread") {
        if (const Call *call = m_workbench.timeline().call(moment.id))
            m_workbench.openThread(call->helperThread());
    } else if (type == "changes") {
        emit m_workbench.requests().showCallChanges(moment.id);
    } else if (type == "cancel") {
        m_workbench.cancelCall(moment.id);
    } else if (type == "edit") {
        emit editRequested(moment.event);
    } else if (type == "copyMessage") {
        m_workbench.fetchEvent(moment.event, this, [this](const Event &event) {
            QApplication::clipboard()->setText(event.data.value("text").toString());
            m_workbench.frame().showMessage("Copied.");
        });
    } else if (type == "bisect") {
        m_workbench.fetchEvent(moment.event, this, [this](const Event &event) {
            emit m_workbench.requests().bisect(event.as<event::Checked>().command);
        });
    } else if (type == "showAttempts") {
        if (const Event *event = m_workbench.findEvent(moment.event))
            emit m_workbench.requests().showAttempts(event->as<event::Attempts>().threads.value(0));
    } else if (type == "menu") {
        showMenu(moment);
    }
}

QMenu *ConversationPane::makeMenu()
{
    auto *menu = new QMenu(this);
    menu->setObjectName("conversationMenu");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    return menu;
}

// A link's text can say anything, so the user first sees where it leads.
void ConversationPane::openLink(const QString &target)
{
    const QUrl url(target);
    if (!QStringList{"http", "https", "mailto"}.contains(url.scheme())) {
        static const QRegularExpression place(R"(^(.*?)(?:(?::|#L)(\d+).*|#.*)?$)");
        const auto parts = place.match(QUrl::fromPercentEncoding(target.toUtf8()));
        if (!parts.captured(1).isEmpty())
            emit m_workbench.requests().openFile(parts.captured(1), parts.captured(2).toInt());
        return;
    }
    if (isLoopbackName(url.host()))
        return emit m_workbench.requests().preview(target);
    QMenu *menu = makeMenu();
    const QString shown = url.toString(QUrl::RemoveUserInfo | QUrl::FullyEncoded);
    menu->addAction(Theme::icon("external"),
                    "Open " + fontMetrics().elidedText(shown, Qt::ElideRight, 600).replace('&', "&&"), this,
                    [url] { QDesktopServices::openUrl(url); });
    menu->addAction(Theme::icon("copy"), "Copy the address", this,
                    [target] { QApplication::clipboard()->setText(target); });
    menu->popup(QCursor::pos() + QPoint(4, 4));
}

void ConversationPane::showMenu(const Selection &moment)
{
    QMenu *menu = makeMenu();
    if (m_view->hasSelection()) {
        menu->addAction(Theme::icon("copy"), "Copy", this,
                        [this] { m_view->triggerPageAction(QWebEnginePage::Copy); });
        menu->addAction(Theme::icon("chat"), "Send to the prompt", this,
                        [this] { emit m_workbench.requests().quote({}, m_view->selectedText()); });
    }
    if (moment.kind != Selection::Kind::None) {
        menu->addAction(Theme::icon("inspect"), "Inspect", this,
                        [this, moment] { actOnRow("inspect", moment); });
        menu->addSeparator();
        const auto offer = [&](const QString &icon, const QString &text, auto request) {
            menu->addAction(Theme::icon(icon), text, this,
                            [this, moment, request] { emit(m_workbench.requests().*request)(moment); })
                ->setEnabled(!m_workbench.currentThread().settings.workspace.isEmpty());
        };
        offer("undo",
              moment.kind == Selection::Kind::Call ? "Undo this call…" : "Undo this prompt's changes…",
              &Requests::undo);
        offer("restore", "Restore the files to this point…", &Requests::restore);
        offer("rewind", "Rewind to this point…", &Requests::rewind);
        offer("fork", "Fork from this point…", &Requests::fork);
        menu->addAction(Theme::icon("fork"), "Make several attempts from here…", this,
                        [this, moment] { emit m_workbench.requests().attempt(moment, {}); });
    }
    if (menu->isEmpty())
        menu->deleteLater();
    else
        menu->popup(QCursor::pos());
}

} // namespace paddock
