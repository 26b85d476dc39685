#include "core/tools/mcp/McpSignIn.h"

#include "core/engine/Session.h"
#include "ui/workbench/Panes.h"
#include "ui/workbench/Workbench.h"

#include <QDesktopServices>

namespace paddock {

namespace {

Task<Result<QString>> signInTo(Session *session, QString server, std::function<void(const QUrl &)> show)
{
    const auto spec = McpSpec::read(session->state.config().section("mcpServers")[server].toObject(),
                                    session->state.secrets());
    if (!spec)
        co_return fail(spec.error());
    co_return co_await mcp::signIn(*spec, show, session->tasks.cancellation());
}

void signIn(Workbench &workbench, const QString &server)
{
    const auto show = CoreClient::callback(&workbench, [&workbench, server](const QUrl &page) {
        QDesktopServices::openUrl(page);
        workbench.frame().showBanner({"signIn", "Finish signing in to " + server + " in your browser."});
    });
    workbench.inSession([=](Session &session) { return signInTo(&session, server, show); }, &workbench,
                        [&workbench, server](const Result<QString> &warning) {
                            workbench.frame().hideBanner("signIn");
                            if (!warning)
                                return workbench.showError(warning.error());
                            workbench.frame().showBanner(
                                {"signIn",
                                 QString("Signed in to %1. Its tools come with your next prompt. %2")
                                     .arg(server, *warning)
                                     .trimmed(),
                                 warning->isEmpty() ? Color::Success : Color::Warning});
                        });
}

} // namespace

void installMcpSignIn(Workbench &workbench)
{
    QObject::connect(&workbench, &Workbench::eventAdded, &workbench, [&workbench](const Event &event) {
        const QString server = event.is<event::Notice>() ? event.data["signIn"].toString() : QString();
        if (!server.isEmpty())
            workbench.frame().showBanner(
                {"signIn",
                 "The MCP server " + server + " wants you to sign in.",
                 Color::Accent,
                 {{"Sign in", [&workbench, server] { signIn(workbench, server); }}}});
    });
}

} // namespace paddock
