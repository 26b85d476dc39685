#pragma once

#include "ui/code/Latest.h"
#include "ui/code/WhenVisible.h"
#include "ui/preview/PreviewGate.h"
#include "ui/preview/PreviewTarget.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QStackedWidget;
class QToolButton;

namespace paddock {

class CodeView;
class EmptyState;
class SealedView;
class Workbench;

// The Preview tab. It has no web view until there is something to show.
class PreviewPane : public QWidget {
    Q_OBJECT

public:
    explicit PreviewPane(Workbench &workbench);

    void open(const QString &address);

private:
    void buildLayout();
    void present(const PreviewTarget &target, const OpenGate &gate, const QByteArray &secret);
    void noteBlocked(const QUrl &url);
    QWidget *makeConsole();
    void showErrors(const QStringList &errors);
    void openInBrowser();
    void closeForBrowser();
    void reload();
    void closeGate(const OpenGate &gate);
    void showEmpty(const QString &title, const QString &text);
    void showIntroduction();

    Workbench &m_workbench;
    QLineEdit *m_address;
    QLabel *m_blockedLabel;
    QStackedWidget *m_pages;
    EmptyState *m_empty;
    QToolButton *m_screenshot = nullptr;
    QToolButton *m_browser = nullptr;
    QWidget *m_console = nullptr;
    QLabel *m_errorCount = nullptr;
    CodeView *m_errorText = nullptr;
    QStringList m_errors;
    OpenGate m_browserGate;
    SealedView *m_view = nullptr;
    PreviewTarget m_target;
    OpenGate m_gate;
    QStringList m_blocked;
    Latest m_opening;
    WhenVisible m_reloadFile;
};

} // namespace paddock
