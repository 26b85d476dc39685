#pragma once

#include "core/config/OutsideAgents.h"
#include "core/providers/RequestWriter.h"
#include "core/tools/Tool.h"

namespace paddock {

// Paddock's tools under the names and inputs that another maker's model knows.
class ToolWords {
public:
    explicit ToolWords(const OutsideAgent &agent);

    // Gives the tools to offer, and from now on reads calls as calls of these.
    QList<OfferedTool> offer(const QList<Tool> &tools);
    // Gives a call of the model its key, and Paddock's words.
    void adopt(ToolCall &call) const;
    QList<Turn> inItsWords(QList<Turn> turns) const;

private:
    QString nameFor(const QString &tool) const;
    Json renamed(const QString &tool, const Json &inputs) const;

    Json m_words;                 // by Paddock's name of the tool
    QHash<QString, Tool> m_tools; // by the model's
    QList<Tool> m_given;
    QList<OfferedTool> m_offered;
};

} // namespace paddock
