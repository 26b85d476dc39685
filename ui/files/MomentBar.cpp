#include "ui/files/MomentBar.h"

#include "ui/changes/Moments.h"
#include "ui/files/FileSource.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QPainter>
#include <QToolButton>

namespace paddock {

MomentBar::MomentBar(FileSource &source)
{
    setObjectName("momentBar");
    auto *text = named(new ElidedLabel, "momentText", tr("The moment that is shown"));
    text->setFont(Theme::smallFont());
    auto *back = named(new QToolButton, "backToNowButton", tr("Back to now"));
    back->setText(tr("Back to now"));
    back->setToolTip(
        tr("These are the files as they were then, read-only. Show them as they are now (Alt+0)."));
    back->setFont(Theme::smallFont());
    setRole(back, Role::Warning);

    auto *row = new QHBoxLayout(this);
    row->setContentsMargins(8, 1, 2, 1);
    row->setSpacing(5);
    row->addWidget(new IconLabel("clock", Color::Warning, 14));
    row->addWidget(text, 1);
    row->addWidget(back);

    Workbench &workbench = source.workbench();
    const auto refresh = [this, text, &source, &workbench] {
        setHidden(source.pastRoot().isEmpty());
        text->setText(describeMoment(workbench, workbench.selection()));
    };
    connect(back, &QToolButton::clicked, this, [&workbench] { workbench.select({}); });
    // The source connected first, so it is up to date by then.
    connect(&workbench, &Workbench::selectionChanged, this, refresh);
    connect(&workbench, &Workbench::threadOpened, this, refresh);
    hide();
    QTimer::singleShot(0, this, refresh);
}

void MomentBar::paintEvent(QPaintEvent *)
{
    QPainter(this).fillRect(rect(), Theme::color(Color::WarningSoft));
}

} // namespace paddock
