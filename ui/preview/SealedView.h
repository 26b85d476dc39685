#pragma once

#include <QUrl>
#include <QWidget>

class QWebEngineView;

namespace paddock {

// A web view with an off-the-record profile of its own, which loads from one gate and from nowhere else.
// It has no channel to Paddock, opens no windows or dialogs, and downloads nothing.
class SealedView : public QWidget {
    Q_OBJECT

public:
    // What the page asks of localhost:`innerPort` also goes to the gate. Requests carry the secret.
    SealedView(int gatePort, int innerPort, const QByteArray &secret);
    ~SealedView() override;

    void open(const QUrl &page);
    void reload();
    void back();

signals:
    void pageChanged(const QUrl &page);
    void blocked(const QUrl &url);

private:
    QUrl m_origin;
    QWebEngineView *m_view;
};

} // namespace paddock
