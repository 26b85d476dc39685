#pragma once

#include "core/journal/Journal.h"
#include "core/journal/Timeline.h"

namespace paddock {

// A call with, if it is open, the calls that it made.
struct CallTree {
    Call call;
    bool open = false;
    bool waits = false; // for the answer to a network request
    std::vector<CallTree> children;
};

// Turns events and calls into what resources/ui/conversation/types.d.ts describes. It blocks, so it runs on
// a worker.
class RowRenderer {
public:
    explicit RowRenderer(QString database) : m_database(std::move(database)) {}

    QJsonObject eventRow(const Event &outline);
    QJsonObject callRow(const CallTree &tree);

private:
    Journal *journal();
    Event whole(qint64 id);
    QList<Call> helpersCalls(const Call &call);
    QJsonObject wholeInput(const Call &call);
    QJsonObject callDetails(const CallTree &tree);

    QString m_database;
    std::unique_ptr<Journal> m_journal; // opened when first needed
};

// As much of a plain text as the page shows. The Inspector has the rest.
QString clipped(const QString &text);

// Markdown as highlighted HTML, by top-level block. Code that was seen lately is not highlighted again.
QStringList answerBlocks(const QString &markdown);

} // namespace paddock
