<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.paddock.paddock</id>
  <name>Paddock</name>
  <summary>Run LLM agents in a sandbox, and undo any step</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Paddock is a desktop workbench for LLM agents. Open a folder, give an agent a task, watch each tool
      call, approve what matters, and browse the sandbox's files. Every call that can change files is
      followed by a snapshot, so any of it can be undone.
    </p>
  </description>
  <launchable type="desktop-id">paddock.desktop</launchable>
  <provides>
    <binary>paddock</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
