#include "ui/composer/ModePicker.h"

#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QActionGroup>
#include <QMenu>
#include <QToolButton>

namespace paddock {

namespace {

constexpr std::array modeIcons{"eye", "shield", "edit", "shield-check", "shield-off"};

} // namespace

QString describeMode(Mode mode)
{
    return QString("%1: %2").arg(wordsFor(mode).title, wordsFor(mode).meaning);
}

QToolButton *makeModePicker(Workbench &workbench)
{
    QToolButton *button = textButton("modePicker", {}, {}, "What the agent may do without asking");
    auto *menu = new QMenu(button);
    auto *group = new QActionGroup(menu);
    for (size_t index = 0; index < modeIcons.size(); ++index) {
        const QString name = nameOf(static_cast<Mode>(index));
        QAction *action = menu->addAction(describeMode(static_cast<Mode>(index)), button,
                                          [&workbench, name] { workbench.changeSettings({{"mode", name}}); });
        action->setObjectName("mode-" + name);
        action->setCheckable(true);
        group->addAction(action);
    }
    menu->addSeparator();
    menu->addAction(
            "Always for this project", button,
            [&workbench] { workbench.remember({{"mode", nameOf(workbench.currentThread().settings.mode)}}); })
        ->setObjectName("rememberMode");
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);

    const auto refresh = [&workbench, button, group] {
        const Mode mode = workbench.currentThread().settings.mode;
        button->setText(wordsFor(mode).title);
        button->setIcon(
            Theme::icon(modeIcons.at(size_t(mode)), mode == Mode::AllowAll ? Color::Warning : Color::Muted));
        group->actions().at(static_cast<int>(mode))->setChecked(true);
    };
    QObject::connect(&workbench, &Workbench::threadOpened, button, refresh);
    QObject::connect(&workbench, &Workbench::threadChanged, button, refresh);
    refresh();
    workbench.frame().addCommand({"chooseMode", "Choose the mode…", Menu::Run, "Ctrl+Alt+M", "shield"},
                                 [button, menu] {
                                     if (button->isEnabled())
                                         menu->popup(button->mapToGlobal(button->rect().bottomLeft()));
                                 });
    return button;
}

} // namespace paddock
