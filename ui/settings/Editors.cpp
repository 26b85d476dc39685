#include "ui/settings/Editors.h"

#include "core/tools/custom/Template.h"
#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QWheelEvent>

namespace paddock {

namespace {

using ToText = std::function<QString(const QJsonValue &)>;
using FromText = std::function<Result<QJsonValue>(const QString &)>;

Result<QJsonValue> asString(const QString &text)
{
    return text;
}

class LineValueEditor : public ValueEditor {
public:
    LineValueEditor(const QString &placeholder, ToText toText, FromText fromText, int width = 0,
                    const QString &unit = {})
        : m_toText(std::move(toText)), m_fromText(std::move(fromText))
    {
        line->setPlaceholderText(placeholder);
        connect(line, &QLineEdit::editingFinished, this, &ValueEditor::edited);
        hold(line, width, unit);
    }

    void setValue(const QJsonValue &value) override
    {
        line->setText(value.isUndefined() || value.isNull() ? QString() : m_toText(value));
    }
    Result<QJsonValue> value() const override
    {
        return line->text().trimmed().isEmpty() ? unset() : m_fromText(line->text().trimmed());
    }

    QLineEdit *const line = new QLineEdit;

private:
    ToText m_toText;
    FromText m_fromText;
};

class BlockValueEditor : public ValueEditor {
public:
    BlockValueEditor(const QString &placeholder, bool isCode, ToText toText, FromText fromText)
        : m_toText(std::move(toText)), m_fromText(std::move(fromText))
    {
        m_text->setPlaceholderText(placeholder);
        m_text->setTabChangesFocus(true);
        m_text->setProperty("field", true);
        if (isCode)
            m_text->setFont(Theme::monoFont());
        m_text->installEventFilter(this);
        connect(m_text, &QPlainTextEdit::textChanged, this, &BlockValueEditor::fitHeight);
        fitHeight();
        hold(m_text);
    }

    void setValue(const QJsonValue &value) override
    {
        m_text->setPlainText(value.isUndefined() ? QString() : m_toText(value));
    }
    Result<QJsonValue> value() const override
    {
        const QString text = m_text->toPlainText().trimmed();
        return text.isEmpty() ? unset() : m_fromText(text);
    }

protected:
    bool eventFilter(QObject *, QEvent *event) override
    {
        if (event->type() == QEvent::FocusOut || event->type() == QEvent::Hide)
            emit edited();
        return false;
    }

private:
    void fitHeight()
    {
        m_text->setFixedHeight(std::clamp(m_text->blockCount(), 3, 12) * m_text->fontMetrics().lineSpacing() +
                               14);
    }

    QPlainTextEdit *m_text = new QPlainTextEdit;
    ToText m_toText;
    FromText m_fromText;
};

class ChoiceBox : public QComboBox {
public:
    std::function<void()> aboutToOpen;

    void showPopup() override
    {
        aboutToOpen();
        QComboBox::showPopup();
    }

protected:
    // Scrolling a page must not change a setting that passes under the pointer.
    void wheelEvent(QWheelEvent *event) override { event->ignore(); }
};

class ChoiceValueEditor : public ValueEditor {
public:
    explicit ChoiceValueEditor(std::function<QList<ValueChoice>()> choices) : m_choices(std::move(choices))
    {
        m_box->aboutToOpen = [this] { setValue(m_box->currentData().toString()); };
        m_box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(m_box, &QComboBox::activated, this, &ValueEditor::edited);
        hold(m_box);
    }

    void setValue(const QJsonValue &value) override
    {
        m_box->clear();
        for (const ValueChoice &choice : m_choices())
            m_box->addItem(choice.text, choice.value);
        if (m_box->findData(value.toString()) < 0 && value.isString())
            m_box->addItem(value.toString(), value.toString());
        m_box->setCurrentIndex(std::max(0, m_box->findData(value.toString())));
    }
    Result<QJsonValue> value() const override
    {
        const QString chosen = m_box->currentData().toString();
        return chosen.isEmpty() ? unset() : chosen;
    }

private:
    std::function<QList<ValueChoice>()> m_choices;
    ChoiceBox *m_box = new ChoiceBox;
};

class FlagValueEditor : public ValueEditor {
public:
    FlagValueEditor(const QString &text, bool byDefault) : m_box(new QCheckBox(text)), m_default(byDefault)
    {
        connect(m_box, &QCheckBox::clicked, this, &ValueEditor::edited);
        hold(m_box);
    }

