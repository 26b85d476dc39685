#include "ui/settings/Entries.h"

#include "core/config/ConfigFile.h"
#include "ui/settings/RowList.h"
#include "ui/settings/Store.h"
#include "ui/theme/Confirm.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace paddock {

namespace {

class EntryList : public QWidget {
public:
    EntryList(Workbench &workbench, EntryKind kind) : m_workbench(workbench), m_kind(std::move(kind))
    {
        QPushButton *add = pushButton("add:" + m_kind.section, "Add " + m_kind.noun + "…");
        connect(add, &QPushButton::clicked, this, [this] { edit({}); });
        m_problem->hide();
        auto *column = new QVBoxLayout(this);
        column->setContentsMargins({});
        column->addWidget(m_rows);
        column->addWidget(named(m_problem, "problem:" + m_kind.section, "Problem"));
        column->addWidget(add, 0, Qt::AlignLeft);
        refresh();
    }

private:
    QJsonObject config() const { return readUserConfig(m_workbench.paths()).value_or(QJsonObject()); }
    QJsonObject entries() const { return config().value(m_kind.section).toObject(); }

    void refresh()
    {
        const QJsonObject all = entries();
        QList<SettingRow> rows;
        for (const QString &name : all.keys())
            rows << SettingRow{name,
                               m_kind.summary(all[name].toObject()),
                               {{"Edit", "edit", [this, name] { edit(name); }},
                                {"Remove", "trash", [this, name] { askToRemove(name); }}}};
        m_rows->setRows(rows);
    }

    void edit(const QString &name)
    {
        QJsonObject entry = entries().value(name).toObject();
        if (m_kind.toForm)
            entry = m_kind.toForm(entry);
        entry["name"] = name;
        auto *form = new SettingsForm(entry);
        form->add("name", "Name", textEditor());
        m_kind.addFields(*form, config());
        const QString title = name.isEmpty() ? "New " + m_kind.noun : "Edit " + name;
        (new SettingsFormDialog(title, form, std::bind_front(&EntryList::saveEntry, this, name), this))
            ->open();
    }

    void saveEntry(const QString &oldName, QJsonObject entry, QObject *context,
                   const SettingsFormDialog::Done &done)
    {
        const QString name = entry.take("name").toString();
        entry.remove("kind");
        QJsonObject all = entries();
        if (name.isEmpty())
            return done(fail("Give it a name."));
        if (name != oldName && all.contains(name))
            return done(fail(name + " exists already. Choose another name."));
        all.remove(oldName);
        all[name] = entry;
        store(all, context, done);
    }

    void askToRemove(const QString &name)
    {
        confirm(this,
                {"Remove " + name,
                 QString("Remove the %1 %2 from your configuration?").arg(m_kind.noun, name), "Remove"},
                [this, name] {
                    QJsonObject all = entries();
                    all.remove(name);
                    store(all, this, [this](const Result<> &saved) {
                        m_problem->setText(saved ? QString() : "Not removed: " + saved.error().message);
                        m_problem->setHidden(saved.has_value());
                    });
                });
    }

    void store(const QJsonObject &all, QObject *context, const SettingsFormDialog::Done &done)
    {
        saveUserSetting(m_workbench, m_kind.section, all.isEmpty() ? QJsonValue(QJsonValue::Undefined) : all,
                        this, [this, context = QPointer(context), done](const Result<> &saved) {
                            refresh();
                            if (context)
                                done(saved);
                        });
    }

    Workbench &m_workbench;
    EntryKind m_kind;
    RowList *m_rows = new RowList;
    QLabel *m_problem = wrappedLabel({}, Role::Danger);
};

} // namespace

QWidget *entriesEditor(Workbench &workbench, const EntryKind &kind)
{
    return new EntryList(workbench, kind);
}

} // namespace paddock
