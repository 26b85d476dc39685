#include "ui/theme/Confirm.h"

#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QDialog>
#include <QLabel>
#include <QPushButton>

namespace paddock {

void confirm(QWidget *parent, const Confirmation &question, std::function<void()> confirmed)
{
    auto *dialog = new QDialog(parent);
    dialog->setObjectName("confirmation");
    dialog->setWindowTitle(question.title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton *cancel = pushButton("cancelConfirmation", "Cancel");
    QPushButton *accept = pushButton("confirm", question.verb, Role::Danger);
    QObject::connect(cancel, &QPushButton::clicked, dialog, &QDialog::reject);
    QObject::connect(accept, &QPushButton::clicked, dialog, &QDialog::accept);
    QObject::connect(dialog, &QDialog::accepted, parent, std::move(confirmed));

    auto *buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(cancel);
    buttons->addWidget(accept);
    QLabel *text = wrappedLabel(question.text);
    text->setMinimumWidth(380);
    auto *column = new QVBoxLayout(dialog);
    column->setContentsMargins(18, 18, 18, 14);
    column->setSpacing(14);
    column->addWidget(text);
    column->addLayout(buttons);
    dialog->open();
}

} // namespace paddock
