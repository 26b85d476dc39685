#include "core/text/SavedText.h"

#include "core/text/Text.h"

namespace paddock {

SavedText::SavedText(const QString &name, const QByteArray &bytes)
{
    DecodedText decoded = decodeText(bytes);
    text = decoded.text.replace("\r\n", "\n").replace('\r', '\n');
    if (!decoded.isValid || text.contains(QChar()))
        complaint = name + " is not valid UTF-8. Save it as UTF-8.";
}

} // namespace paddock
