#include "ui/models/ModelForm.h"

#include "core/config/ConfigFile.h"
#include "core/config/OutsideAgents.h"
#include "core/net/Http.h"
#include "core/providers/Keys.h"
#include "ui/theme/CallSummary.h"
#include "ui/workbench/CoreClient.h"

#include <QComboBox>
#include <QCompleter>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpressionValidator>
#include <QToolButton>

namespace paddock {

namespace {

constexpr auto wholeNumber = R"([1-9]\d{0,8})";
constexpr auto dollars = R"(\d{1,5}(\.\d{0,6})?)";

QLineEdit *numberEdit(const QString &name, const QString &accessibleName, const char *pattern,
                      const QString &placeholder)
{
    auto *const edit = named(new QLineEdit, name, accessibleName);
    edit->setValidator(new QRegularExpressionValidator(QRegularExpression(pattern), edit));
    edit->setPlaceholderText(placeholder);
    return edit;
}

template <typename Number>
QString numberText(const std::optional<Number> &number)
{
    return number ? QString::number(*number) : QString();
}

QJsonValue numberIn(const QLineEdit *edit)
{
    return edit->text().isEmpty() ? QJsonValue() : edit->text().toDouble();
}

QHBoxLayout *rowOf(std::initializer_list<QWidget *> widgets)
{
    auto *const row = new QHBoxLayout;
    row->setSpacing(8);
    for (QWidget *widget : widgets)
        row->addWidget(widget,
                       qobject_cast<QLineEdit *>(widget) || qobject_cast<QComboBox *>(widget) ? 1 : 0);
    return row;
}

Task<Result<QList<LocalServer>>> localServersOf(Paths paths, Cancel cancel)
{
    const Result<Config> config = Config::load(paths, {}, {});
    if (!config)
        co_return fail(config.error());
    co_return co_await findLocalServers(*config, cancel);
}

} // namespace

QStringList reasoningEfforts(const ModelFacts &facts)
{
    return QStringList{QString()} + facts.efforts.value_or(allEfforts());
}

ModelForm::ModelForm(CoreClient &core, const ModelChoice &choice)
    : m_core(core),
      m_form(new QFormLayout(this)),
      m_provider(named(new QComboBox, "modelProvider", "Provider")),
      m_baseUrl(named(new QLineEdit, "modelBaseUrl", "Base URL")),
      m_key(named(new QLineEdit, "modelKey", "API key")),
      m_name(named(new QComboBox, "modelName", "Model")),
      m_effort(named(new QComboBox, "modelEffort", "Reasoning effort")),
      m_outputLimit(numberEdit("modelOutputLimit", "Output limit in tokens", wholeNumber, "default")),
      m_context(numberEdit("modelContext", "Context size in tokens", wholeNumber, "unknown")),
      m_inputPrice(numberEdit("modelInputPrice", "Price of input", dollars, "unknown")),
      m_outputPrice(numberEdit("modelOutputPrice", "Price of output", dollars, "unknown")),
      m_status(named(wrappedLabel(), "modelStatus", "Status"))
{
    m_key->setEchoMode(QLineEdit::Password);
    m_name->setEditable(true);
    m_name->setInsertPolicy(QComboBox::NoInsert);
    m_name->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_name->completer()->setCompletionMode(QCompleter::PopupCompletion);
    m_name->completer()->setFilterMode(Qt::MatchContains);
    m_name->lineEdit()->setPlaceholderText("Type its name, or get the server's list");
    layOut();
    connectControls();

    m_core.inEngine([](Engine &engine) { return Config::load(engine.paths(), {}, {}); }, this,
                    [this, choice](const Result<Config> &config) {
                        load(config.value_or(Config()), choice);
                        if (!config)
                            showStatus(config.error().message, Role::Danger);
                    });
}

ModelForm::~ModelForm()
{
    nextRequest();
}

void ModelForm::layOut()
{
    QPushButton *const list = pushButton("listModels", "Get list");
    QPushButton *const test = pushButton("testConnection", "Test connection");
    connect(list, &QPushButton::clicked, this, &ModelForm::fetchModels);
    connect(test, &QPushButton::clicked, this, &ModelForm::test);
    const auto unit = [](const QString &text) { return plainLabel(text, Role::Muted); };
    m_buttons = rowOf({test});
    m_buttons->addStretch();
    m_status->setAlignment(Qt::AlignTop);
    m_status->setMinimumHeight(fontMetrics().lineSpacing() * 4);

    m_form->setContentsMargins({});
    m_form->setHorizontalSpacing(14);
    m_form->addRow("Provider", m_provider);
    m_form->addRow("Base URL", m_baseUrl);
    m_form->addRow("API key", m_key);
    m_form->addRow("Model", rowOf({m_name, list}));
    m_form->addRow("Reasoning", m_effort);
    m_form->addRow("Context size", rowOf({m_context, unit("tokens")}));
    m_form->addRow("Output limit", rowOf({m_outputLimit, unit("tokens")}));
    m_form->addRow("Price", rowOf({unit("input $"), m_inputPrice, unit("output $"), m_outputPrice,
                                   unit("per million tokens")}));
    m_form->addRow(QString(), m_buttons);
    m_form->addRow(m_status);
    QWidget::setTabOrder(m_name, list);
    QWidget::setTabOrder(list, m_effort);
    QWidget::setTabOrder(m_effort, m_context);
    QWidget::setTabOrder(m_context, m_outputLimit);
}

void ModelForm::addButton(QPushButton *button)
{
    m_buttons->addWidget(button);
}

void ModelForm::connectControls()
{
    connect(m_provider, &QComboBox::activated, this, [this] {
        m_isTouched = true;
        m_baseUrl->clear();
        m_key->clear();
        m_name->clearEditText();
        showModels({});
        showProvider();
        fetchModels();
    });
    for (QLineEdit *edit : {m_baseUrl, m_key, m_name->lineEdit()})
        connect(edit, &QLineEdit::textEdited, this, [this] { m_isTouched = true; });
    connect(m_baseUrl, &QLineEdit::textChanged, this, &ModelForm::showProvider);
    connect(m_name, &QComboBox::currentTextChanged, this, &ModelForm::showFacts);
}

void ModelForm::load(const Config &config, ModelChoice choice)
{
    m_config = config;
    if (choice.name.isEmpty() || choice.provider == nameOf(Protocol::Recorded) || outsideAgentOf(choice))
        choice = config.settingsFor({}).value_or(Settings()).model;
    if (outsideAgentOf(choice))
        choice = {};
    m_loaded = choice;
    for (const Provider &provider : providers(config))
        m_provider->addItem(provider.title + (isLoopback(provider.baseUrl) ? " (on this machine)" : ""),
                            provider.name);
    const QString implied = endpointFor(config, choice).value_or(Endpoint()).provider.name;
    m_provider->setCurrentIndex(
        std::max(0, m_provider->findData(choice.provider.isEmpty() ? implied : choice.provider)));
    m_baseUrl->setText(choice.baseUrl);
    m_name->setEditText(choice.name);
    showEfforts(modelFacts(config, choice.name), choice.effort);
    m_outputLimit->setText(numberText(choice.maxOutputTokens));
    showProvider();
}

void ModelForm::showProvider()
{
    const ModelChoice choice = setup().choice;
    const Endpoint own = endpointFor(m_config, {.provider = choice.provider}).value_or(Endpoint());
    m_baseUrl->setPlaceholderText(own.provider.baseUrl);
    const Endpoint endpoint = endpointFor(m_config, choice).value_or(Endpoint());
    const bool isSet = !keyFromEnvironment(endpoint).isEmpty();
    m_key->setEnabled(!isSet);
    if (isSet)
        m_key->clear();
    m_key->setPlaceholderText(isSet               ? "Taken from " + endpoint.provider.keyVariable
                              : endpoint.needsKey ? "Paste a key, unless the keyring has it already"
                                                  : "Only if the server asks for one");
}

void ModelForm::showModels(const QList<ListedModel> &models)
{
    const QString typed = m_name->currentText();
    m_listed = models;
    m_name->clear();
    for (const ListedModel &model : models)
        m_name->addItem(model.name);
    // The first of a long list is a poor guess.
    const bool isLocal = isLoopback(endpointFor(m_config, setup().choice).value_or(Endpoint()).url());
    m_name->setEditText(typed.isEmpty() && isLocal ? models.value(0).name : typed);
    showFacts();
}

void ModelForm::showFacts()
{
    const QString name = m_name->currentText().trimmed();
    ModelFacts facts = modelFacts(m_config, name);
    const auto listed = std::ranges::find(m_listed, name, &ListedModel::name);
    if (!facts.contextTokens && listed != m_listed.end())
        facts.contextTokens = listed->contextTokens;
    showEfforts(facts, m_effort->currentData().toString());
    m_context->setText(numberText(facts.contextTokens));
    m_inputPrice->setText(numberText(facts.price.input));
    m_outputPrice->setText(numberText(facts.price.output));
}

void ModelForm::showEfforts(const ModelFacts &facts, const QString &wanted)
{
    m_effort->clear();
    for (const QString &effort : reasoningEfforts(facts))
        m_effort->addItem(effort.isEmpty() ? "default" : effort, effort);
    m_effort->setCurrentIndex(std::max(0, m_effort->findData(facts.effortFor(wanted))));
}

void ModelForm::showStatus(const QString &text, Role role)
{
    m_status->setText(text);
    setRole(m_status, role);
}

ModelSetup ModelForm::setup() const
{
    ModelSetup setup{.choice = {.name = m_name->currentText().trimmed(),
                                .provider = m_provider->currentData().toString(),
                                .baseUrl = m_baseUrl->text().trimmed(),
                                .effort = m_effort->currentData().toString()},
                     .key = m_key->text().trimmed()};
    readJson(numberIn(m_outputLimit), setup.choice.maxOutputTokens);
    if (setup.choice.baseUrl == m_loaded.baseUrl &&
        (m_loaded.provider == setup.choice.provider || !m_loaded.baseUrl.isEmpty()))
        setup.choice.keyVariable = m_loaded.keyVariable;

    const ModelFacts known = modelFacts(m_config, setup.choice.name);
    if (numberIn(m_context) != toJsonValue(known.contextTokens))
        setup.facts["contextTokens"] = numberIn(m_context);
    const QJsonValue input = numberIn(m_inputPrice);
    const QJsonValue output = numberIn(m_outputPrice);
    if (input != toJsonValue(known.price.input) || output != toJsonValue(known.price.output))
        setup.facts["price"] = input.isNull() || output.isNull()
                                   ? QJsonValue()
                                   : QJsonObject{{"input", input}, {"output", output}};
    return setup;
}

std::optional<Endpoint> ModelForm::usableEndpoint(bool needsName)
{
    const Result<Endpoint> endpoint = endpointFor(m_config, setup().choice);
    if (!endpoint)
        showStatus(endpoint.error().message, Role::Danger);
    else if (needsName && endpoint->model.name.isEmpty())
        showStatus("Name a model first, or get the server's list and pick one.", Role::Danger);
    else
        return *endpoint;
    return std::nullopt;
}

// Ends the request before it. Cancels are requested on core's thread.
Cancel ModelForm::nextRequest()
{
    ++m_requestNumber;
    m_core.inEngine([stop = std::exchange(m_request, {})](Engine &) { stop.request_stop(); }, nullptr,
                    [](const Result<> &) {});
    return m_request.get_token();
}

void ModelForm::fetchModels()
{
    const Cancel cancel = nextRequest();
    const std::optional<Endpoint> endpoint = usableEndpoint(false);
    if (!endpoint)
        return;
    showStatus("Asking " + endpoint->provider.title + " for its models…");
    m_core.inEngine([=, key = setup().key](Engine &) { return listModels(*endpoint, key, cancel); }, this,
                    [this, number = m_requestNumber](const Result<QList<ListedModel>> &models) {
                        if (number != m_requestNumber)
                            return;
                        if (!models)
                            return showFailure(models.error());
                        showModels(*models);
                        showStatus("The server lists " + countOf(models->size(), "model") + '.');
                    });
}

void ModelForm::test()
{
    const Cancel cancel = nextRequest();
    const std::optional<Endpoint> endpoint = usableEndpoint(true);
    if (!endpoint)
        return;
    showStatus("Waiting for " + endpoint->model.name + "…");
    m_core.inEngine([=, key = setup().key](Engine &) { return testConnection(*endpoint, key, cancel); }, this,
                    [this, number = m_requestNumber](const Result<QString> &verdict) {
                        if (number == m_requestNumber && verdict)
                            showStatus(*verdict, Role::Success);
                        else if (number == m_requestNumber)
                            showFailure(verdict.error());
                    });
}

void ModelForm::showFailure(const Error &error)
{
    if (error.kind == Error::Kind::NotFound)
        showStatus("This server needs an API key. Paste one above, then get its list or test it.",
                   Role::Warning);
    else
        showStatus(error.message, Role::Danger);
}

void ModelForm::lookForLocalServers()
{
    const Cancel cancel = nextRequest();
    m_core.inEngine([cancel](Engine &engine) { return localServersOf(engine.paths(), cancel); }, this,
                    [this](const Result<QList<LocalServer>> &result) {
                        const QList<LocalServer> servers = result.value_or(QList<LocalServer>());
                        QStringList titles;
                        for (const LocalServer &server : servers)
                            titles.append(server.provider.title);
                        if (!servers.isEmpty() && !m_isTouched && m_loaded.name.isEmpty()) {
                            m_provider->setCurrentIndex(m_provider->findData(servers.first().provider.name));
                            showProvider();
                            showModels(servers.first().models);
                        }
                        emit localServersFound(titles);
                    });
}

void ModelForm::save()
{
    const Cancel cancel = nextRequest();
    if (!usableEndpoint(true))
        return;
    if (m_inputPrice->text().isEmpty() != m_outputPrice->text().isEmpty())
        return showStatus("Give both prices, or neither.", Role::Danger);
    const ModelSetup filled = setup();
    m_core.inEngine([=](Engine &engine) { return saveModelSetup(engine, filled, cancel); }, this,
                    [this, choice = filled.choice](const Result<SavedSetup> &saving) {
                        if (!saving)
                            return showStatus(saving.error().message, Role::Danger);
                        if (saving->warning.isEmpty())
                            showStatus("Saved. New conversations use " + choice.name + '.', Role::Success);
                        else
                            showStatus(saving->warning, Role::Warning);
                        m_config = saving->config;
                        emit saved(choice, saving->warning);
                    });
}

} // namespace paddock
