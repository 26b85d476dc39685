#pragma once

namespace paddock {

class Workbench;

// Sandbox, Approvals, Tools, MCP servers, Skills and Agents. They edit the user's config.json.
void addSettingsPages(Workbench &workbench);

} // namespace paddock
