#include "base/System.h"
#include "ui/theme/Theme.h"

#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>

namespace paddock {

namespace {

// Draws with the theme's colour of the moment, so an icon never has to be set again.
class TintedIcon : public QIconEngine {
public:
    TintedIcon(QString name, Color tint) : m_name(std::move(name)), m_tint(tint) {}

    QIconEngine *clone() const override { return new TintedIcon(m_name, m_tint); }

    void paint(QPainter *painter, const QRect &rect, QIcon::Mode mode, QIcon::State state) override
    {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    QPixmap pixmap(const QSize &size, QIcon::Mode mode, QIcon::State) override
    {
        const QString color = Theme::color(mode == QIcon::Disabled ? Color::Faint : m_tint).name();
        const QString key =
            QString("icon %1 %2 %3 %4").arg(m_name, color).arg(size.width()).arg(size.height());
        QPixmap drawn;
        if (size.isEmpty() || QPixmapCache::find(key, &drawn))
            return drawn;
        QSvgRenderer renderer(
            QString("<svg viewBox='0 0 24 24'><path fill='none' stroke='%1' stroke-width='1.8' "
                    "stroke-linecap='round' stroke-linejoin='round' d='%2'/></svg>")
                .arg(color, Theme::iconPaths().value(m_name).toString())
                .toUtf8());
        renderer.setAspectRatioMode(Qt::KeepAspectRatio);
        drawn = QPixmap(size);
        drawn.fill(Qt::transparent);
        QPainter painter(&drawn);
        renderer.render(&painter);
        painter.end();
        QPixmapCache::insert(key, drawn);
        return drawn;
    }

private:
    QString m_name;
    Color m_tint;
};

} // namespace

const QJsonObject &Theme::iconPaths()
{
    static const QJsonObject paths =
        loadFile(":/theme/icons.json").and_then(parseJson).value_or(QJsonValue()).toObject();
    return paths;
}

QIcon Theme::icon(const QString &name, Color tint)
{
    if (name.isEmpty())
        return {};
    if (!iconPaths().contains(name))
        qWarning("There is no icon named %s", qPrintable(name));
    return QIcon(new TintedIcon(name, tint));
}

} // namespace paddock
