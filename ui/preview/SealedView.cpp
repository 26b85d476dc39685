#include "ui/preview/SealedView.h"

#include "ui/preview/PreviewTarget.h"
#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QDeadlineTimer>
#include <QWebEnginePage>
#include <QWebEngineProfile>
#include <QWebEngineSettings>
#include <QWebEngineUrlRequestInterceptor>
#include <QWebEngineView>

namespace paddock {
namespace {

class GateOnly : public QWebEngineUrlRequestInterceptor {
public:
    GateOnly(QUrl origin, int innerPort, SealedView *view)
        : QWebEngineUrlRequestInterceptor(view),
          m_origin(std::move(origin)),
          m_innerPort(innerPort),
          m_view(view)
    {
    }

    bool allows(const QUrl &url) const
    {
        return QStringList{"data", "blob", "about"}.contains(url.scheme()) || isGate(url) ||
               isInnerServer(url);
    }

    void interceptRequest(QWebEngineUrlRequestInfo &request) override
    {
        QUrl url = request.requestUrl();
        // A WebSocket cannot be redirected, and would reach this machine's port in place of the sandbox's.
        if (!allows(url) || (url.scheme() == "ws" && !isGate(url))) {
            request.block(true);
            emit m_view->blocked(url);
        } else if (!isGate(url) && isInnerServer(url)) {
            url.setAuthority(m_origin.authority());
            request.redirect(url);
        }
    }

private:
    bool isGate(const QUrl &url) const
    {
        return (url.scheme() == "http" || url.scheme() == "ws") && url.host() == m_origin.host() &&
               url.port() == m_origin.port();
    }

    bool isInnerServer(const QUrl &url) const
    {
        return m_innerPort > 0 && url.scheme() == "http" && isLoopbackName(url.host()) &&
               url.port(80) == m_innerPort;
    }

    QUrl m_origin;
    int m_innerPort;
    SealedView *m_view;
};

class SealedPage : public QWebEnginePage {
public:
    SealedPage(QWebEngineProfile *profile, const GateOnly *rule, SealedView *view, QObject *parent)
        : QWebEnginePage(profile, parent), m_rule(rule), m_view(view)
    {
    }

protected:
    // Refusing here leaves the page in view, where a blocked request would replace it with an error.
    bool acceptNavigationRequest(const QUrl &url, NavigationType, bool) override
    {
        if (!m_rule->allows(url))
            emit m_view->blocked(url);
        return m_rule->allows(url);
    }

    QStringList chooseFiles(FileSelectionMode, const QStringList &, const QStringList &) override
    {
        return {};
    }
    void javaScriptAlert(const QUrl &, const QString &) override {}
    bool javaScriptConfirm(const QUrl &, const QString &) override { return false; }
    bool javaScriptPrompt(const QUrl &, const QString &, const QString &, QString *) override
    {
        return false;
    }
    void javaScriptConsoleMessage(JavaScriptConsoleMessageLevel level, const QString &message, int line,
                                  const QString &source) override
    {
        const QString file = QUrl(source).path().mid(1);
        if (level == ErrorMessageLevel)
            emit m_view->complained(file.isEmpty() ? message
                                                   : file + ':' + QString::number(line) + ": " + message);
    }

private:
    const GateOnly *m_rule;
    SealedView *m_view;
};

} // namespace

// Preconnect hints, WebRTC and WebTransport pass no request interceptor. They find no address this way, but
// for WebRTC's datagrams, which need none looked up.
QByteArray SealedView::chromiumFlags()
{
    return QByteArray("--force-webrtc-ip-handling-policy=disable_non_proxied_udp "
                      "--host-resolver-rules=\"MAP * ~NOTFOUND, EXCLUDE ") +
           gateAddress + '"';
}

SealedView::SealedView(int gatePort, int innerPort, const QByteArray &secret)
    : m_origin(QString("http://%1:%2").arg(gateAddress).arg(gatePort)),
      m_view(named(new QWebEngineView, "previewView", tr("Preview")))
{
    auto *profile = new QWebEngineProfile(this);
    auto *rule = new GateOnly(m_origin, innerPort, this);
    profile->setUrlRequestInterceptor(rule);
    profile->setHttpUserAgent(profile->httpUserAgent() + " Preview/" + secret);
    profile->setHttpCacheType(QWebEngineProfile::NoCache);

    profile->settings()->setAttribute(QWebEngineSettings::JavascriptCanOpenWindows, false);
    profile->settings()->setAttribute(QWebEngineSettings::FocusOnNavigationEnabled, false);
    profile->settings()->setUnknownUrlSchemePolicy(QWebEngineSettings::DisallowUnknownUrlSchemes);
    m_view->setPage(new SealedPage(profile, rule, this, m_view));
    m_view->setContextMenuPolicy(Qt::NoContextMenu);

    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_view);
    connect(m_view, &QWebEngineView::urlChanged, this, [this](const QUrl &url) {
        if (url.scheme() == "http")
            emit pageChanged(url.adjusted(QUrl::RemoveScheme | QUrl::RemoveAuthority));
    });
    connect(m_view, &QWebEngineView::loadStarted, this, &SealedView::loading);
    // A page that crashes as it loads must not be reloaded without end.
    connect(m_view, &QWebEngineView::renderProcessTerminated, this,
            [this, calm = QDeadlineTimer(0)]() mutable {
                if (std::exchange(calm, QDeadlineTimer(std::chrono::seconds(10))).hasExpired())
                    QMetaObject::invokeMethod(this, &SealedView::reload, Qt::QueuedConnection);
            });
}

SealedView::~SealedView()
{
    // The page must go before its profile.
    delete m_view;
}

void SealedView::open(const QUrl &page)
{
    m_view->load(m_origin.resolved(page));
}

void SealedView::reload()
{
    m_view->reload();
}

void SealedView::back()
{
    m_view->back();
}

} // namespace paddock
