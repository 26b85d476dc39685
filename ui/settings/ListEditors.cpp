#include "sandbox/SandboxInfo.h"
#include "ui/settings/Editors.h"
#include "ui/settings/RowList.h"
#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QLineEdit>
#include <QPushButton>

namespace paddock {

namespace {

// An array whose items are added by typing, or by choosing a folder.
class ArrayEditor : public ValueEditor {
public:
    ArrayEditor(const QString &placeholder, TextCheck check) : m_check(std::move(check))
    {
        m_line->setPlaceholderText(placeholder);
        connect(m_line, &QLineEdit::editingFinished, this, &ArrayEditor::addTyped);
        connect(m_add, &QPushButton::clicked, this, &ArrayEditor::addTyped);
        m_entry->addWidget(m_line, 1);
        m_entry->addWidget(m_add);
        auto *column = new QVBoxLayout(this);
        column->setContentsMargins({});
        column->setSpacing(4);
        column->addWidget(m_rows);
        column->addLayout(m_entry);
        setFocusProxy(m_line);
    }

    void offerFolders()
    {
        QPushButton *browse = pushButton("browseFolder", "Browse…");
        m_entry->addWidget(browse);
        connect(browse, &QPushButton::clicked, this, [this] {
            auto *chooser = new QFileDialog(this, "Choose a folder", QDir::homePath());
            chooser->setAttribute(Qt::WA_DeleteOnClose);
            chooser->setFileMode(QFileDialog::Directory);
            connect(chooser, &QFileDialog::fileSelected, this, &ArrayEditor::add);
            chooser->open();
        });
    }

    void setName(const QString &objectName, const QString &accessibleName) override
    {
        ValueEditor::setName(objectName, accessibleName);
        named(m_add, objectName + ":add", "Add to " + accessibleName);
    }

    void setValue(const QJsonValue &value) override
    {
        m_items = value.toArray();
        QList<SettingRow> rows;
        for (qsizetype index = 0; index < m_items.size(); ++index) {
            rows << rowFor(index);
            rows.last().actions << RowAction{"Remove", "close", [this, index] { replace(index, unset()); }};
        }
        m_rows->setRows(rows);
    }

    Result<QJsonValue> value() const override
    {
        if (const QString typed = m_line->text().trimmed(); m_check && !typed.isEmpty()) {
            if (const auto checked = m_check(typed); !checked)
                return fail(checked.error());
        }
        return m_items.isEmpty() ? unset() : m_items;
    }

protected:
    virtual QJsonValue itemFor(const QString &text) const { return text; }
    virtual SettingRow rowFor(qsizetype index) { return {item(index).toString()}; }

    QJsonValue item(qsizetype index) const { return m_items[index]; }

    void replace(qsizetype index, const QJsonValue &with)
    {
        QJsonArray items = m_items;
        with.isUndefined() ? items.removeAt(index) : items.replace(index, with);
        setValue(items);
        emit edited();
    }

private:
    void addTyped()
    {
        const QString text = m_line->text().trimmed();
        if (const auto checked = value(); !checked)
            return emit refused(checked.error().message);
        m_line->clear();
        add(text);
    }

    void add(const QString &text)
    {
        if (!text.isEmpty() && !m_items.contains(itemFor(text)))
            setValue(m_items + itemFor(text));
        emit edited();
    }

    QJsonArray m_items;
    TextCheck m_check;
    RowList *m_rows = new RowList;
    QHBoxLayout *m_entry = new QHBoxLayout;
    QLineEdit *m_line = new QLineEdit;
    QPushButton *m_add = pushButton({}, "Add");
};

class MountArrayEditor : public ArrayEditor {
public:
    using ArrayEditor::ArrayEditor;

protected:
    QJsonValue itemFor(const QString &text) const override { return QJsonObject{{"path", text}}; }

    SettingRow rowFor(qsizetype index) override
    {
        const auto mount = fromJson<Mount>(item(index));
        const auto toggle = [this, index, mount] {
            replace(index, toJson(Mount{mount.path, !mount.writable}));
        };
        return {mount.path,
                mount.writable ? "writable" : "read-only",
                {mount.writable ? RowAction{"Make read-only", "lock", toggle}
                                : RowAction{"Make writable", "edit", toggle}}};
    }
};

class ToolChecklist : public ValueEditor {
public:
    ToolChecklist(QStringList names, std::function<bool(const QString &)> usable)
        : m_names(std::move(names)), m_usable(std::move(usable)), m_grid(new QGridLayout(this))
    {
        m_grid->setContentsMargins({});
        m_grid->addWidget(m_all, 0, 0, 1, columns);
        setFocusProxy(m_all);
        connect(m_all, &QCheckBox::clicked, this, [this](bool all) {
            for (QCheckBox *box : std::as_const(m_boxes))
                box->setChecked(all && box->isEnabled());
            emit edited();
        });
    }

    void setValue(const QJsonValue &value) override
    {
        const auto chosen = fromJson<QStringList>(value);
        QStringList names = m_names;
        for (const QString &name : chosen) {
            if (!names.contains(name, Qt::CaseInsensitive))
                names << name;
        }
        qDeleteAll(std::exchange(m_boxes, {}));
        m_all->setChecked(!value.isArray());
        for (const QString &name : std::as_const(names)) {
            auto *box = named(new QCheckBox(QString(name).replace('&', "&&")), "tool:" + name, name);
            box->setEnabled(!m_usable || m_usable(name));
            box->setChecked(box->isEnabled() &&
                            (m_all->isChecked() || chosen.contains(name, Qt::CaseInsensitive)));
            connect(box, &QCheckBox::clicked, this, [this] {
                m_all->setChecked(false);
                emit edited();
            });
            m_grid->addWidget(box, 1 + m_boxes.size() / columns, m_boxes.size() % columns);
            m_boxes << box;
        }
    }

    Result<QJsonValue> value() const override
    {
        QJsonArray names;
        for (const QCheckBox *box : m_boxes) {
            if (box->isChecked())
                names << box->accessibleName();
        }
        return m_all->isChecked() ? unset() : names;
    }

private:
    static constexpr int columns = 3;

    QStringList m_names;
    std::function<bool(const QString &)> m_usable;
    QGridLayout *m_grid;
    QCheckBox *m_all = new QCheckBox("All tools, also those added later");
    QList<QCheckBox *> m_boxes;
};

Result<> checkFolder(const QString &text)
{
    const QString path = text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text;
    if (!path.startsWith('/') || !QFileInfo(path).isDir())
        return fail(text + " is not a folder. Give a path that starts with / or ~/.");
    return {};
}

template <typename Editor>
ValueEditor *editorOfFolders()
{
    auto *editor = new Editor("A folder", checkFolder);
    editor->offerFolders();
    return editor;
}

} // namespace

ValueEditor *listEditor(const QString &placeholder, TextCheck check)
{
    return new ArrayEditor(placeholder, std::move(check));
}

ValueEditor *foldersEditor()
{
    return editorOfFolders<ArrayEditor>();
}

ValueEditor *mountsEditor()
{
    return editorOfFolders<MountArrayEditor>();
}

ValueEditor *toolsEditor(const QStringList &names, std::function<bool(const QString &)> usable)
{
    return new ToolChecklist(names, std::move(usable));
}

} // namespace paddock