    void setValue(const QJsonValue &value) override { m_box->setChecked(value.toBool(m_default)); }
    Result<QJsonValue> value() const override
    {
        return m_box->isChecked() == m_default ? unset() : !m_default;
    }

private:
    QCheckBox *m_box;
    bool m_default;
};

} // namespace

void ValueEditor::setName(const QString &objectName, const QString &accessibleName)
{
    named(focusProxy() ? focusProxy() : this, objectName, accessibleName);
}

void ValueEditor::hold(QWidget *control, int width, const QString &after)
{
    auto *row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(control);
    setFocusProxy(control);
    if (width == 0)
        return;
    control->setFixedWidth(width);
    row->addWidget(plainLabel(after, Role::Muted), 1);
}

ValueEditor *textEditor(const QString &placeholder, bool secret)
{
    auto *editor = new LineValueEditor(placeholder, plainText, asString);
    editor->line->setEchoMode(secret ? QLineEdit::Password : QLineEdit::Normal);
    return editor;
}

ValueEditor *choiceEditor(const QList<ValueChoice> &choices)
{
    return changingChoiceEditor([choices] { return choices; });
}

ValueEditor *changingChoiceEditor(std::function<QList<ValueChoice>()> choices)
{
    return new ChoiceValueEditor(std::move(choices));
}

ValueEditor *flagEditor(const QString &text, bool byDefault)
{
    return new FlagValueEditor(text, byDefault);
}

ValueEditor *numberEditor(const QString &placeholder, const QString &unit, qint64 scale)
{
    const auto toText = [scale](const QJsonValue &value) {
        return QString::number(value.toDouble() / double(std::max<qint64>(scale, 1)), 'g', 12);
    };
    const auto fromText = [scale](const QString &text) -> Result<QJsonValue> {
        bool isNumber = false;
        const double number = text.toDouble(&isNumber);
        if (!isNumber || !(number >= 0 && number < 1e12))
            return fail("Write a number in plain digits, such as 1500 or 2.5.");
        return scale == 0 ? number : std::round(number * double(scale));
    };
    return new LineValueEditor(placeholder, toText, fromText, 110, unit);
}

ValueEditor *proseEditor(const QString &placeholder)
{
    return new BlockValueEditor(placeholder, false, plainText, asString);
}

ValueEditor *linesEditor(const QString &placeholder)
{
    return new BlockValueEditor(
        placeholder, true, [](const QJsonValue &value) { return fromJson<QStringList>(value).join('\n'); },
        [](const QString &text) { return toJsonValue(text.split('\n', Qt::SkipEmptyParts)); });
}

ValueEditor *pairsEditor(const QString &placeholder, QChar separator)
{
    const auto toText = [separator](const QJsonValue &value) {
        QStringList lines;
        for (const QString &key : value.toObject().keys())
            lines << key + separator + (separator == ':' ? " " : "") + plainText(value[key]);
        return lines.join('\n');
    };
    const auto fromText = [separator](const QString &text) -> Result<QJsonValue> {
        QJsonObject pairs;
        for (const QString &line : text.split('\n', Qt::SkipEmptyParts)) {
            if (line.indexOf(separator) < 1)
                return fail(QString("Each line must be a name, then %1 and a value.").arg(separator));
            pairs[line.section(separator, 0, 0).trimmed()] = line.section(separator, 1).trimmed();
        }
        return pairs;
    };
    return new BlockValueEditor(placeholder, true, toText, fromText);
}

ValueEditor *jsonEditor(const QString &placeholder, bool orText)
{
    const auto toText = [orText](const QJsonValue &value) {
        return orText ? plainText(value) : QString::fromUtf8(indentedJsonText(value));
    };
    const auto fromText = [orText](const QString &text) -> Result<QJsonValue> {
        if (orText && !text.simplified().remove(' ').startsWith("[\""))
            return text;
        return parseJson(text.toUtf8()).map_error([](const Error &error) {
            return Error{"This is not valid JSON: " + error.message + '.'};
        });
    };
    return new BlockValueEditor(placeholder, true, toText, fromText);
}

} // namespace paddock
