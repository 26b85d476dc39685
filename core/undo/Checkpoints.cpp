#include "core/undo/Checkpoints.h"

namespace paddock {

struct Checkpoints::Private {};

Checkpoints::Checkpoints(Session &) {}

Checkpoints::~Checkpoints() = default;

Task<Result<>> Checkpoints::copyOrigin()
{
    co_return success();
}

void Checkpoints::beginRun() {}

Task<> Checkpoints::endRun()
{
    co_return;
}

Task<Result<>> Checkpoints::beforeCall(QString, Cancel)
{
    co_return success();
}

Task<> Checkpoints::afterCall(QString)
{
    co_return;
}

Task<Result<QList<FileChange>>> Checkpoints::recover(QString)
{
    co_return QList<FileChange>();
}

Task<> Checkpoints::close()
{
    co_return;
}

} // namespace paddock
