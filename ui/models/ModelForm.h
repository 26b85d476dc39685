#pragma once

#include "core/providers/ServerCheck.h"
#include "ui/models/ModelSetup.h"
#include "ui/theme/Widgets.h"

class QComboBox;
class QFormLayout;
class QLineEdit;

namespace paddock {

class CoreClient;

// Chooses a server, a key and a model. It contacts a server only when the user picks or tests one.
class ModelForm : public QWidget {
    Q_OBJECT

public:
    // Without a choice, it starts from the configured model.
    ModelForm(CoreClient &core, const ModelChoice &choice);
    ~ModelForm() override;

    // Picks a server that runs on this machine, unless the user has begun to fill the form in.
    void lookForLocalServers();
    void save();
    void addButton(QPushButton *button); // opposite "Test connection"

signals:
    void localServersFound(const QStringList &titles);
    void saved(const paddock::ModelChoice &choice, const QString &warning);

private:
    void layOut();
    void connectControls();
    void load(const Config &config, ModelChoice choice);
    void showProvider();
    void showModels(const QList<ListedModel> &models);
    void showFacts();
    void showEfforts(const ModelFacts &facts, const QString &wanted);
    void showStatus(const QString &text, Role role = Role::Muted);
    void showFailure(const Error &error);
    void fetchModels();
    void test();
    ModelSetup setup() const;
    // Shows why, when there is none.
    std::optional<Endpoint> usableEndpoint(bool needsName);
    Cancel nextRequest();

    CoreClient &m_core;
    Config m_config;
    QList<ListedModel> m_listed;
    ModelChoice m_loaded;
    bool m_isTouched = false;
    std::stop_source m_request;
    int m_requestNumber = 0;

    QFormLayout *m_form;
    QComboBox *m_provider;
    QLineEdit *m_baseUrl;
    QLineEdit *m_key;
    QComboBox *m_name;
    QComboBox *m_effort;
    QLineEdit *m_outputLimit;
    QLineEdit *m_context;
    QLineEdit *m_inputPrice;
    QLineEdit *m_outputPrice;
    QLabel *m_status;
    QHBoxLayout *m_buttons = nullptr;
};

// The efforts that can be chosen, with "" for the server's default.
QStringList reasoningEfforts(const ModelFacts &facts);

} // namespace paddock
