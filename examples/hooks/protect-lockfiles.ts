import type { BeforeTool } from "../paddock";

const lockfile = /(^|\/)(package-lock\.json|Cargo\.lock|uv\.lock)$/;

// Blocks a call, or changes its input.
export const beforeTool: BeforeTool = ({ name, input }) => {
  if ((name === "Write" || name === "Edit") && lockfile.test(input.path))
    return { block: "Lockfiles are generated. Run the package manager instead." };
  if (name === "Write" && !input.content.endsWith("\n"))
    return { input: { ...input, content: input.content + "\n" } };
};
