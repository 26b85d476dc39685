#pragma once

#include "base/Async.h"
#include "base/Result.h"

#include <QDialog>

class QHBoxLayout;
class QLabel;
class QPushButton;
class QVBoxLayout;

namespace paddock {

class Workbench;

// A heading, an explanation, the caller's own widgets, and a button that names its verb. It deletes itself
// when it closes, which it also does when another thread opens.
class ActionDialog : public QDialog {
public:
    // Without a verb it only has a Close button.
    ActionDialog(Workbench &workbench, const QString &objectName, const QString &title,
                 const QString &verb = {});

    void makeRoomy(); // for a diff: it grows with the window
    void setExplanation(const QString &text);
    void setWarnings(const QStringList &warnings);
    void showFailure(const Error &error);
    // While it works, it can be neither confirmed again nor dismissed.
    void setWorking(bool working);

    // For work on core's thread that should end when the dialog closes.
    Cancel stopOnClose();

    QVBoxLayout *body() const { return m_body; }
    QHBoxLayout *options() const { return m_options; } // to the left of the buttons
    QPushButton *confirmButton() const { return m_confirm; }

    void reject() override;

private:
    Workbench &m_workbench;
    QLabel *m_explanation;
    QLabel *m_warnings;
    QVBoxLayout *m_body;
    QHBoxLayout *m_options;
    QPushButton *m_confirm;
    QPushButton *m_cancel;
};

// A frame with a border around the widget.
QWidget *framed(QWidget *content);

} // namespace paddock
