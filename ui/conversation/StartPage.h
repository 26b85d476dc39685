#pragma once

#include <QFrame>

class QBoxLayout;
class QLabel;
class QPushButton;

namespace paddock {

class Workbench;

// Stands in for a conversation that has not begun, and leads to whatever is missing: a folder or a model.
class StartPage : public QFrame {
public:
    explicit StartPage(Workbench &workbench);

    // It takes the room that it is given. Otherwise each layout above it would wrap its text again and again.
    bool hasHeightForWidth() const override { return false; }

protected:
    void resizeEvent(QResizeEvent *) override;

private:
    void refresh();
    void showRecentFolders();

    Workbench &m_workbench;
    QWidget *m_icon;
    QLabel *m_title;
    QLabel *m_text;
    QList<QPushButton *> m_useAgents;
    QPushButton *m_chooseModel;
    QPushButton *m_openFolder;
    QBoxLayout *m_recentRow;
    QStringList m_recent;
};

} // namespace paddock
