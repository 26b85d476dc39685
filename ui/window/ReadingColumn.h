#pragma once

#include <QBoxLayout>
#include <QFrame>

namespace paddock {

// Stacks widgets in the middle of a wide window, in line with the conversation's text.
class ReadingColumn : public QFrame {
public:
    explicit ReadingColumn(const QList<QWidget *> &widgets)
    {
        setObjectName("readingColumn");
        auto *column = new QVBoxLayout(this);
        column->setSpacing(6);
        for (QWidget *widget : widgets)
            column->addWidget(widget);
        setMinimumWidth(320);
    }

protected:
    void resizeEvent(QResizeEvent *) override
    {
        constexpr int readableWidth = 920; // as in conversation.css
        const int side = std::max(10, (width() - readableWidth) / 2);
        layout()->setContentsMargins(side, 4, side, 8);
    }
};

} // namespace paddock
