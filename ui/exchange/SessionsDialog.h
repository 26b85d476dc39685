#pragma once

#include "core/exchange/InstalledSessions.h"

class QWidget;

namespace paddock {

struct SessionActions {
    std::function<void(const InstalledSession &)> goOn;
    std::function<void(const QString &file)> read;
    std::function<void()> chooseFile;
};

// Lists other agents' sessions by project, and does one of these.
void showSessionsDialog(QWidget *parent, const QList<InstalledSession> &sessions,
                        const SessionActions &actions);

} // namespace paddock
