#include "core/tools/custom/CustomTools.h"

namespace paddock {

Result<> checkCustomTools(const Config &)
{
    return {};
}

QList<Tool> customTools(Session &)
{
    return {};
}

} // namespace paddock
