#include "ui/theme/Widgets.h"

#include "core/text/Text.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QScreen>
#include <QStyle>
#include <QToolButton>

namespace paddock {

void setRole(QWidget *widget, Role role)
{
    if (widget->property("role") == nameOf(role))
        return;
    widget->setProperty("role", nameOf(role));
    if (widget->testAttribute(Qt::WA_WState_Polished)) {
        widget->style()->unpolish(widget);
        widget->style()->polish(widget);
    }
}

QLabel *plainLabel(const QString &text, Role role)
{
    auto *label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    setRole(label, role);
    return label;
}

QLabel *wrappedLabel(const QString &text, Role role)
{
    QLabel *label = plainLabel(text, role);
    label->setWordWrap(true);
    label->setMinimumWidth(40);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QString plainToolTip(const QString &text)
{
    constexpr int maxLength = 2000;
    if (text.isEmpty())
        return {};
    return "<p style='white-space:pre-wrap'>" + headOf(text, maxLength).toHtmlEscaped() + "</p>";
}

QPushButton *pushButton(const QString &objectName, const QString &text, Role role)
{
    auto *button = new QPushButton(text);
    button->setObjectName(objectName);
    button->setAutoDefault(false);
    setRole(button, role);
    return button;
}

QToolButton *iconButton(const QString &objectName, const QString &icon, const QString &toolTip)
{
    auto *button = named(new QToolButton, objectName, toolTip);
    button->setIcon(Theme::icon(icon));
    button->setToolTip(toolTip);
    button->setAutoRaise(true);
    return button;
}

QToolButton *textButton(const QString &objectName, const QString &icon, const QString &text,
                        const QString &toolTip)
{
    QToolButton *button = iconButton(objectName, icon, toolTip);
    button->setText(text);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return button;
}

QHBoxLayout *toolRow()
{
    auto *row = new QHBoxLayout;
    row->setContentsMargins(6, 5, 6, 5);
    row->setSpacing(4);
    return row;
}

QSize dialogSize(const QWidget *parent, QSize wanted)
{
    while (parent->parentWidget())
        parent = parent->parentWidget();
    return wanted.boundedTo(parent->size().boundedTo(parent->screen()->availableSize()) - QSize(40, 120));
}

IconLabel::IconLabel(const QString &icon, Color tint, int size) : m_icon(Theme::icon(icon, tint))
{
    setFixedSize(size, size);
}

void IconLabel::setIcon(const QString &icon, Color tint)
{
    m_icon = Theme::icon(icon, tint);
    update();
}

void IconLabel::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    m_icon.paint(&painter, rect());
}

EmptyState::EmptyState(const QString &icon, const QString &title, const QString &text, QWidget *parent)
    : QWidget(parent),
      m_icon(new IconLabel(icon, Color::Faint, 28)),
      m_title(wrappedLabel(title, Role::Heading)),
      m_text(wrappedLabel(text, Role::Muted)),
      m_buttons(new QHBoxLayout)
{
    setObjectName("emptyState");
    m_title->setAlignment(Qt::AlignCenter);
    m_text->setAlignment(Qt::AlignCenter);
    m_buttons->setAlignment(Qt::AlignCenter);
    m_buttons->setContentsMargins(0, 4, 0, 0);

    auto *column = new QVBoxLayout(this);
    column->setSpacing(5);
    column->addStretch();
    column->addWidget(m_icon, 0, Qt::AlignHCenter);
    column->addWidget(m_title);
    column->addWidget(m_text);
    column->addLayout(m_buttons);
    column->addStretch();
    // An empty pane must not hold its dock open.
    column->setSizeConstraint(QLayout::SetNoConstraint);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
}

void EmptyState::setText(const QString &title, const QString &text)
{
    m_title->setText(title);
    m_text->setText(text);
}

QPushButton *EmptyState::addButton(const QString &objectName, const QString &text, std::function<void()> run)
{
    QPushButton *button = pushButton(objectName, text);
    connect(button, &QPushButton::clicked, this, std::move(run));
    m_buttons->addWidget(button);
    return button;
}

void EmptyState::resizeEvent(QResizeEvent *)
{
    constexpr int readableWidth = 420;
    const int side = std::max(14, (width() - readableWidth) / 2);
    layout()->setContentsMargins(side, 4, side, 4);
    m_icon->setVisible(height() > 150);
}

} // namespace paddock
