#pragma once

#include "ui/settings/Editors.h"

#include <QDialog>

class QFormLayout;
class QLabel;

namespace paddock {

class Workbench;

// Labelled editors for the keys of one object. What nobody edits stays exactly as it was.
class SettingsForm : public QWidget {
    Q_OBJECT

public:
    explicit SettingsForm(QJsonObject values);

    const QJsonObject &initial() const { return m_initial; }
    void addHeading(const QString &title, const QString &hint = {});
    void addWide(QWidget *widget);
    // Its control is named "setting:KEY".
    ValueEditor *add(const QString &key, const QString &label, ValueEditor *editor, const QString &hint = {});
    void setShown(const QString &key, bool shown);

    Result<QJsonObject> values() const;
    // From now on each edit is saved at once, as that key of the user's configuration.
    void saveEditsTo(Workbench &workbench);

private:
    struct Field {
        QString key;
        QString label;
        ValueEditor *editor;
        QLabel *problem;
        QJsonValue settled; // what the editor gave before any edit, or when last saved
    };

    void save(Workbench &workbench, qsizetype index);

    QJsonObject m_initial;
    QFormLayout *m_layout;
    QList<Field> m_fields;
};

// A form with Save and Cancel. It stays open, with the reason, when saving fails.
class SettingsFormDialog : public QDialog {
public:
    using Done = std::function<void(const Result<> &)>;
    using Save = std::function<void(const QJsonObject &values, QObject *context, Done done)>;

    SettingsFormDialog(const QString &title, SettingsForm *form, Save save, QWidget *parent);
};

} // namespace paddock
