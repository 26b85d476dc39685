#pragma once

#include "app/cli/editor/Choices.h"
#include "app/cli/editor/Updates.h"
#include "core/engine/Engine.h"
#include "core/net/JsonRpcPeer.h"

namespace paddock::cli {

// One thread as a session of an editor. It also tells of what other processes do in it.
class EditorThread {
public:
    EditorThread(Engine &engine, JsonRpcPeer &editor, std::shared_ptr<Session> session);

    // Gives its modes and options.
    Task<Result<Json>> open(bool replays);
    Task<Result<Json>> prompt(Json blocks);
    Result<Json> choose(const QString &option, const QString &value);
    void cancel();
    // Leaves what waits for an answer pending.
    Task<> close();

private:
    using Asking = Deferred<Result<std::optional<event::Answer>>>;

    void tell(const QList<Json> &updates);
    void follow(const Event &event);
    void followSettings();
    QList<event::Interrupt> pending() const;
    Task<Result<event::End>> begin(event::Prompt prompt, QString typed);
    Task<Result<event::End>> undo(QString scope);
    Task<Result<event::End>> answerUntilEnd(Result<event::End> end);
    Asking asking(const event::Interrupt &interrupt);
    Task<Result<std::optional<event::Answer>>> ask(event::Interrupt interrupt);
    Task<> answerLive(event::Interrupt interrupt);
    Json stopReasonOf(const event::End &end);

    JsonRpcPeer &m_editor;
    std::shared_ptr<Session> m_session;
    std::shared_ptr<void> m_pin;
    std::shared_ptr<void> m_subscription;
    Choices m_choices;
    Updates m_updates;
    Json m_toldOptions;
    std::optional<std::stop_source> m_turn;
    bool m_hasOwnPrompt = false; // which the editor shows already
    QHash<QString, Asking> m_asking;
    QHash<QString, std::stop_source> m_stopAsking;
    QSet<QString> m_standingAlone; // the interrupts that are shown as calls of their own
    Deferred<event::End> m_nextEnd;
    TaskScope m_tasks;
    QObject m_connections;
};

} // namespace paddock::cli
