#pragma once

#include "ui/theme/Theme.h"

#include <QWidget>
#include <functional>

class QHBoxLayout;
class QLabel;
class QPushButton;
class QToolButton;

namespace paddock {

// The looks of resources/ui/theme/widgets.qss. Primary and Danger also suit buttons, Card a QFrame.
enum class Role { Normal, Muted, Heading, Title, Primary, Success, Warning, Danger, Card };
constexpr auto enumNames(Role)
{
    return std::array{"normal",  "muted",   "heading", "title", "primary",
                      "success", "warning", "danger",  "card"};
}

void setRole(QWidget *widget, Role role);

// Sets the object name and the accessible name.
template <typename Widget>
Widget *named(Widget *widget, const QString &objectName, const QString &accessibleName)
{
    widget->setObjectName(objectName);
    widget->setAccessibleName(accessibleName);
    return widget;
}

// These never read their text as markup.
QLabel *plainLabel(const QString &text = {}, Role role = Role::Normal);
QLabel *wrappedLabel(const QString &text = {}, Role role = Role::Normal); // selectable
QString plainToolTip(const QString &text);

QPushButton *pushButton(const QString &objectName, const QString &text, Role role = Role::Normal);
QToolButton *iconButton(const QString &objectName, const QString &icon, const QString &toolTip);
QToolButton *textButton(const QString &objectName, const QString &icon, const QString &text,
                        const QString &toolTip);
// For the row of controls at the top of a pane.
QHBoxLayout *toolRow();

// As much of `wanted` as fits over the main window and, with a title bar, on its screen.
QSize dialogSize(const QWidget *parent, QSize wanted);

// An icon of the theme, as a widget.
class IconLabel : public QWidget {
public:
    explicit IconLabel(const QString &icon, Color tint = Color::Muted, int size = 16);
    void setIcon(const QString &icon, Color tint = Color::Muted);

protected:
    void paintEvent(QPaintEvent *) override;

private:
    QIcon m_icon;
};

// Says what will appear in a pane that has nothing to show yet.
class EmptyState : public QWidget {
    Q_OBJECT

public:
    EmptyState(const QString &icon, const QString &title, const QString &text, QWidget *parent = nullptr);

    void setText(const QString &title, const QString &text);
    QPushButton *addButton(const QString &objectName, const QString &text, std::function<void()> run);

protected:
    void resizeEvent(QResizeEvent *) override;

private:
    IconLabel *m_icon;
    QLabel *m_title;
    QLabel *m_text;
    QHBoxLayout *m_buttons;
};

} // namespace paddock
