#include "ui/conversation/InertView.h"

#include "ui/code/Highlighter.h"
#include "ui/theme/Widgets.h"

#include <QApplication>
#include <QTimer>
#include <QWebChannel>
#include <QWebEngineProfile>
#include <QWebEngineSettings>

namespace paddock {

namespace {

QUrl conversationUrl()
{
    return {"qrc:/conversation/index.html"};
}

class FixedPage : public QWebEnginePage {
public:
    using QWebEnginePage::QWebEnginePage;

protected:
    bool acceptNavigationRequest(const QUrl &url, NavigationType, bool isMainFrame) override
    {
        return isMainFrame && url == conversationUrl();
    }
};

} // namespace

InertView::InertView() : m_profile(new QWebEngineProfile(this)), m_link(new PageLink(this))
{
    named(this, "conversationView", "Conversation");
    setPage(new FixedPage(m_profile, this));
    setContextMenuPolicy(Qt::PreventContextMenu);
    setAcceptDrops(false);
    for (const auto feature :
         {QWebEngineSettings::LocalContentCanAccessFileUrls, QWebEngineSettings::WebGLEnabled,
          QWebEngineSettings::JavascriptCanOpenWindows, QWebEngineSettings::LocalStorageEnabled})
        settings()->setAttribute(feature, false);
    auto *channel = new QWebChannel(page());
    channel->registerObject("link", m_link);
    page()->setWebChannel(channel);

    connect(m_link, &PageLink::posted, this, [this](const QJsonObject &message) {
        if (message.value("type") != "ready")
            return;
        m_failedStarts = 0;
        setProperty("ready", true);
        sendTheme();
        emit pageStarted();
    });
    connect(this, &QWebEngineView::renderProcessTerminated, this, [this] {
        setProperty("ready", false);
        emit pageLost();
        // A page that cannot start at all is tried less and less often.
        constexpr int firstDelayMs = 50;
        QTimer::singleShot(firstDelayMs << std::min(m_failedStarts++, 10), this,
                           [this] { load(conversationUrl()); });
    });
    connect(&Theme::instance(), &Theme::changed, this, &InertView::sendTheme);
    page()->setBackgroundColor(Theme::color(Color::Base));
    load(conversationUrl());
}

InertView::~InertView()
{
    delete page(); // before its profile
}

void InertView::sendTheme()
{
    QJsonObject variables{{"font", '"' + QFontInfo(QApplication::font()).family() + '"'},
                          {"mono", '"' + QFontInfo(Theme::monoFont()).family() + '"'},
                          {"size", QString("%1px").arg(QFontInfo(QApplication::font()).pixelSize())}};
    for (size_t index = 0; index < enumNames(Color{}).size(); ++index)
        variables.insert(nameOf(static_cast<Color>(index)), Theme::color(static_cast<Color>(index)).name());
    page()->setBackgroundColor(Theme::color(Color::Base));
    emit m_link->themed({{"variables", variables},
                         {"syntax", highlightStyleSheet(Theme::isDark())},
                         {"icons", Theme::iconPaths()}});
}

} // namespace paddock
