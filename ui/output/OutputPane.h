#pragma once

#include "ui/terminal/LogView.h"

#include <QHash>

class QLabel;
class QPushButton;
class QStackedLayout;
class QToolButton;

namespace paddock {

class IconLabel;
class Workbench;
struct Call;
struct Event;

// What one call printed: the selected one, or else the newest command.
class OutputPane : public QWidget {
    Q_OBJECT

public:
    explicit OutputPane(Workbench &workbench);

    void showCall(const QString &key);
    void copyOutput();
    void saveLog();
    void find();

private:
    QLayout *makeHeader();
    void reset();
    void followSelection();
    void followCalls(const QStringList &keys);
    void keepOutput(const QString &thread, const QString &key, OutputStream stream, const QByteArray &bytes);
    void forgetOutput(const QString &thread, const Event &event);
    void addOutput(const QString &key, OutputStream stream, const QByteArray &bytes);
    void loadResult(const Call &call);
    void showResultText(const Call &call);
    void updateHeader();
    QString newestCommand(qint64 upToEvent = 0) const;
    QString logPath() const;

    Workbench &m_workbench;
    QString m_key;
    bool m_pinned = false;      // by the user's choice, so a new command does not replace it
    bool m_showsResult = false; // rather than live output
    int m_generation = 0;
    qsizetype m_liveBytes = 0;
    QStringList m_running; // keys, of this thread
    QHash<QString, QHash<QString, RecentOutput>>
        m_live; // by thread and key, so that it is there on coming back

    QStackedLayout *m_pages;
    LogView *m_view;
    IconLabel *m_icon = nullptr;
    QLabel *m_status = nullptr;
    QLabel *m_title = nullptr;
    QLabel *m_legend = nullptr;
    QToolButton *m_save = nullptr;
    QPushButton *m_showRunning = nullptr;
    QPushButton *m_cancel = nullptr;
};

} // namespace paddock
