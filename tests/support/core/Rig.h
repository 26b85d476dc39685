#pragma once

#include "core/engine/Engine.h"
#include "core/engine/Session.h"
#include "core/exchange/Export.h"
#include "tests/support/core/MockModel.h"
#include "tests/support/sandbox/Check.h"

namespace paddock::test {

// The real engine on throw-away folders, talking to a mock model.
//     Rig rig;
//     rig.start({{"mode", "auto"}});
//     rig.model.call("Bash", R"({"command": "echo hi"})");
//     rig.model.say("Done.");
//     QCOMPARE(rig.prompt("Go").reason, EndReason::Finished);
class Rig {
public:
    Rig();
    ~Rig();

    Folder home;
    Folder workspace;
    MockModel model;

    void configure(const QJsonObject &config); // writes the user's config.json; call it before start
    // Makes a thread on the workspace and the mock. The options have the keys of Settings.
    void start(QJsonObject options = {});
    // Shuts the engine down and opens a new one, as a new process would.
    void restart();

    Engine &engine() { return *m_engine; }
    Session &session();
    const QString &threadId() const { return m_thread; }

    event::End prompt(const QString &text = "Go");
    event::End resume(const QList<event::Answer> &answers = {});
    // Each answers the first pending interrupt.
    event::End approve();
    event::End deny(const QString &reason = {});

    QByteArray exported(ExportFormat format, const QString &thread = {}); // by default its own
    QList<Event> events();
    Timeline timeline(); // of the whole thread
    QList<event::Interrupt> pending() { return timeline().pendingInterrupts(); }

    template <typename Payload>
    QList<Payload> all()
    {
        QList<Payload> found;
        for (const Event &event : events()) {
            if (event.is<Payload>())
                found.append(event.as<Payload>());
        }
        return found;
    }

private:
    std::unique_ptr<Engine> m_engine;
    QString m_thread;
};

} // namespace paddock::test
