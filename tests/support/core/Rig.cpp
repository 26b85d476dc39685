#include "tests/support/core/Rig.h"

namespace paddock::test {

Rig::Rig()
{
    restart();
}

Rig::~Rig()
{
    await(m_engine->shutDown());
}

void Rig::configure(const QJsonObject &config)
{
    home.write("config.json", jsonText(config));
}

void Rig::start(QJsonObject options)
{
    if (!options.contains("workspace") && !options.contains("scope"))
        options["workspace"] = workspace.path();
    if (!options.contains("model"))
        options["model"] = model.choice();
    m_thread = must(m_engine->createThread(options)).id;
}

void Rig::restart()
{
    if (m_engine)
        await(m_engine->shutDown());
    m_engine.reset();
    m_engine = must(Engine::open({home.path(), home.path()}));
}

Session &Rig::session()
{
    if (m_thread.isEmpty())
        start();
    return *must(m_engine->session(m_thread));
}

event::End Rig::prompt(const QString &text)
{
    return must(session().prompt({text}));
}

event::End Rig::resume(const QList<event::Answer> &answers)
{
    return must(session().resume(answers));
}

event::End Rig::approve()
{
    return resume({{pending().value(0).id, Decision::Approve}});
}

event::End Rig::deny(const QString &reason)
{
    return resume({{pending().value(0).id, Decision::Deny, {}, reason}});
}

QByteArray Rig::exported(ExportFormat format, const QString &thread)
{
    QByteArray all;
    must(exportThread(m_engine->journal(), thread.isEmpty() ? m_thread : thread, format, {},
                      [&](const QByteArray &bytes) { all += bytes; }));
    return all;
}

QList<Event> Rig::events()
{
    return must(m_engine->journal().events(m_thread));
}

Timeline Rig::timeline()
{
    Timeline timeline;
    for (const Event &event : events())
        timeline.add(event);
    return timeline;
}

} // namespace paddock::test
