#include "core/journal/Mailbox.h"

#include "base/Database.h"

namespace paddock {

Mailbox::Mailbox(Database &database) : m_database(database), m_bell(database.path(), Doorbell::Reason::Mail)
{
}

Result<> Mailbox::post(const QString &thread, const Mail &mail)
{
    const auto insert = [&](const Database::Value &answer) {
        return m_database.run("INSERT INTO mailbox(thread, answer) VALUES (?, ?)", {thread, answer});
    };
    return m_database
        .transaction([&] {
            Result<> posted = mail.cancel ? insert(nullptr) : success();
            for (const event::Answer &answer : mail.answers)
                posted = posted.and_then([&] { return insert(jsonText(toJson(answer))); });
            return posted;
        })
        .map([this] { m_bell.ring(); });
}

Result<Mailbox::Mail> Mailbox::take(const QString &thread)
{
    Mail mail;
    return m_database
        .run("DELETE FROM mailbox WHERE thread = ? RETURNING answer", {thread},
             [&](const Database::Row &row) {
                 if (const auto answer = parseJson(row.bytes(0)))
                     mail.answers.append(fromJson<event::Answer>(*answer));
                 else
                     mail.cancel = true;
             })
        .map([&] { return mail; });
}

bool Mailbox::hasMail(const QString &thread)
{
    return m_database.integer("SELECT count(*) FROM mailbox WHERE thread = ?", {thread}).value_or(0) > 0;
}

} // namespace paddock
