#include "ui/window/Docks.h"

#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QDockWidget>
#include <QLabel>
#include <QMainWindow>
#include <QSettings>
#include <QTabBar>
#include <QToolButton>

namespace paddock {

namespace {

constexpr int layoutVersion = 1;

// Looks like a single tab, and has no height while a real tab names its dock.
class DockTitleBar : public QWidget {
public:
    explicit DockTitleBar(QDockWidget *dock) : m_row(new QWidget(this))
    {
        QLabel *title = plainLabel(dock->windowTitle());
        connect(dock, &QWidget::windowTitleChanged, title, &QLabel::setText);
        QToolButton *close = iconButton("closeDock", "close", "Hide " + dock->windowTitle());
        close->setIconSize({12, 12});
        close->setFocusPolicy(Qt::NoFocus);
        connect(close, &QToolButton::clicked, dock, &QWidget::close);

        auto *row = new QHBoxLayout(m_row);
        row->setContentsMargins(9, 2, 4, 1);
        row->addWidget(title, 1);
        row->addWidget(close);
        auto *column = new QVBoxLayout(this);
        column->setContentsMargins({});
        column->addWidget(m_row);
    }

    void setTabbed(bool tabbed) { m_row->setVisible(!tabbed); }

private:
    QWidget *m_row;
};

// No pane may force the window to grow: each gets by with the room that it is given.
class DockSurface : public QFrame {
public:
    DockSurface()
    {
        setObjectName("dockSurface");
        setMinimumSize(150, 60);
        (new QVBoxLayout(this))->setContentsMargins({});
    }

