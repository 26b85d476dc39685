#include "ui/composer/ModePicker.h"

#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QActionGroup>
#include <QMenu>
#include <QToolButton>

namespace paddock {

namespace {

struct ModeLook {
    const char *title;
    const char *icon;
    const char *meaning;
};

// In the order of Mode.
constexpr std::array<ModeLook, 5> modeLooks{{
    {"Read only", "eye", "nothing can be changed"},
    {"Ask", "shield", "reads run, the rest asks"},
    {"Edits", "edit", "file edits run, commands ask"},
    {"Auto", "shield-check", "what stays inside the sandbox runs"},
    {"Allow all", "shield-off", "no approvals; deny rules still hold"},
}};

} // namespace

QString describeMode(Mode mode)
{
    const ModeLook &look = modeLooks.at(static_cast<size_t>(mode));
    return QString("%1: %2").arg(look.title, look.meaning);
}

QToolButton *makeModePicker(Workbench &workbench)
{
    QToolButton *button = textButton("modePicker", {}, {}, "What the agent may do without asking");
    auto *menu = new QMenu(button);
    auto *group = new QActionGroup(menu);
    for (size_t index = 0; index < modeLooks.size(); ++index) {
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
        const ModeLook &look = modeLooks.at(static_cast<size_t>(mode));
        button->setText(look.title);
        button->setIcon(Theme::icon(look.icon, mode == Mode::AllowAll ? Color::Warning : Color::Muted));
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
