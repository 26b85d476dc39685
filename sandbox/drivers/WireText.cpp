#include "sandbox/drivers/WireText.h"

namespace paddock {

wire::Strings toWire(const QStringList &texts)
{
    wire::Strings strings;
    for (const QString &text : texts)
        strings.push_back(text.toStdString());
    return strings;
}

wire::Strings toWire(const QMap<QString, QString> &variables)
{
    wire::Strings strings;
    for (const auto &[name, value] : variables.asKeyValueRange())
        strings.push_back(QString(name + '=' + value).toStdString());
    return strings;
}

QStringList fromWire(const wire::Strings &texts)
{
    QStringList list;
    for (const std::string &text : texts)
        list.append(QString::fromStdString(text));
    return list;
}

} // namespace paddock
