#pragma once

#include "ui/terminal/GridView.h"

namespace paddock {

// The newest output of a command, up to a size.
struct RecentOutput {
    std::deque<LogChunk> chunks;
    qsizetype bytes = 0;

    void add(OutputStream stream, const QByteArray &more, qsizetype maxBytes);
};

// Output that nobody types into. Its lines wrap anew when the width changes.
class LogView : public GridView {
    Q_OBJECT

public:
    LogView();

    void setOutput(const std::deque<LogChunk> &chunks);
    void write(OutputStream stream, const QByteArray &bytes) override;

protected:
    void fitChanged() override;
    void keyPressEvent(QKeyEvent *event) override;
    bool event(QEvent *event) override;

private:
    void replay();

    RecentOutput m_output;
    qsizetype m_maxBytes;
    QTimer m_rewrap;
};

} // namespace paddock
