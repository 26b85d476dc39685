#include "ui/settings/Form.h"

#include "ui/settings/Store.h"
#include "ui/theme/Widgets.h"

#include <QFormLayout>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>

namespace paddock {

namespace {

QLabel *problemLabel(const QString &objectName)
{
    QLabel *label = named(wrappedLabel({}, Role::Danger), objectName, "Problem");
    label->hide();
    return label;
}

void showProblem(QLabel *label, const QString &text)
{
    label->setText(text);
    label->setHidden(text.isEmpty());
}

} // namespace

SettingsForm::SettingsForm(QJsonObject values) : m_initial(std::move(values)), m_layout(new QFormLayout)
{
    m_layout->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    m_layout->setHorizontalSpacing(16);
    m_layout->setVerticalSpacing(8);
    auto *column = new QVBoxLayout(this);
    column->addLayout(m_layout);
    column->addStretch(1);
}

void SettingsForm::addHeading(const QString &title, const QString &hint)
{
    auto *block = new QVBoxLayout;
    block->setContentsMargins(0, m_layout->rowCount() > 0 ? 14 : 0, 0, 0);
    block->setSpacing(2);
    block->addWidget(plainLabel(title, Role::Heading));
    if (!hint.isEmpty())
        block->addWidget(wrappedLabel(hint, Role::Muted));
    m_layout->addRow(block);
}

void SettingsForm::addWide(QWidget *widget)
{
    m_layout->addRow(widget);
}

ValueEditor *SettingsForm::add(const QString &key, const QString &label, ValueEditor *editor,
                               const QString &hint)
{
    editor->setName("setting:" + key, label.isEmpty() ? key : label);
    editor->setValue(valueAt(m_initial, key));
    QLabel *problem = problemLabel("problem:" + key);
    connect(editor, &ValueEditor::refused, problem,
            [problem](const QString &why) { showProblem(problem, why); });
    connect(editor, &ValueEditor::edited, problem, [editor, problem] {
        const auto value = editor->value();
        showProblem(problem, value ? QString() : value.error().message);
    });

    auto *cell = new QWidget;
    auto *column = new QVBoxLayout(cell);
    column->setContentsMargins({});
    column->setSpacing(3);
    column->addWidget(editor);
    if (!hint.isEmpty())
        column->addWidget(wrappedLabel(hint, Role::Muted));
    column->addWidget(problem);
    QLabel *caption = plainLabel(label);
    caption->setAlignment(Qt::AlignTop);
    caption->setContentsMargins(0, 5, 0, 0);
    m_layout->addRow(caption, cell);
    m_fields << Field{key, label, editor, problem, editor->value().value_or(QJsonValue())};
    return editor;
}

void SettingsForm::setShown(const QString &key, bool shown)
{
    for (const Field &field : std::as_const(m_fields)) {
        if (field.key == key || field.key.startsWith(key + '.'))
            m_layout->setRowVisible(field.editor->parentWidget(), shown);
    }
}

Result<QJsonObject> SettingsForm::values() const
{
    QJsonObject values = m_initial;
    for (const Field &field : m_fields) {
        // A hidden field belongs to a kind that was not chosen.
        const bool hidden = !m_layout->isRowVisible(field.editor->parentWidget());
        const auto value = hidden ? QJsonValue(QJsonValue::Undefined) : field.editor->value();
        if (!value)
            return fail(field.label + ": " + value.error().message);
        if (hidden || *value != field.settled)
            values = withValueAt(values, field.key, *value);
    }
    return values;
}

void SettingsForm::saveEditsTo(Workbench &workbench)
{
    for (qsizetype index = 0; index < m_fields.size(); ++index)
        connect(m_fields[index].editor, &ValueEditor::edited, this,
                [this, &workbench, index] { save(workbench, index); });
}

void SettingsForm::save(Workbench &workbench, qsizetype index)
{
    Field &field = m_fields[index];
    const auto value = field.editor->value();
    if (!value || *value == field.settled)
        return;
    field.settled = *value;
    saveUserSetting(workbench, field.key, *value, this, [this, index](const Result<> &saved) {
        if (saved)
            return;
        m_fields[index].settled = QJsonValue(); // no editor gives null, so the next edit is tried again
        showProblem(m_fields[index].problem, "Not saved: " + saved.error().message);
    });
}

SettingsFormDialog::SettingsFormDialog(const QString &title, SettingsForm *form, Save save, QWidget *parent)
    : QDialog(parent)
{
    setObjectName("formDialog");
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);

    auto *scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(form);
    QLabel *heading = plainLabel(title, Role::Title);
    heading->setContentsMargins(9, 0, 0, 0);
    QLabel *problem = problemLabel("formProblem");
    problem->setContentsMargins(heading->contentsMargins());
    QPushButton *cancel = pushButton("cancelForm", "Cancel");
    QPushButton *accept = pushButton("saveForm", "Save", Role::Primary);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(accept, &QPushButton::clicked, this, [this, form, problem, accept, save = std::move(save)] {
        accept->setFocus(); // completes what is being typed
        const Done done = [this, problem](const Result<> &saved) {
            saved ? QDialog::accept() : showProblem(problem, saved.error().message);
        };
        const auto values = form->values();
        values ? save(*values, this, done) : done(fail(values.error()));
    });

    auto *buttons = new QHBoxLayout;
    buttons->addStretch(1);
    buttons->addWidget(cancel);
    buttons->addWidget(accept);
    auto *column = new QVBoxLayout(this);
    column->addWidget(heading);
    column->addWidget(scroller, 1);
    column->addWidget(problem);
    column->addLayout(buttons);

    constexpr int width = 680;
    const int wanted = std::max(form->heightForWidth(width - 40), form->sizeHint().height()) + 110;
    resize(dialogSize(parent, {width, wanted}));
}

} // namespace paddock
