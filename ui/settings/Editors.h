#pragma once

#include "base/Json.h"

#include <QWidget>
#include <functional>

namespace paddock {

// Edits one JSON value. Undefined stands for a key that is not set, so that its default applies.
class ValueEditor : public QWidget {
    Q_OBJECT

public:
    virtual void setValue(const QJsonValue &value) = 0;
    virtual Result<QJsonValue> value() const = 0;
    // Names the control that takes the keyboard.
    virtual void setName(const QString &objectName, const QString &accessibleName);

signals:
    void edited(); // an edit is complete
    void refused(const QString &why);

protected:
    static QJsonValue unset() { return QJsonValue::Undefined; }
    // Fills the editor with one control, or with a narrow one and a few words after it.
    void hold(QWidget *control, int width = 0, const QString &after = {});
};

struct ValueChoice {
    QString value; // empty leaves the key unset
    QString text;
};

using TextCheck = std::function<Result<>(const QString &)>;

ValueEditor *textEditor(const QString &placeholder = {}, bool secret = false);
ValueEditor *choiceEditor(const QList<ValueChoice> &choices);
ValueEditor *changingChoiceEditor(std::function<QList<ValueChoice>()> choices); // asked each time it opens
ValueEditor *flagEditor(const QString &text, bool byDefault = false);
// Shows the value divided by `scale`, such as seconds for milliseconds. A scale of 0 keeps fractions.
ValueEditor *numberEditor(const QString &placeholder, const QString &unit = {}, qint64 scale = 1);

ValueEditor *proseEditor(const QString &placeholder = {});
ValueEditor *linesEditor(const QString &placeholder);                  // an array, one string a line
ValueEditor *pairsEditor(const QString &placeholder, QChar separator); // an object, one pair a line
// With `orText`, what does not start like a JSON array is a string.
ValueEditor *jsonEditor(const QString &placeholder, bool orText = false);

ValueEditor *listEditor(const QString &placeholder, TextCheck check = {});
ValueEditor *foldersEditor();
ValueEditor *mountsEditor();
// Those of `names` that `usable` refuses cannot be chosen.
ValueEditor *toolsEditor(const QStringList &names, std::function<bool(const QString &)> usable = {});

} // namespace paddock
