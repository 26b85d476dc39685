#include "core/attempts/Attempts.h"
#include "core/config/OutsideAgents.h"
#include "ui/attempts/Board.h"
#include "ui/checks/CheckDialogs.h"
#include "ui/composer/ModePicker.h"
#include "ui/composer/PromptEdit.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/snapshots/Dialogs.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Panes.h"
#include "ui/workbench/Workbench.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QPushButton>
#include <QSpinBox>

namespace paddock {

namespace {

Board *showBoard(Workbench &workbench, const QString &thread)
{
    auto *board = new Board(workbench, thread);
    workbench.frame().addTab({"attempts", "Attempts", "fork", "Several tries at one task, the best first"},
                             board);
    workbench.frame().showTab("attempts");
    return board;
}

class AttemptsForm : public QFormLayout {
public:
    AttemptsForm(Workbench &workbench, PromptEdit *prompt) : m_check(checkChooser(workbench, true))
    {
        constexpr qsizetype modelsShown = 8;
        const Settings &settings = workbench.currentThread().settings;
        m_count->setRange(2, maxAttempts);
        m_count->setValue(3);
        auto *models = new QGridLayout;
        for (const ModelChoice &model : modelsAtHand(workbench).mid(0, modelsShown)) {
            const int place = int(m_models.size());
            auto *box = named(new QCheckBox(revealHidden(titleOf(model)).replace('&', "&&")),
                              "attemptWith:" + model.name, titleOf(model));
            box->setChecked(place == 0);
            models->addWidget(box, place / 2, place % 2);
            m_models.append({box, model});
        }
        for (size_t mode = 0; mode < enumNames(Mode()).size(); ++mode)
            m_mode->addItem(describeMode(Mode(mode)), nameOf(Mode(mode)));
        m_mode->setCurrentIndex(int(settings.mode));
        m_budget->setRange(0, 100'000);
        m_budget->setPrefix("$");
        m_budget->setSpecialValueText("No limit");
        m_budget->setValue(settings.maxCost.value_or(0));
        addRow("&Prompt", prompt);
        addRow("&How many", m_count);
        addRow("Dealt out to", models);
        addRow("&Mode", m_mode);
        addRow("&Check", m_check);
        addRow({}, m_stops);
        addRow("&Budget of all", m_budget);
    }

    Result<AttemptsRequest> request() const
    {
        QList<ModelChoice> models;
        for (const auto &[box, model] : m_models) {
            if (box->isChecked())
                models.append(model);
        }
        if (models.isEmpty())
            return fail("Choose at least one model or agent.");
        AttemptsRequest request{.stopsAtFirstPass = m_stops->isChecked()};
        for (int index = 0; index < m_count->value(); ++index)
            request.options.append(
                {{"model", toJson(models[index % models.size()])},
                 {"mode", m_mode->currentData().toString()},
                 {"check", m_check->currentText().trimmed()},
                 {"maxCost", m_budget->value() > 0 ? QJsonValue(m_budget->value()) : QJsonValue()}});
        return request;
    }

private:
    QSpinBox *m_count = named(new QSpinBox, "attemptCount", "How many");
    QList<std::pair<QCheckBox *, ModelChoice>> m_models;
    QComboBox *m_mode = named(new QComboBox, "attemptMode", "Mode");
    QComboBox *m_check;
    QCheckBox *m_stops = named(new QCheckBox("Stop the rest when one passes"), "attemptStops",
                               "Stop the rest when one passes");
    QDoubleSpinBox *m_budget = named(new QDoubleSpinBox, "attemptBudget", "Budget of all");
};

void askForAttempts(Workbench &workbench, const ThreadPoint &point, const event::Prompt &draft)
{
    auto *dialog =
        new ActionDialog(workbench, "attemptsDialog", "Several attempts, from " + point.description, "Start");
    dialog->setExplanation("Each works in a copy of its own. They are ranked by the check, then the size of "
                           "their changes, then cost.");
    auto *prompt = named(new PromptEdit, "attemptPromptText", "Prompt");
    prompt->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    prompt->setPlaceholderText(workbench.events().isEmpty() ? "The task"
                                                            : "Without a prompt, they go on with the task.");
    prompt->replaceText(draft.text);
    setRole(prompt, Role::Card);
    QObject::connect(prompt, &PromptEdit::submitted, dialog->confirmButton(), &QPushButton::click);
    QObject::connect(prompt, &PromptEdit::escaped, dialog, &QDialog::reject);
    auto *form = new AttemptsForm(workbench, prompt);
    dialog->body()->addLayout(form);
    dialog->resize(dialogSize(workbench.frame().widget(), {620, 460}));
    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog, [=, &workbench] {
        Result<AttemptsRequest> request = form->request();
        if (!request)
            return dialog->showFailure(request.error());
        request->prompt = {prompt->toPlainText(), draft.images};
        request->snapshot = point.snapshot;
        request->afterEvent = point.afterEvent;
        dialog->setWorking(true);
        workbench.core().inEngine([request = *request, thread = workbench.currentThread().id](
                                      Engine &engine) { return queueAttempts(engine, thread, request, {}); },
                                  dialog,
                                  [=, &workbench](const Result<QString> &queued) {
                                      dialog->setWorking(false);
                                      if (!queued)
                                          return dialog->showFailure(queued.error());
                                      emit workbench.requests().promptTaken(draft);
                                      dialog->accept();
                                      showBoard(workbench, *queued)->run();
                                  });
    });
    dialog->open();
    prompt->setFocus();
}

} // namespace

void installAttempts(Workbench &workbench)
{
    workbench.frame().addCommand(
        {"showAttempts", "Show the attempts", Menu::History, "Ctrl+Alt+Shift+T", "fork"},
        [&workbench] { showBoard(workbench, workbench.currentThread().id); });
    QObject::connect(&workbench.requests(), &Requests::showAttempts, &workbench,
                     [&workbench](const QString &thread) { showBoard(workbench, thread); });
    QObject::connect(&workbench.requests(), &Requests::attempt, &workbench,
                     [&workbench](const Selection &moment, const event::Prompt &draft) {
                         if (workbench.currentThread().settings.workspace.isEmpty())
                             workbench.frame().showMessage("Open a folder first.");
                         else if (workbench.currentThread().settings.model.name.isEmpty())
                             emit workbench.requests().chooseModel();
                         else
                             askForAttempts(workbench, pointOf(workbench, moment), draft);
                     });
}

} // namespace paddock
