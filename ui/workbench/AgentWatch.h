#pragma once

#include "core/agents/outside/Offer.h"

#include <QObject>

class QPushButton;

namespace paddock {

class Workbench;

// What the current thread's agent offers, if it is another maker's. It tells the user when that cannot run.
class AgentWatch : public QObject {
public:
    static AgentWatch &of(Workbench &workbench);

    // Empty until the program has answered.
    AgentOffer offer() const;
    // Gives it the current thread, and later ones too if the user has no model for those.
    void use(const OutsideAgent &agent);
    // One for each agent that is installed, which uses it.
    QList<QPushButton *> buttons(const QString &namePrefix);

private:
    explicit AgentWatch(Workbench &workbench);
    void follow();
    void ask();

    Workbench &m_workbench;
    QString m_followed;                  // the thread and its provider
    QHash<QString, AgentOffer> m_offers; // by provider
};

} // namespace paddock
