#pragma once

#include <QFrame>
#include <functional>

class QLineEdit;
class QListWidget;

namespace paddock {

class Workbench;

// Finds a command or a conversation by a few words. It deletes itself when it closes.
class CommandPalette : public QFrame {
public:
    CommandPalette(Workbench &workbench, const QList<QAction *> &commands);

protected:
    void keyPressEvent(QKeyEvent *event) override;

private:
    struct Choice {
        QString text;
        QString hint;
        QIcon icon;
        std::function<void()> run;
    };

    void filter(const QString &typed);
    void runCurrent();

    QList<Choice> m_choices;
    QLineEdit *m_input;
    QListWidget *m_list;
};

} // namespace paddock
