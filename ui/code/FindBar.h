#pragma once

#include <QFrame>

class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace paddock {

// Floats over a text view and finds in it, whatever the letter case. Enter finds the next match,
// Shift+Enter the one before, and Escape closes it.
class FindBar : public QFrame {
    Q_OBJECT

public:
    explicit FindBar(QPlainTextEdit *view);

    void open();
    QString term() const; // empty while closed

signals:
    void termChanged();

protected:
    void keyPressEvent(QKeyEvent *event) override;
    bool event(QEvent *event) override;

private:
    enum class Step { Stay, Forward, Back };

    void step(Step step);
    void dismiss();

    QPlainTextEdit *m_view;
    QLineEdit *m_input;
    QLabel *m_verdict;
};

} // namespace paddock
