#include "core/config/SavedText.h"

#include <QStringDecoder>

namespace paddock {

SavedText::SavedText(const QString &name, const QByteArray &bytes)
{
    QStringDecoder decoder(QStringConverter::encodingForData(bytes).value_or(QStringConverter::Utf8));
    text = QString(decoder(bytes)).replace("\r\n", "\n").replace('\r', '\n');
    if (decoder.hasError() || text.contains(QChar()))
        complaint = name + " is not valid UTF-8. Save it as UTF-8.";
}

} // namespace paddock
