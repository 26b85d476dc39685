#pragma once

#include "core/journal/Events.h"

namespace paddock {

// One entry of a model's context, in no protocol's form: something said to the model, or its response
// together with a result for each of its calls. A history cut between turns is always valid.
struct Turn {
    QString text;
    QList<Image> images;
    bool isPrompt = false; // the user typed it

    QStringList withoutImagesFor; // these models
    std::optional<event::Assistant> response;
    QList<event::ToolResult> results; // in the order of the calls
};

} // namespace paddock