    bool hasHeightForWidth() const override { return false; }
};

Qt::DockWidgetArea areaOf(DockPlace place)
{
    if (place == DockPlace::Bottom)
        return Qt::BottomDockWidgetArea;
    return place <= DockPlace::LeftBottom ? Qt::LeftDockWidgetArea : Qt::RightDockWidgetArea;
}

QWidget *firstFocusable(QWidget *pane)
{
    if (pane->focusProxy() || pane->focusPolicy() & Qt::TabFocus)
        return pane;
    const auto children = pane->findChildren<QWidget *>();
    for (const char *kind : {"QAbstractScrollArea", "QWidget"}) {
        for (QWidget *child : children) {
            if (child->inherits(kind) && child->isVisibleTo(pane) && child->focusPolicy() & Qt::TabFocus)
                return child;
        }
    }
    return pane;
}

} // namespace

Docks::Docks(QMainWindow &window) : m_window(window)
{
    window.setDockOptions(QMainWindow::AllowNestedDocks | QMainWindow::AllowTabbedDocks |
                          QMainWindow::GroupedDragging);
    window.setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    window.setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    m_titleBarUpdate.setSingleShot(true);
    m_titleBarUpdate.callOnTimeout(this, &Docks::updateTitleBars);
}

QDockWidget *Docks::add(const DockSpec &spec, QWidget *pane)
{
    auto *dock = named(new QDockWidget(spec.title, &m_window), spec.id + "Dock", spec.title);
    dock->setWidget(new DockSurface);
    dock->setTitleBarWidget(new DockTitleBar(dock));

    const auto update = [this] { m_titleBarUpdate.start(); };
    connect(dock, &QDockWidget::visibilityChanged, this, update);
    connect(dock, &QDockWidget::dockLocationChanged, this, update);
    connect(dock, &QDockWidget::topLevelChanged, this, update);

    m_window.addDockWidget(areaOf(spec.place), dock);
    dock->widget()->layout()->addWidget(pane); // last, since each new parent styles all of it anew
    const auto rank = [](const Entry &entry) { return std::pair(entry.spec.place, entry.spec.order); };
    m_entries.insert(std::ranges::upper_bound(m_entries, rank({spec, dock}), {}, rank), {spec, dock});
    return dock;
}

QDockWidget *Docks::find(const QString &id) const
{
    const auto found = std::ranges::find(m_entries, id, [](const Entry &entry) { return entry.spec.id; });
    return found == m_entries.end() ? nullptr : found->dock;
}

QDockWidget *Docks::firstOf(DockPlace place) const
{
    const auto found =
        std::ranges::find(m_entries, place, [](const Entry &entry) { return entry.spec.place; });
    return found == m_entries.end() ? nullptr : found->dock;
}

void Docks::show(const QString &id)
{
    QDockWidget *dock = find(id);
    if (!dock)
        return;
    if (const Qt::DockWidgetArea area = m_window.dockWidgetArea(dock);
        m_toggledAway.value(area).contains(dock))
        toggleArea(area);
    m_askedFor.append(std::ranges::find(m_entries, dock, &Entry::dock)->spec.place);
    updateResting();
    dock->show();
    dock->raise();
}

void Docks::showAndFocus(const QString &id)
{
    show(id);
    if (QDockWidget *dock = find(id)) {
        dock->activateWindow();
        firstFocusable(dock->widget()->layout()->itemAt(0)->widget())->setFocus(Qt::ShortcutFocusReason);
    }
}

void Docks::toggleArea(Qt::DockWidgetArea area)
{
    QList<QDockWidget *> all;
    QList<QDockWidget *> shown; // those in front last
    for (const Entry &entry : std::as_const(m_entries)) {
        if (m_window.dockWidgetArea(entry.dock) != area || entry.dock->isFloating())
            continue;
        all.append(entry.dock);
        if (!entry.dock->isHidden())
            shown.insert(entry.dock->visibleRegion().isEmpty() ? 0 : shown.size(), entry.dock);
    }
    const QList<QDockWidget *> hidden = m_toggledAway.take(area);
    if (hidden.isEmpty() && !shown.isEmpty()) {
        for (QDockWidget *dock : std::as_const(shown))
            dock->hide();
        m_toggledAway.insert(area, shown);
        return;
    }
    for (QDockWidget *dock : hidden.isEmpty() ? all : hidden)
        dock->show();
    m_window.layout()->activate();
    for (QDockWidget *dock : hidden)
        dock->raise();
}

void Docks::arrangeByDefault()
{
    m_toggledAway.clear();
    m_resting.clear();
    m_askedFor.clear();
    for (const Entry &entry : std::as_const(m_entries)) {
        entry.dock->setFloating(false);
        m_window.removeDockWidget(entry.dock);
    }
    for (const Entry &entry : std::as_const(m_entries)) {
        m_window.addDockWidget(areaOf(entry.spec.place), entry.dock);
        if (QDockWidget *first = firstOf(entry.spec.place); first != entry.dock)
            m_window.tabifyDockWidget(first, entry.dock);
        entry.dock->show();
    }
    m_window.layout()->activate();
    for (const Entry &entry : std::as_const(m_entries))
        firstOf(entry.spec.place)->raise();
    updateTitleBars();
    applyDefaultSizes();
    m_window.layout()->activate();
    toggleArea(Qt::BottomDockWidgetArea);
    updateResting();
}

void Docks::setEmpty(const QString &id, bool empty)
{
    if (empty == m_empty.contains(id))
        return;
    if (!m_empty.remove(id))
        m_empty.insert(id);
    updateResting();
}

void Docks::putEmptyAway()
{
    m_askedFor.clear();
    updateResting();
}

void Docks::updateResting()
{
    for (const Entry &entry : std::as_const(m_entries)) {
        // By its menu item, or with its whole side.
        if (!entry.dock->isHidden() && m_resting.removeOne(entry.spec.id))
            m_askedFor.append(entry.spec.place);
    }
    QList<QDockWidget *> woken;
    for (const auto &[spec, dock] : std::as_const(m_entries)) {
        const bool rests = !m_askedFor.contains(spec.place) && !dock->isFloating() &&
                           std::ranges::all_of(m_entries, [&, place = spec.place](const Entry &other) {
                               return other.spec.place != place || m_empty.contains(other.spec.id);
                           });
        if (rests && !dock->isHidden()) {
            dock->hide();
            m_resting.append(spec.id);
        } else if (!rests && m_resting.removeOne(spec.id)) {
            const auto away = m_toggledAway.find(m_window.dockWidgetArea(dock));
            (away == m_toggledAway.end() ? woken : *away).prepend(dock);
        }
    }
    for (QDockWidget *dock : std::as_const(woken))
        dock->show();
    if (!woken.isEmpty())
        m_window.layout()->activate();
    for (QDockWidget *dock : std::as_const(woken)) {
        dock->raise();
        // Its neighbour has spread over the room that it left.
        if (dock->height() < m_window.height() / 3)
            m_window.resizeDocks({dock}, {m_window.height() / 2}, Qt::Vertical);
    }
}

bool Docks::isInFront(const QString &id) const
{
    return !find(id)->visibleRegion().isEmpty();
}

void Docks::save(QSettings &state) const
{
    state.setValue("layout", m_window.saveState(layoutVersion));
    state.setValue("resting", m_resting);
}

void Docks::restore(const QSettings &state)
{
    if (!m_window.restoreState(state.value("layout").toByteArray(), layoutVersion))
        return;
    m_resting = state.value("resting").toStringList();
    m_toggledAway.removeIf(
        [](const auto &away) { return !std::ranges::all_of(away.value(), &QWidget::isHidden); });
    updateResting();
}

void Docks::applyDefaultSizes()
{
    const auto resize = [this](Qt::Orientation orientation, const QMap<DockPlace, int> &wanted) {
        QList<QDockWidget *> docks;
        QList<int> sizes;
        for (auto entry = wanted.begin(); entry != wanted.end(); ++entry) {
            if (QDockWidget *dock = firstOf(entry.key())) {
                docks.append(dock);
                sizes.append(entry.value());
            }
        }
        m_window.resizeDocks(docks, sizes, orientation);
    };
    const int width = m_window.width();
    const int height = m_window.height();
    resize(Qt::Horizontal, {{DockPlace::LeftTop, std::clamp(width * 16 / 100, 220, 380)},
                            {DockPlace::RightTop, std::clamp(width * 27 / 100, 280, 760)}});
    resize(Qt::Vertical, {{DockPlace::LeftTop, height * 47 / 100},
                          {DockPlace::LeftBottom, height * 47 / 100},
                          {DockPlace::RightTop, height * 44 / 100},
                          {DockPlace::RightBottom, height * 50 / 100},
                          {DockPlace::Bottom, std::max(120, height * 25 / 100 - 34)}});
}

void Docks::updateTitleBars()
{
    for (const Entry &entry : std::as_const(m_entries)) {
        const bool tabbed =
            !entry.dock->isFloating() &&
            !std::ranges::all_of(m_window.tabifiedDockWidgets(entry.dock), &QWidget::isHidden);
        static_cast<DockTitleBar *>(entry.dock->titleBarWidget())->setTabbed(tabbed);
    }
    for (QTabBar *tabs : m_window.findChildren<QTabBar *>(Qt::FindDirectChildrenOnly)) {
        tabs->setDrawBase(false);
        tabs->setExpanding(false);
        tabs->setAccessibleName("Panes");
    }
}

} // namespace paddock
