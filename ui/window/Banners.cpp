#include "ui/window/Banners.h"

#include "core/text/Text.h"
#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

namespace paddock {

namespace {

QString bannerIcon(Color tone)
{
    if (tone == Color::Accent)
        return "info";
    return tone == Color::Success ? "done" : "warning";
}

// A banner takes the height that it needs, and must leave room for the rest.
QString bannerText(const QString &text)
{
    constexpr int maxLength = 900;
    constexpr int maxLines = 8;
    const QString shown = headOf(text, maxLength).section('\n', 0, maxLines - 1);
    return shown == text ? text : shown + "…";
}

} // namespace

Banners::Banners()
{
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
}

void Banners::add(const Banner &banner)
{
    remove(banner.id);
    auto *frame = new QFrame;
    frame->setObjectName(banner.id + "Banner");
    frame->setProperty("tone", nameOf(banner.tone));
    QLabel *text = wrappedLabel(bannerText(banner.text));
    text->setObjectName(banner.id + "BannerText");

    auto *row = new QHBoxLayout(frame);
    row->setContentsMargins(10, 4, 4, 4);
    row->setSpacing(8);
    row->addWidget(new IconLabel(bannerIcon(banner.tone), banner.tone));
    row->addWidget(text, 1);
    int number = 0;
    for (const BannerButton &choice : banner.buttons) {
        QPushButton *button =
            pushButton(QString("%1BannerButton%2").arg(banner.id).arg(number++), choice.text);
        connect(button, &QPushButton::clicked, this, [this, id = banner.id, run = choice.run] {
            remove(id);
            if (run)
                run();
        });
        row->addWidget(button);
    }
    QToolButton *dismiss = iconButton(banner.id + "BannerDismiss", "close", "Dismiss");
    connect(dismiss, &QToolButton::clicked, this, [this, id = banner.id] { remove(id); });
    row->addWidget(dismiss);
    layout()->addWidget(frame);
    m_shown.insert(banner.id, frame);
}

void Banners::remove(const QString &id)
{
    if (QWidget *frame = m_shown.take(id)) {
        frame->hide();
        frame->deleteLater();
    }
}

void Banners::clear()
{
    for (const QString &id : m_shown.keys())
        remove(id);
}

} // namespace paddock
