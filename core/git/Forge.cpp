#include "core/git/Forge.h"

#include "core/engine/Session.h"
#include "sandbox/drivers/HostPrograms.h"

#include <QRegularExpression>

namespace paddock {

namespace {

constexpr qsizetype keptLogLines = 150;

Task<Result<QByteArray>> gh(Session &session, QStringList arguments, QByteArray input, Cancel cancel)
{
    const auto checkout = co_await Checkout::forChanges(session, cancel);
    if (!checkout)
        co_return fail(checkout.error());
    const Checkout quiet =
        checkout->with("GH_PROMPT_DISABLED=1").with("GH_NO_UPDATE_NOTIFIER=1").with("NO_COLOR=1");
    co_return co_await quiet.run("gh", arguments, input);
}

// A check run has a conclusion once it is done, and a commit status has a state.
PullRequest::Check checkIn(const QJsonValue &json)
{
    using enum PullRequest::Check::State;
    static const QHash<QString, PullRequest::Check::State> states{
        {"", Pending},        {"PENDING", Pending}, {"EXPECTED", Pending}, {"SUCCESS", Passed},
        {"NEUTRAL", Skipped}, {"SKIPPED", Skipped}, {"STALE", Skipped}};
    return {json["name"].toString(json["context"].toString()),
            states.value(json["conclusion"].toString(json["state"].toString()), Failed),
            json["detailsUrl"].toString(json["targetUrl"].toString())};
}

} // namespace

bool hasGh()
{
    return !findHostProgram("gh").isEmpty();
}

Task<Result<std::optional<PullRequest>>> pullRequestOf(Session &session, Cancel cancel)
{
    const auto found =
        (co_await gh(session, {"pr", "view", "--json", "number,title,state,url,statusCheckRollup"}, {},
                     cancel))
            .and_then(parseJson);
    if (!found && found.error().message.startsWith("no pull requests found"))
        co_return std::nullopt;
    co_return found.map([](const QJsonValue &json) {
        PullRequest request{json["number"].toInt(), json["title"].toString(),
                            json["state"].toString().toLower(), json["url"].toString()};
        for (const QJsonValue check : json["statusCheckRollup"].toArray())
            request.checks.append(checkIn(check));
        return std::optional(request);
    });
}

Task<Result<PullRequestDraft>> draftPullRequest(Session &session, Cancel cancel)
{
    const auto found = (co_await gh(session, {"repo", "view", "--json", "url,defaultBranchRef"}, {}, cancel))
                           .and_then(parseJson);
    const auto checkout = found ? co_await Checkout::of(session, cancel) : fail(found.error());
    if (!checkout)
        co_return fail(checkout.error());
    const GitRemote remote =
        co_await remoteOf(*checkout, co_await checkout->ask({"branch", "--show-current"}));
    const auto log = co_await checkout->git({"log", "-z", "-50", "--reverse", "--no-show-signature",
                                             "--format=%B", remote.defaultRef + "..HEAD", "--"});
    const QString messages = itemsIn(log.value_or(QByteArray())).join('\n');
    co_return PullRequestDraft{
        (*found)["url"].toString(),
        messages.isEmpty() ? session.state.thread().title : messages.section('\n', 0, 0),
        messages.section('\n', 1).trimmed(), (*found)["defaultBranchRef"]["name"].toString()};
}

Task<Result<>> openPullRequest(Session &session, PullRequestDraft draft, Cancel cancel)
{
    QStringList arguments{"pr", "create", "--repo=" + draft.repository, "--title=" + draft.title.simplified(),
                          "--body-file=-"};
    if (!draft.base.isEmpty())
        arguments << "--base=" + draft.base;
    co_return succeeded(co_await gh(session, arguments, draft.body.toUtf8(), cancel));
}

Task<Result<QString>> logOfCheck(Session &session, PullRequest request, PullRequest::Check check,
                                 Cancel cancel)
{
    // Anyone who can report a check chooses its address, and gh would take the user's token there.
    const QString repository = request.url.section("/pull/", 0, -2);
    const QRegularExpression job('^' + QRegularExpression::escape(repository) +
                                 R"(/actions/runs/\d+/jobs?/(\d+))");
    const QString id = job.match(check.url).captured(1);
    if (id.isEmpty())
        co_return fail("Its log is not at GitHub.", Error::Kind::NotFound);
    const QUrl url(repository);
    const auto log = co_await gh(
        session, {"api", "--hostname=" + url.host(), "repos" + url.path() + "/actions/jobs/" + id + "/logs"},
        {}, cancel);
    co_return log.map([](const QByteArray &bytes) {
        static const QRegularExpression noise(R"((?m)^\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*m|\r)");
        QString text = QString::fromUtf8(bytes).remove(noise);
        // What follows the last error only tidies up.
        if (const qsizetype error = text.lastIndexOf("##[error]"); error >= 0)
            text = text.left(text.indexOf('\n', error));
        return text.trimmed().section('\n', -keptLogLines);
    });
}

QUrl comparePage(const GitRemote &remote, const QString &branch)
{
    static const QRegularExpression address(
        R"(^(?:(https?://[^/]+)/|(?:ssh|git)://(?:[^/@]+@)?([^/:]+)(?::\d+)?/|(?:[^/@]+@)?([^/:]+):(?!//)/?)(.+?)(?:\.git)?/?$)");
    const auto parts = address.match(remote.url);
    if (!parts.hasMatch())
        return {};
    const QString site =
        parts.hasCaptured(1) ? parts.captured(1) : "https://" + parts.captured(2) + parts.captured(3);
    const QString name = QUrl::toPercentEncoding(branch, "/");
    const QString page =
        site.contains("gitlab") ? "/-/merge_requests/new?merge_request%5Bsource_branch%5D=" + name
        : site.contains("bitbucket")
            ? "/pull-requests/new?source=" + name
            : "/compare/" + QUrl::toPercentEncoding(remote.defaultBranch, "/") + "..." + name + "?expand=1";
    return {site + '/' + parts.captured(4) + page};
}

} // namespace paddock
