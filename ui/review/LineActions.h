#pragma once

namespace paddock {

class LineView;
class Workbench;

// Lets the user comment on the view's lines, send them to the prompt, and open them in a tab or an editor.
void offerLineActions(Workbench &workbench, LineView *view, bool isDiff);

} // namespace paddock
