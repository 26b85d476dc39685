#pragma once

#include <QUrl>
#include <QWidget>

class QWebEngineView;

namespace paddock {

// Where gates listen. It is not 127.0.0.1, so that Chromium can be kept from this machine's own servers.
constexpr auto gateAddress = "127.80.68.75";

// A web view with an off-the-record profile of its own, which loads from one gate and from nowhere else.
// It has no channel to Paddock, opens no windows or dialogs, and downloads nothing.
class SealedView : public QWidget {
    Q_OBJECT

public:
    // Chromium must be started with these. They bind every web view.
    static QByteArray chromiumFlags();

    // What the page asks of localhost:`innerPort` also goes to the gate. Requests carry the secret.
    SealedView(int gatePort, int innerPort, const QByteArray &secret);
    ~SealedView() override;

    void open(const QUrl &page);
    void reload();
    void back();

signals:
    void pageChanged(const QUrl &page);
    void loading();
    void complained(const QString &error); // on its console
    void blocked(const QUrl &url);

private:
    QUrl m_origin;
    QWebEngineView *m_view;
};

} // namespace paddock
