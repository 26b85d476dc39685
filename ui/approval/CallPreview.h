#pragma once

#include "core/journal/Events.h"

#include <QStackedWidget>

namespace paddock {

class CodeView;

// Shows all that a call would do, with hidden characters made visible, and lets the user edit it.
class CallPreview : public QStackedWidget {
public:
    explicit CallPreview(const event::Interrupt &interrupt);

    // The inputs that the preview itself leaves out, such as a command's folder.
    QString otherInputs() const;
    bool hasHiddenCharacters() const;
    QString editHint() const;

    QString editableText() const;
    // Opens the editor on this text; without one, shows the call as it was asked for.
    void setEdit(const std::optional<QString> &text);
    std::optional<QString> edit() const;
    Result<QJsonObject> input() const; // as edited

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    void resizeEvent(QResizeEvent *) override;

private:
    bool showsCommand() const { return !m_key.isEmpty() && m_interrupt.shape().kind == CallKind::Command; }
    bool isEditing() const;
    QString language() const;
    int heightOfLines(qsizetype lines) const;

    event::Interrupt m_interrupt;
    QString m_key; // the input that is shown and edited by itself; empty for all of them, as JSON
    QString m_shown;
    CodeView *m_editor;
};

} // namespace paddock
