#include "core/script/FunctionTools.h"

namespace paddock {

FunctionTools::FunctionTools(Session &) {}

decltype(Tool::execute) FunctionTools::executor(const QString &, const QString &) const
{
    return {};
}

decltype(Tool::describe) FunctionTools::describer(const QString &, const QString &) const
{
    return {};
}

} // namespace paddock
