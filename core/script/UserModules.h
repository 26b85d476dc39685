#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class SandboxHost;
class ThreadState;

// The user's TypeScript files, kept loaded in one helper for all hooks and function tools of a thread.
// The helper starts at the first use, and again after it has failed or the configuration was reloaded.
class UserModules {
public:
    struct Request {
        QString file;
        QString name;       // of the exported function
        QJsonArray leading; // its first arguments
        QJsonObject given;  // its last argument, to which session, sandbox and storage are added
        Cancel cancel;
        decltype(Invocation::showOutput) showOutput; // for its console, which is otherwise a warning
    };

    UserModules(ThreadState &thread, SandboxHost &sandbox) : m_thread(thread), m_sandbox(sandbox) {}

    // The names of the functions that the file exports.
    Task<Result<QStringList>> exportsOf(QString file, Cancel cancel);
    // An error has the lines at which the function threw.
    Task<Result<QJsonValue>> call(Request request);
    // Ends the helper. The next use starts another.
    Task<> close();

private:
    class Host;
    std::shared_ptr<Host> host();

    ThreadState &m_thread;
    SandboxHost &m_sandbox;
    std::shared_ptr<Host> m_host;
};

} // namespace paddock
