import type { AfterTool } from "../paddock";

// Extends two built-in tools: the model hears at once when it has broken a shell script.
export const afterTool: AfterTool = async ({ name, input, result, sandbox }) => {
  if (!result.ok || (name !== "Write" && name !== "Edit") || !input.path.endsWith(".sh")) return;
  const check = await sandbox.run(["bash", "-n", "--", input.path]);
  if (check.exitCode !== 0) return { output: `${result.output}\nIt has a syntax error:\n${check.stderr}` };
};
