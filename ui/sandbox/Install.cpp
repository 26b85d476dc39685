#include "ui/workbench/Panes.h"

#include "core/workspace/Hidden.h"
#include "ui/sandbox/SandboxControl.h"
#include "ui/sandbox/SandboxDetails.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QToolButton>

namespace paddock {

namespace {

void showSandboxStatus(QToolButton &item, const std::optional<SandboxState> &state)
{
    item.setVisible(state.has_value());
    if (!state)
        return;
    const SandboxInfo &info = state->info;
    const bool exposed = info.runsCommands && !info.isolating;
    const QString reach = exposed             ? "no isolation"
                          : info.runsCommands ? "network " + nameOf(info.network)
                                              : "no commands";
    item.setText(QString(info.driver).replace('&', "&&") + ", " + reach);
    item.setIcon(
        exposed ? Theme::icon("shield-off", Color::Danger)
                : Theme::icon("shield-check", info.network == Network::On ? Color::Warning : Color::Success));
    item.setToolTip(exposed ? "Commands can reach all that your account can. Click to change that."
                            : "See and change what the agent can reach");
    setRole(&item, exposed ? Role::Danger : Role::Normal);
}

void offerHiddenThing(Frame &frame, SandboxControl &control, const Event &event,
                      const std::function<void()> &showDetails)
{
    const auto things = fromJson<QList<HiddenThing>>(event.data["details"]["hidden"]);
    if (!event.is<event::ToolResult>() || things.isEmpty())
        return;
    const HiddenThing &thing = things.first();
    Banner banner{"hidden", "A command missed something. " + thing.finding};
    QList<Mount> mounts;
    for (const QString &folder : thing.folders)
        mounts.append({folder});
    if (!mounts.isEmpty()) {
        banner.text += " Show " + thing.folders.join(" and ") + ", read-only?";
        banner.buttons = {
            {"Show it", [&control, mounts] { control.grantMounts(mounts); }},
            {"Always for this project", [&control, mounts] { control.grantMounts(mounts, true); }}};
    }
    banner.buttons.append({"Details", showDetails});
    frame.showBanner(banner);
}

} // namespace

void installSandbox(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    auto *control = new SandboxControl(workbench);
    const auto showDetails = [&frame, control] {
        if (!control->state()) {
            frame.showMessage("Open a folder to see its sandbox.");
            return;
        }
        if (!frame.tab("sandbox"))
            frame.addTab({"sandbox", "Sandbox", "sandbox"}, new SandboxDetails(*control));
        frame.showTab("sandbox");
    };
    frame.addCommand({"sandboxDetailsCommand", "Sandbox details", Menu::View, "Ctrl+Alt+S", "sandbox"},
                     showDetails);

    auto *item = named(new QToolButton, "sandboxStatus", "Sandbox");
    item->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    item->setAutoRaise(true);
    frame.addStatusItem(item, 10);
    item->hide();
    QObject::connect(item, &QToolButton::clicked, item, showDetails);
    QObject::connect(control, &SandboxControl::changed, item, [&frame, control, item] {
        showSandboxStatus(*item, control->state());
        if (!control->state() && frame.tab("sandbox"))
            frame.closeTab("sandbox");
    });
    QObject::connect(&workbench, &Workbench::eventAdded, item,
                     [&frame, control, showDetails](const Event &event) {
                         offerHiddenThing(frame, *control, event, showDetails);
                     });
}

} // namespace paddock
