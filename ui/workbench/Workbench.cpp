#include "ui/workbench/Workbench.h"

#include "core/engine/Session.h"
#include "core/thread/Folders.h"
#include "ui/workbench/Desk.h"

#include <QDir>
#include <algorithm>

namespace paddock {

namespace {

struct LoadedThread {
    Thread thread;
    QList<Event> events;
    Timeline timeline;
};

struct ThreadLists {
    QList<Thread> threads;
    QList<PendingInterrupt> inbox;
    std::optional<Thread> current;
};

// What a thread is doing that its events do not say, kept also while another is shown.
struct LiveState {
    Activity activity;
    QStringList queue;
    QStringList warnings; // the last few, until they have been seen
};

Result<LoadedThread> loadThread(Journal &journal, const QString &id)
{
    auto thread = journal.thread(id);
    if (!thread)
        return fail(thread.error());
    auto events = journal.events(thread->id, Journal::Detail::Outline);
    if (!events)
        return fail(events.error());
    LoadedThread loaded{*thread, std::move(*events)};
    for (const Event &event : std::as_const(loaded.events))
        loaded.timeline.add(event);
    return loaded;
}

Result<ThreadLists> loadLists(Journal &journal, const QString &current)
{
    const auto threads = journal.threads();
    const auto inbox = journal.pendingInterrupts();
    if (!threads || !inbox)
        return fail(threads ? inbox.error() : threads.error());
    ThreadLists lists{*threads, *inbox};
    if (const auto thread = journal.thread(current); thread && !current.isEmpty())
        lists.current = *thread;
    return lists;
}

} // namespace

QString userFolder(const Thread &thread)
{
    const Settings &settings = thread.settings;
    return settings.scope.isEmpty() || !settings.origin.isEmpty() ? projectFolder(settings) : QString();
}

struct Workbench::Private {
    Workbench &q;
    QString folder;
    LoadedThread current;
    Selection selection;
    ThreadLists lists;
    QHash<QString, LiveState> live;
    LiveState shownLive;
    QStringList recent;
    std::unique_ptr<Desk> desk;

    int opening = 0;      // numbers the loads, so that a stale one is dropped
    QString loading;      // the thread being read
    QList<Event> arrived; // its events, meanwhile
    bool listing = false;
    bool listsStale = false;

