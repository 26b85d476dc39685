#include "ui/approval/Note.h"

#include "ui/theme/CallSummary.h"

#include <QAbstractTextDocumentLayout>
#include <QtMath>

namespace paddock {

Note::Note(const QString &objectName, int usualLines) : m_usualLines(usualLines)
{
    setObjectName(objectName);
    setProperty("note", true);
    setReadOnly(true);
    setFocusPolicy(Qt::NoFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    document()->setDocumentMargin(0);
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this, [this] {
        setMaximumHeight(heightOfText());
        updateGeometry();
    });
}

void Note::say(const QString &text, Role role)
{
    setPlainText(revealHidden(text));
    setRole(this, role);
    setHidden(text.isEmpty());
}

int Note::heightOfLines(int lines) const
{
    return lines * qCeil(QFontMetricsF(font()).lineSpacing());
}

int Note::heightOfText() const
{
    return std::max(heightOfLines(1), qCeil(document()->size().height()));
}

QSize Note::sizeHint() const
{
    return {100, std::min(heightOfText(), heightOfLines(m_usualLines))};
}

QSize Note::minimumSizeHint() const
{
    return {100, std::min(sizeHint().height(), heightOfLines(2))};
}

} // namespace paddock
