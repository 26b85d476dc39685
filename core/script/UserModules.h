#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class Session;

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

    explicit UserModules(Session &session) : m_session(session) {}

    // The names of the functions that the file exports.
    Task<Result<QStringList>> exportsOf(QString file, Cancel cancel);
    // An error has the lines at which the function threw.
    Task<Result<QJsonValue>> call(Request request);
    Task<> close();

private:
    class Host;
    std::shared_ptr<Host> host();

    Session &m_session;
    std::shared_ptr<Host> m_host;
};

} // namespace paddock
