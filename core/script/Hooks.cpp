#include "core/script/Hooks.h"

namespace paddock {

struct Hooks::Private {};

Hooks::Hooks(Session &) {}
Hooks::~Hooks() = default;

Task<Result<Hooks::StepChanges>> Hooks::prepareStep(Cancel)
{
    co_return StepChanges{};
}

Task<Result<QJsonObject>> Hooks::beforeTool(QString, QJsonObject input, Cancel)
{
    co_return input;
}

Task<ToolOutput> Hooks::afterTool(QString, QJsonObject, ToolOutput output, Cancel)
{
    co_return output;
}

Task<Result<QString>> Hooks::stopReason(Cancel)
{
    co_return QString();
}

} // namespace paddock
