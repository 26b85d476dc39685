#pragma once

#include "base/Json.h"

namespace paddock {

enum class Scope { Installation, Actor, Conversation, Thread };
constexpr auto enumNames(Scope)
{
    return std::array{"installation", "actor", "conversation", "thread"};
}

// Whom a managed workspace belongs to.
struct Owner {
    Scope scope = Scope::Installation;
    QString name; // the actor's name, or the id of the conversation or thread
};

// Makes the owner's workspace below `root`, or finds it again. No two owners get the same or nested folders.
Result<QString> workspaceOf(const Owner &owner, const QString &root);

} // namespace paddock