    bool isCurrent(const QString &id) const { return id == current.thread.id; }
    void connectCore();
    int beginOpening(const QString &id);
    void show(LoadedThread loaded);
    void warn(const QString &id, const QString &text);
    void showWarnings();
    void moveAttention();
    void receive(const QString &id, const Event &event);
    void append(const Event &event);
    void refreshLists();
    void applyLists(ThreadLists fresh);
};

Workbench::Workbench(CoreClient &core, Frame &frame) : m_core(core), m_frame(frame), d(new Private{*this})
{
    d->connectCore();
    d->desk = std::make_unique<Desk>(*this);
    d->refreshLists();
}

Workbench::~Workbench()
{
    // The desk has them, and the agent is not to get them as well.
    m_core.inEngine(
        [](Engine &engine) {
            for (const auto &session : engine.openSessions())
                session->state.takeQueuedPrompts();
        },
        nullptr, [](const Result<> &) {});
}

Desk &Workbench::desk() const
{
    return *d->desk;
}

void Workbench::Private::connectCore()
{
    const Notifier *core = q.m_core.notifier();
    const auto relay = [&](auto from, auto to) { connect(core, from, &q, to); };
    relay(&Notifier::threadsChanged, [this] { refreshLists(); });
    relay(&Notifier::eventAdded, [this](const QString &id, const Event &event) { receive(id, event); });
    relay(&Notifier::headMoved, [this](const QString &id) {
        if (loading.isEmpty() ? isCurrent(id) : id == loading)
            q.openThread(id);
    });
    relay(&Notifier::queueChanged, [this](const QString &id, const QStringList &prompts) {
        live[id].queue = prompts;
        if (isCurrent(id)) {
            shownLive.queue = prompts;
            emit q.queueChanged();
        }
    });
    relay(&Notifier::activityChanged, [this](const QString &id, const Activity &activity) {
        live[id].activity = activity;
        if (isCurrent(id)) {
            shownLive.activity = activity;
            emit q.activityChanged();
        }
    });
    relay(&Notifier::textStreamed, [this](const QString &id, const QString &text, const QString &thought) {
        if (isCurrent(id))
            emit q.textStreamed(text, thought);
    });
    relay(&Notifier::outputStreamed,
          [this](const QString &id, const QString &key, OutputStream stream, const QByteArray &bytes) {
              if (isCurrent(id))
                  emit q.outputStreamed(key, stream, bytes);
          });
    relay(&Notifier::sandboxChanged, [this](const QString &id) {
        if (isCurrent(id))
            emit q.sandboxChanged();
    });
    relay(&Notifier::filesChanged, [this](const QString &id) {
        if (isCurrent(id))
            emit q.filesChanged();
    });
    relay(&Notifier::warned, [this](const QString &id, const QString &text) {
        warn(id.isEmpty() ? current.thread.id : id, text);
    });
}

void Workbench::Private::warn(const QString &id, const QString &text)
{
    constexpr int maxWarnings = 3;
    QStringList &warnings = live[id].warnings;
    warnings.removeAll(text);
    warnings.append(text);
    if (warnings.size() > maxWarnings)
        warnings.removeFirst();
    if (isCurrent(id))
        showWarnings();
}

void Workbench::Private::showWarnings()
{
    if (const QStringList warnings = live.value(current.thread.id).warnings; !warnings.isEmpty())
        q.m_frame.showBanner({"warning", warnings.join('\n'), Color::Warning});
}

// Gives up the load before it. The id is empty for a thread that has yet to be made.
int Workbench::Private::beginOpening(const QString &id)
{
    loading = id;
    arrived.clear();
    return ++opening;
}

void Workbench::openFolder(const QString &folder)
{
    if (!folder.isEmpty())
        return newConversation({{"workspace", folder}});
    d->folder.clear();
    newConversation();
}

void Workbench::resumeInFolder(const QString &folder)
{
    const auto waitingThread = [folder](Journal &journal) {
        return journal.threads().map([real = QDir(folder).canonicalPath()](const QList<Thread> &threads) {
            const auto found = std::ranges::find_if(threads, [&](const Thread &thread) {
                return thread.status == ThreadStatus::Paused && !real.isEmpty() && userFolder(thread) == real;
            });
            return found == threads.end() ? QString() : found->id;
        });
    };
    m_core.readJournal(waitingThread, this, [this, folder](const Result<QString> &id) {
        if (id && !id->isEmpty())
            openThread(*id);
        else
            openFolder(folder);
    });
}

QJsonObject attendedOptions(QJsonObject options)
{
    options.insert("defaults", QJsonObject{{"network", nameOf(Network::Ask)}});
    return options;
}

void Workbench::newConversation(const QJsonObject &options, std::function<void()> then)
{
    const int ticket = d->beginOpening({});
    QJsonObject all = attendedOptions(options);
    if (!all.contains("workspace") && !all.contains("scope")) {
        if (d->folder.isEmpty())
            return d->show({});
        all.insert("workspace", d->folder);
    }
    m_core.inEngine([all](Engine &engine) { return engine.createThread(all); }, this,
                    [this, ticket, then = std::move(then)](const Result<Thread> &draft) {
                        if (!draft)
                            showError(draft.error());
                        else if (ticket == d->opening)
                            openThread(draft->id, then);
                    });
}

void Workbench::openThread(const QString &id, std::function<void()> then)
{
    const int ticket = d->beginOpening(id);
    m_core.readJournal([id](Journal &journal) { return loadThread(journal, id); }, this,
                       [this, then = std::move(then), ticket](Result<LoadedThread> loaded) {
                           if (ticket != d->opening)
                               return;
                           d->loading.clear();
                           if (!loaded)
                               return showError(loaded.error());
                           d->show(std::move(*loaded));
                           if (then)
                               then();
                       });
}

void Workbench::closeThread(const QString &id)
{
    m_core.inEngine([id](Engine &engine) { return engine.closeSession(id); }, this, [](const Result<> &) {});
    d->live.remove(id);
    d->recent.removeAll(id); // a pane may open it again before the next thread shows
    if (d->isCurrent(id))
        newConversation();
}

void Workbench::Private::show(LoadedThread loaded)
{
    const QString before = current.thread.id;
    if (current.events.isEmpty()) // a draft that was never used ends when it is left
        recent.removeAll(before);
    current = std::move(loaded);
    const QString id = current.thread.id;
    // After a look at a folder of Paddock's own, such as a sample, new conversations still work in the
    // user's.
    if (const QString own = userFolder(current.thread);
        !own.isEmpty() &&
        (folder.isEmpty() || !own.startsWith(QFileInfo(q.paths().data).canonicalFilePath() + '/')))
        folder = own;
    selection = {};
    shownLive = live.value(id);
    moveAttention();
    emit q.threadOpened();
    if (before != id) {
        live[before].warnings.clear();
        showWarnings();
    }
    for (const Event &event : std::exchange(arrived, {}))
        receive(id, event);
    refreshLists();
}

void Workbench::Private::moveAttention()
{
    // Going back and forth between a few threads keeps their sandboxes.
    constexpr int warmThreads = 3;
    const QString id = current.thread.id;
    recent.removeAll(id);
    recent = (QStringList(id) + recent).mid(0, warmThreads);
    q.m_core.attend(recent, current.events.isEmpty() ? 0 : current.events.last().id);
}

void Workbench::Private::receive(const QString &id, const Event &event)
{
    if (id == loading) {
        arrived.append(event);
    } else if (isCurrent(id) && !q.findEvent(event.id)) {
        if (event.parent == (current.events.isEmpty() ? 0 : current.events.last().id))
            append(event);
        else if (loading.isEmpty())
            q.openThread(id);
    }
}

void Workbench::Private::append(const Event &event)
{
    current.events.append(event.outline());
    current.thread.head = event.id;
    const QStringList keys = current.timeline.add(current.events.last());
    emit q.eventAdded(event);
    if (!keys.isEmpty())
        emit q.callsChanged(keys);
}

void Workbench::Private::refreshLists()
{
    listsStale = listing;
    if (std::exchange(listing, true))
        return;
    q.m_core.readJournal([id = current.thread.id](Journal &journal) { return loadLists(journal, id); }, &q,
                         [this](Result<ThreadLists> fresh) {
                             listing = false;
                             if (listsStale)
                                 refreshLists();
                             if (fresh)
                                 applyLists(std::move(*fresh));
                             else
                                 q.showError(fresh.error());
                         });
}

void Workbench::Private::applyLists(ThreadLists fresh)
{
    lists = std::move(fresh);
    if (lists.current && isCurrent(lists.current->id)) {
        Thread &shown = current.thread;
        const Thread &stored = *lists.current;
        if (std::tie(shown.title, shown.status, shown.settings) !=
            std::tie(stored.title, stored.status, stored.settings)) {
            shown.title = stored.title;
            shown.status = stored.status;
            shown.settings = stored.settings;
            emit q.threadChanged();
        }
    }
    emit q.listsChanged();
}

const Event *Workbench::findEvent(qint64 id) const
{
    const auto found = std::ranges::lower_bound(events(), id, {}, &Event::id);
    return found != events().end() && found->id == id ? &*found : nullptr;
}

void Workbench::fetchEvent(qint64 id, QObject *context, std::function<void(const Event &)> done)
{
    m_core.inEngine([id](Engine &engine) { return engine.journal().event(id); }, context,
                    [this, done = std::move(done)](const Result<Event> &whole) {
                        if (whole)
                            done(*whole);
                        else
                            showError(whole.error());
                    });
}

void Workbench::select(const Selection &selection)
{
    if (std::exchange(d->selection, selection) != selection)
        emit selectionChanged(selection);
}

void Workbench::sendPrompt(const event::Prompt &prompt)
{
    m_frame.hideBanner("error");
    d->live[currentThread().id].warnings.clear();
    m_core.inSession(
        currentThread().id, [prompt](Session &session) { return session.prompt(prompt); }, this,
        [this, prompt, thread = currentThread()](const Result<event::End> &end) {
            if (end)
                return;
            showError(end.error());
            emit promptReturned(thread, prompt);
        });
}

void Workbench::stopAndSend(const event::Prompt &prompt)
{
    m_core.inSession(
        currentThread().id, [](Session &session) { return session.cancel(); }, this,
        [this, thread = currentThread(), prompt](const Result<> &) {
            if (thread.id != currentThread().id)
                emit promptReturned(thread, prompt);
            else if (prompt.text.trimmed().isEmpty() && prompt.images.isEmpty())
                resume(); // with what was queued
            else
                sendPrompt(prompt);
        });
}

void Workbench::takeBackQueue()
{
    m_core.inSession(
        currentThread().id, [](Session &session) { return session.state.takeQueuedPrompts(); }, this,
        [this, thread = currentThread()](const Result<QList<event::Prompt>> &taken) {
            for (const event::Prompt &prompt : taken.value_or(QList<event::Prompt>()))
                emit promptReturned(thread, prompt);
        });
}

void Workbench::resume(const QList<event::Answer> &answers)
{
    m_frame.hideBanner("error");
    inSession([answers](Session &session) { return session.resume(answers); });
}

void Workbench::stop()
{
    inSession([](Session &session) { return session.cancel(); });
}

void Workbench::cancelCall(const QString &key)
{
    inSession([key](Session &session) { session.cancelCall(key); });
}

void Workbench::compact()
{
    inSession([](Session &session) { return session.compact(); });
}

void Workbench::changeSettings(const QJsonObject &options)
{
    inSession([options](Session &session) { return session.state.changeSettings(options); });
}

void Workbench::remember(const QJsonObject &options)
{
    inSession([options](Session &session) { return session.state.remember(options); }, this,
              [this](const Result<> &kept) {
                  kept ? m_frame.showMessage("New conversations in this project start with that.")
                       : showError(kept.error());
              });
}

void Workbench::showError(const Error &error)
{
    if (error.kind != Error::Kind::Cancelled)
        m_frame.showBanner({"error", error.message, Color::Danger});
}

const QString &Workbench::folder() const
{
    return d->folder;
}

const QList<Thread> &Workbench::threads() const
{
    return d->lists.threads;
}

const QList<PendingInterrupt> &Workbench::inbox() const
{
    return d->lists.inbox;
}

bool Workbench::hasThread() const
{
    return !d->current.thread.id.isEmpty();
}

const Thread &Workbench::currentThread() const
{
    return d->current.thread;
}

const QList<Event> &Workbench::events() const
{
    return d->current.events;
}

const Timeline &Workbench::timeline() const
{
    return d->current.timeline;
}

bool Workbench::isRunning() const
{
    return d->current.thread.status == ThreadStatus::Running;
}

const Activity &Workbench::activity() const
{
    return d->shownLive.activity;
}

const QStringList &Workbench::queuedPrompts() const
{
    return d->shownLive.queue;
}

const Selection &Workbench::selection() const
{
    return d->selection;
}

} // namespace paddock
